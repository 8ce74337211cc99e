supply_chain:
  seed: 0
  size: small  # or full, the paper's

  small:
    warm_up_games: 8   # train the predictor that TacTex plays with
    group_games: 15    # for each of the four groups
    final_games: 16    # for each of the two finals
    profit_games: 8    # for each row of Table 6
    folds: 5           # Figure 3 and Table 4: `runs` runs of cross-validation over a group's games
    runs: 1
    training_games: [1, 4]             # Figure 3, which also trains on all the games outside a fold
    completed_games: [1, 2, 4, 6, 10]  # Figures 4 and 5
    draws: 6           # choices of the completed games

  full:
    warm_up_games: 40
    group_games: 50
    final_games: 16
    profit_games: 30
    folds: 5
    runs: 4
    training_games: [1, 2, 4, 8, 16, 30]
    completed_games: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]
    draws: 20

# A folder with the tables `prices` and `requests`, for the price_forecast pipeline.
games_dir: null

price_forecast:
  seed: 0           # of PriceForecaster, its learning curve and the particle filter
  most_folds: null  # null leaves one game out at a time; a number deals the games into that many folds
  curve_day: null   # the day that acceptance curves look ahead from; null is each game's last, up to 209
  reading:          # null means: work it out, or stop and ask
    columns: {}     # our name for a column, then your header
    decimal: null
    sheet: null
    encoding: null
