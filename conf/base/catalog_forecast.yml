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
  type: adapt_kedro.runs.datasets.CsvDataset
  filepath: ${_results}/forecast/forecasts.csv
  metadata: {kedro-viz: {layer: report}}
