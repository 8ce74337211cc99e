# Where auctions come from. --env swoopo, bidoo or real (both sites) sets source; a file in `auctions` takes its place.
source: synthetic
auctions: null
swoopo_dir: null  # a folder with the two published files, instead of the download
bidoo_dir: null   # a folder with prepared_data.csv, likewise

download:
  url: https://raw.githubusercontent.com/YogaWang7/ADAPT/1b999ec9491b8bf0a1d88878842397c82c758d76/data
  bidoo_url: https://raw.githubusercontent.com/hs904/AuctionAI/e89790089444f6b0c9f9f6907ac2a60cbf883e87/Data
  cache_dir: null  # null is the user's cache folder

synthetic:
  configurations: 1200
  noise: 0.2  # the standard deviation of the noise on each probability, as a share of it
  seed: 0

infernet:
  embedding_components: 64
  width: 32
  epochs: 60
  batch_size: 128
  learning_rate: 0.03
  weight_decay: 0.5
  patience: 30
  refit_epochs: 10  # further passes, over the training and validation rows together

annealing:
  steps: 400
  unified_chains: 2
  first_temperature: 0.1
  last_temperature: 0.0001

mdn:
  embedding_components: 32
  components: 3
  channels: 8
  epochs: 60
  batch_size: 128
  learning_rate: 0.01
  weight_decay: 0.1
  patience: 15
  refit_epochs: 10

# A protocol, a method or a game of your own goes in these lists by its import path: see docs/methods.md.
domain_shift:
  protocols: [unseen_site, unseen_category, lowest_increment, lowest_fee, increment_shift, fee_shift]
  methods: [GT1, GT2, GT3, GT1+TAIL, GT2+TAIL, GT3+TAIL, EMB+MDN, GT1+GT2+MDN, ADAPT, ADAPT+]
  theory_time: true    # whether MB-MDN gives its scales as multiples of v / (b + d)
  count_equally: null  # auctions or configurations; null is the auctions where they have an order
  forecaster: {}       # ADAPT+'s ForecasterSettings, as in domain_shift.forecaster.drift=null

reproduce:
  protocols: [random]
  methods: [GT1, SA-Avg, SA-Unified, GT2, GT3, GT1+TAIL, SA-Avg+TAIL, SA-Unified+TAIL, GT2+TAIL, GT3+TAIL,
            GT1+MDN, GT2+MDN, EMB+MDN, GT1+EMB+MDN, GT2+EMB+MDN, GT1+GT2+MDN, ADAPT, ADAPT+]
  theory_time: false  # in bids, as in the paper
  count_equally: null
  forecaster: {}

backtest:
  protocols: [time, unseen_product, unseen_increment, unseen_fee]
  methods: [GT1, ADAPT, ADAPT+]
  theory_time: true
  count_equally: null
  forecaster: {}

rule_change:
  column: null     # bid_fee or bid_increment; null is the fee, unless there is only one
  new_value: null  # null is the value that appeared last, or the lowest one if the auctions have no order
  sizes: [0, 4, 8, 16, 32, 64, 128]  # configurations of the new rule
  new_site: null   # null is the site that appeared last, if there are several
  site_sizes: [0, 10, 30, 100, 300, 1000, 3000]  # auctions of the new site
  forecaster: {}
