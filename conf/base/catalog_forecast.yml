_results: ${runtime_params:data_dir, ${globals:data_dir}}/${globals:folder}
_table: &table {type: pandas.ParquetDataset, save_args: {index: false}}

forecasts:
  <<: *table
  filepath: ${_results}/forecast/forecasts.parquet
  metadata: {kedro-viz: {layer: scores}}

forecast.explanations:
  <<: *table
  filepath: ${_results}/forecast/explanations.parquet
  metadata: {kedro-viz: {layer: scores}}

forecast.spreadsheet:
  type: adapt_kedro.datasets.CsvDataset
  filepath: ${_results}/forecast/forecasts.csv
  metadata: {kedro-viz: {layer: report}}

# The listings and their one prediction, which the later nodes share without a copy.
forecast.batch:
  type: MemoryDataset
  copy_mode: assign

# A file for each forecast of a stated period. Runs only ever add to them.
record.forecasts:
  type: partitions.PartitionedDataset
  path: ${_results}/record/forecasts
  dataset: *table
  filename_suffix: .parquet
  metadata: {kedro-viz: {layer: scores}, kept: true}

record.periods:
  <<: *table
  filepath: ${_results}/record/periods.parquet
  metadata: {kedro-viz: {layer: scores}, kept: true}

record.items:
  <<: *table
  filepath: ${_results}/record/items.parquet
  metadata: {kedro-viz: {layer: scores}, kept: true}

record.kept_forecasts:
  type: adapt_kedro.datasets.Earlier
  dataset: record.forecasts

"record.earlier_{table}":
  type: adapt_kedro.datasets.Earlier
  dataset: record.{table}
