_results: ${runtime_params:data_dir, ${globals:data_dir}}/${globals:folder}
_table: &table {type: pandas.ParquetDataset, save_args: {index: false}}

# A run publishes together all that it saves under this path.
results:
  type: adapt_kedro.datasets.ResultsFolder
  path: ${_results}

# What users bring. Each parameter names a path, an fsspec address or, for a table, another entry of the catalog.

history_input:
  type: adapt_kedro.datasets.InputTable
  parameter: auctions

listings_input:
  type: adapt_kedro.datasets.InputTable
  parameter: listings

swoopo_input:
  type: adapt_kedro.datasets.InputFolder
  parameter: swoopo_dir

bidoo_input:
  type: adapt_kedro.datasets.InputFolder
  parameter: bidoo_dir

games_input:
  type: adapt_kedro.datasets.InputFolder
  parameter: games_dir

# What several pipelines store; {run} is the pipeline. A dataset that no entry names stays in memory.

"{run}.configurations":
  <<: *table
  filepath: ${_results}/{run}/configurations.parquet
  metadata: {kedro-viz: {layer: records}}

"{run}.auctions":
  <<: *table
  filepath: ${_results}/{run}/auctions.parquet
  metadata: {kedro-viz: {layer: records}}

"{run}.true_distributions":
  <<: *table
  filepath: ${_results}/{run}/true_distributions.parquet
  metadata: {kedro-viz: {layer: records}}

"{run}.set_aside":
  <<: *table
  filepath: ${_results}/{run}/set_aside.parquet
  metadata: {kedro-viz: {layer: records}}

"{run}.listings":
  <<: *table
  filepath: ${_results}/{run}/listings.parquet
  metadata: {kedro-viz: {layer: records}}

model:
  type: adapt_kedro.datasets.ForecasterDataset
  filepath: ${_results}/train/model
  metadata: {kedro-viz: {layer: III. duration networks}, kept: true}

# The model before the run, for an update to read: a pipeline cannot load and save one dataset.
previous_model:
  type: adapt_kedro.datasets.PreviousModelDataset
  dataset: model

"{run}.scores":
  <<: *table
  filepath: ${_results}/{run}/scores.parquet
  metadata: {kedro-viz: {layer: scores}}

"{run}.{kind}_scores":
  <<: *table
  filepath: ${_results}/{run}/{kind}_scores.parquet
  metadata: {kedro-viz: {layer: scores}}

"{run}.figure_{name}":
  type: adapt_kedro.datasets.FigureDataset
  filepath: ${_results}/{run}/figure_{name}.png
  metadata: {kedro-viz: {layer: report}}

"{run}.{name}_xlsx":
  type: adapt_kedro.datasets.ExcelDataset
  filepath: ${_results}/{run}/{name}.xlsx
  metadata: {kedro-viz: {layer: report}}

# In no layer, as any stage may write one, and kedro-viz drops layers that form a cycle.
"{run}.{name}_json":
  type: json.JSONDataset
  filepath: ${_results}/{run}/{name}.json
  save_args: {allow_nan: false}

"{run}.report":
  type: text.TextDataset
  filepath: ${_results}/{run}/report.html
  fs_args: {open_args_load: {encoding: utf-8}, open_args_save: {encoding: utf-8}}
  metadata: {kedro-viz: {layer: report}}
