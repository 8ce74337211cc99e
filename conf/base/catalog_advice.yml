_results: ${runtime_params:data_dir, ${globals:data_dir}}/${globals:folder}
_table: &table {type: pandas.ParquetDataset, save_args: {index: false}}

recommendations:
  <<: *table
  filepath: ${_results}/recommend/recommendations.parquet
  metadata: {kedro-viz: {layer: scores}}

recommend.choices:
  <<: *table
  filepath: ${_results}/recommend/choices.parquet
  metadata: {kedro-viz: {layer: scores}}

recommend.spreadsheet:
  type: adapt_kedro.datasets.CsvDataset
  filepath: ${_results}/recommend/recommendations.csv
  metadata: {kedro-viz: {layer: report}}

plan.quantities:
  <<: *table
  filepath: ${_results}/plan/quantities.parquet
  metadata: {kedro-viz: {layer: scores}}

plan.schedule:
  type: adapt_kedro.datasets.CsvDataset
  filepath: ${_results}/plan/schedule.csv
  metadata: {kedro-viz: {layer: report}}
