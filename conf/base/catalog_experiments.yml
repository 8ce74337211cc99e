_results: ${runtime_params:data_dir, ${globals:data_dir}}/${globals:folder}
_table: &table {type: pandas.ParquetDataset, save_args: {index: false}}

# The layers are the stages of the ADAPT paper's Figure 2.

"reproduce.source_{table}":
  <<: *table
  filepath: ${_results}/reproduce/source_{table}.parquet
  metadata: {kedro-viz: {layer: records}}

"{run}.splits":
  <<: *table
  filepath: ${_results}/{run}/splits.parquet
  metadata: {kedro-viz: {layer: records}}

"{run}.skipped":
  <<: *table
  filepath: ${_results}/{run}/skipped.parquet
  metadata: {kedro-viz: {layer: records}}

"{run}.embeddings":
  <<: *table
  filepath: ${_results}/{run}/embeddings.parquet
  metadata: {kedro-viz: {layer: I. product embedding}}

"{run}.game_parameters":
  <<: *table
  filepath: ${_results}/{run}/game_parameters.parquet
  metadata: {kedro-viz: {layer: II. game theory}}

"{run}.game_distributions":
  <<: *table
  filepath: ${_results}/{run}/game_distributions.parquet
  metadata: {kedro-viz: {layer: II. game theory}}

"{run}.mdn_mixtures":
  <<: *table
  filepath: ${_results}/{run}/mdn_mixtures.parquet
  metadata: {kedro-viz: {layer: III. duration networks}}

"{run}.forecaster_hazards":
  <<: *table
  filepath: ${_results}/{run}/forecaster_hazards.parquet
  metadata: {kedro-viz: {layer: III. duration networks}}

"{run}.calibration":
  <<: *table
  filepath: ${_results}/{run}/calibration.parquet
  metadata: {kedro-viz: {layer: scores}}

"{run}.summary":
  <<: *table
  filepath: ${_results}/{run}/summary.parquet
  metadata: {kedro-viz: {layer: scores}}

"reproduce.{kind}_parameters":
  <<: *table
  filepath: ${_results}/reproduce/{kind}_parameters.parquet
  metadata: {kedro-viz: {layer: II. game theory}}

reproduce.inference_summary:
  <<: *table
  filepath: ${_results}/reproduce/inference_summary.parquet
  metadata: {kedro-viz: {layer: scores}}
