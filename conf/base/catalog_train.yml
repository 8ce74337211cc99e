_results: ${runtime_params:data_dir, ${globals:data_dir}}/${globals:folder}
_table: &table {type: pandas.ParquetDataset, save_args: {index: false}}

train.too_long:
  <<: *table
  filepath: ${_results}/train/too_long.parquet
  metadata: {kedro-viz: {layer: records}}

train.check:
  <<: *table
  filepath: ${_results}/train/check.parquet
  metadata: {kedro-viz: {layer: scores}}

train.levels:
  <<: *table
  type: adapt_kedro.datasets.undated.PartlyDatedDataset
  filepath: ${_results}/train/levels.parquet
  metadata: {kedro-viz: {layer: scores}}

train.reconciliation:
  <<: *table
  filepath: ${_results}/train/reconciliation.parquet
  metadata: {kedro-viz: {layer: records}}

# These hold a model, which is not copied for each node that reads it.
train.before: &shared {type: MemoryDataset, copy_mode: assign}
train.entry: *shared
