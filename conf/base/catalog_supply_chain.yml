_results: ${runtime_params:data_dir, ${globals:data_dir}}/${globals:folder}
_table: &table {type: pandas.ParquetDataset, save_args: {index: false}}

# Scores, figures and reports follow the patterns in catalog.yml.

"supply_chain.warm_up_{table}":
  <<: *table
  filepath: ${_results}/supply_chain/warm_up_{table}.parquet
  metadata: {kedro-viz: {layer: warm-up games}}

supply_chain.agent_predictor:
  <<: *table
  filepath: ${_results}/supply_chain/agent_predictor.parquet
  metadata: {kedro-viz: {layer: agent}}

supply_chain.prices:
  <<: *table
  filepath: ${_results}/supply_chain/prices.parquet
  metadata: {kedro-viz: {layer: game logs}}

supply_chain.requests:
  <<: *table
  filepath: ${_results}/supply_chain/requests.parquet
  metadata: {kedro-viz: {layer: game logs}}

supply_chain.accounts:
  <<: *table
  filepath: ${_results}/supply_chain/accounts.parquet
  metadata: {kedro-viz: {layer: game logs}}

supply_chain.altered_accounts:
  <<: *table
  filepath: ${_results}/supply_chain/altered_accounts.parquet
  metadata: {kedro-viz: {layer: game logs}}

supply_chain.examples:
  <<: *table
  filepath: ${_results}/supply_chain/examples.parquet
  metadata: {kedro-viz: {layer: price features}}

supply_chain.old_predictors:
  <<: *table
  filepath: ${_results}/supply_chain/old_predictors.parquet
  metadata: {kedro-viz: {layer: price predictors}}

"supply_chain.{experiment}_errors":
  <<: *table
  filepath: ${_results}/supply_chain/{experiment}_errors.parquet
  metadata: {kedro-viz: {layer: price predictions}}

supply_chain.adaptation_choices:
  <<: *table
  filepath: ${_results}/supply_chain/adaptation_choices.parquet
  metadata: {kedro-viz: {layer: price predictions}}

supply_chain.paired_tests:
  <<: *table
  filepath: ${_results}/supply_chain/paired_tests.parquet
  metadata: {kedro-viz: {layer: scores}}

supply_chain.profit_lost:
  <<: *table
  filepath: ${_results}/supply_chain/profit_lost.parquet
  metadata: {kedro-viz: {layer: scores}}

supply_chain.claims:
  <<: *table
  filepath: ${_results}/supply_chain/claims.parquet
  metadata: {kedro-viz: {layer: scores}}

price_forecast.prices:
  <<: *table
  filepath: ${_results}/price_forecast/prices.parquet
  metadata: {kedro-viz: {layer: game logs}}

price_forecast.requests:
  <<: *table
  filepath: ${_results}/price_forecast/requests.parquet
  metadata: {kedro-viz: {layer: game logs}}

price_forecast.examples:
  <<: *table
  filepath: ${_results}/price_forecast/examples.parquet
  metadata: {kedro-viz: {layer: price features}}

price_forecast.model:
  type: adapt_kedro.datasets.PriceForecasterDataset
  filepath: ${_results}/price_forecast/model/price_forecaster.safetensors
  metadata: {kedro-viz: {layer: price predictors}}

price_forecast.predictions:
  <<: *table
  filepath: ${_results}/price_forecast/predictions.parquet
  metadata: {kedro-viz: {layer: price predictions}}

price_forecast.forecasts:
  <<: *table
  filepath: ${_results}/price_forecast/forecasts.parquet
  metadata: {kedro-viz: {layer: price predictions}}

price_forecast.bids:
  <<: *table
  filepath: ${_results}/price_forecast/bids.parquet
  metadata: {kedro-viz: {layer: price predictions}}

price_forecast.acceptance_curves:
  <<: *table
  filepath: ${_results}/price_forecast/acceptance_curves.parquet
  metadata: {kedro-viz: {layer: price predictions}}

price_forecast.errors:
  <<: *table
  filepath: ${_results}/price_forecast/errors.parquet
  metadata: {kedro-viz: {layer: scores}}

price_forecast.learning_curve:
  <<: *table
  filepath: ${_results}/price_forecast/learning_curve.parquet
  metadata: {kedro-viz: {layer: scores}}

price_forecast.acceptance_scores:
  <<: *table
  filepath: ${_results}/price_forecast/acceptance_scores.parquet
  metadata: {kedro-viz: {layer: scores}}

price_forecast.forecasts_csv:
  type: adapt_kedro.datasets.CsvDataset
  filepath: ${_results}/price_forecast/forecasts.csv
  metadata: {kedro-viz: {layer: report}}

price_forecast.curves_csv:
  type: adapt_kedro.datasets.CsvDataset
  filepath: ${_results}/price_forecast/acceptance_curves.csv
  metadata: {kedro-viz: {layer: report}}
