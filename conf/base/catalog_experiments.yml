_results: ${runtime_params:data_dir, ${globals:data_dir}}/${globals:folder}
_table: &table {type: pandas.ParquetDataset, save_args: {index: false}}

# The layers are the stages of the ADAPT paper's Figure 2.

"reproduce.source_{table}":
  <<: *table
  filepath: ${_results}/reproduce/source_{table}.parquet
  metadata: {kedro-viz: {layer: records}}

"{run}.splits":
  <<: *table
  type: adapt_kedro.datasets.undated.PartlyDatedDataset
  filepath: ${_results}/{run}/splits.parquet
  metadata: {kedro-viz: {layer: splits}}

"{run}.skipped":
  <<: *table
  filepath: ${_results}/{run}/skipped.parquet
  metadata: {kedro-viz: {layer: splits}}

"{run}.embeddings":
  <<: *table
  filepath: ${_results}/{run}/embeddings.parquet
  metadata: {kedro-viz: {layer: I. product embedding}}

"{run}.infernets":
  type: adapt_kedro.datasets.ArraysDataset
  filepath: ${_results}/{run}/infernets.safetensors
  metadata: {kedro-viz: {layer: II. game theory}}

"{run}.game_parameters":
  <<: *table
  filepath: ${_results}/{run}/game_parameters.parquet
  metadata: {kedro-viz: {layer: II. game theory}}

"{run}.own_parameters":
  <<: *table
  filepath: ${_results}/{run}/own_parameters.parquet
  metadata: {kedro-viz: {layer: II. game theory}}

"{run}.annealed_parameters":
  <<: *table
  filepath: ${_results}/{run}/annealed_parameters.parquet
  metadata: {kedro-viz: {layer: II. game theory}}

"{run}.tail_parameters":
  <<: *table
  filepath: ${_results}/{run}/tail_parameters.parquet
  metadata: {kedro-viz: {layer: II. game theory}}

"{run}.game_distributions":
  <<: *table
  filepath: ${_results}/{run}/game_distributions.parquet
  metadata: {kedro-viz: {layer: II. game theory}}

"{run}.mdns":
  type: adapt_kedro.datasets.ArraysDataset
  filepath: ${_results}/{run}/mdns.safetensors
  metadata: {kedro-viz: {layer: III. duration networks}}

"{run}.mdn_mixtures":
  <<: *table
  filepath: ${_results}/{run}/mdn_mixtures.parquet
  metadata: {kedro-viz: {layer: III. duration networks}}

"{run}.forecaster_hazards":
  <<: *table
  filepath: ${_results}/{run}/forecaster_hazards.parquet
  metadata: {kedro-viz: {layer: III. duration networks}}

"{run}.outside_hazards":
  <<: *table
  filepath: ${_results}/{run}/outside_hazards.parquet
  metadata: {kedro-viz: {layer: III. duration networks}}

"{run}.fit_times":
  <<: *table
  filepath: ${_results}/{run}/fit_times.parquet
  metadata: {kedro-viz: {layer: scores}}

# Under --only-missing-outputs, a node that runs again keeps those of its earlier fits that nothing has changed.

"{run}.earlier_infernets":
  type: adapt_kedro.datasets.Earlier
  dataset: "{run}.infernets"
  only_when_resuming: true

"{run}.earlier_mdns":
  type: adapt_kedro.datasets.Earlier
  dataset: "{run}.mdns"
  only_when_resuming: true

"{run}.earlier_outside_hazards":
  type: adapt_kedro.datasets.Earlier
  dataset: "{run}.outside_hazards"
  only_when_resuming: true

"{run}.earlier_fit_times":
  type: adapt_kedro.datasets.Earlier
  dataset: "{run}.fit_times"
  only_when_resuming: true

"{run}.calibration":
  <<: *table
  filepath: ${_results}/{run}/calibration.parquet
  metadata: {kedro-viz: {layer: scores}}

"{run}.summary":
  <<: *table
  filepath: ${_results}/{run}/summary.parquet
  metadata: {kedro-viz: {layer: scores}}

reproduce.inference_summary:
  <<: *table
  filepath: ${_results}/reproduce/inference_summary.parquet
  metadata: {kedro-viz: {layer: scores}}
