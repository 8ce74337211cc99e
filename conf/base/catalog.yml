_results: ${runtime_params:data_dir, ${globals:data_dir}}/${globals:folder}

# What users bring. Each parameter names a path, an fsspec address or, for a table, another entry of the catalog.

history_input:
  type: adapt_kedro.runs.inputs.InputTable
  parameter: auctions

listings_input:
  type: adapt_kedro.runs.inputs.InputTable
  parameter: listings

swoopo_input:
  type: adapt_kedro.runs.inputs.InputFolder
  parameter: swoopo_dir

bidoo_input:
  type: adapt_kedro.runs.inputs.InputFolder
  parameter: bidoo_dir

games_input:
  type: adapt_kedro.runs.inputs.InputFolder
  parameter: games_dir

# {run} is the pipeline, and the most specific pattern wins. The layers are the stages of the ADAPT paper's Figure 2.

# configurations, auctions, true_distributions, set_aside, splits, skipped, listings
"{run}.{table}":
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/{run}/{table}.parquet
  metadata: {kedro-viz: {layer: records}}

"{run}.embeddings":
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/{run}/embeddings.parquet
  metadata: {kedro-viz: {layer: I. product embedding}}

"{run}.{kind}_parameters":
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/{run}/{kind}_parameters.parquet
  metadata: {kedro-viz: {layer: II. game theory}}

"{run}.game_distributions":
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/{run}/game_distributions.parquet
  metadata: {kedro-viz: {layer: II. game theory}}

"{run}.forecaster_hazards":
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/{run}/forecaster_hazards.parquet
  metadata: {kedro-viz: {layer: III. duration networks}}

"{run}.{kind}_mixtures":
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/{run}/{kind}_mixtures.parquet
  metadata: {kedro-viz: {layer: III. duration networks}}

model:
  type: adapt_kedro.runs.models.ForecasterDataset
  filepath: ${_results}/train/model
  metadata: {kedro-viz: {layer: III. duration networks}}

# The same folder, for an update to read: a pipeline cannot load and save one dataset.
previous_model:
  type: adapt_kedro.runs.models.PreviousModelDataset
  filepath: ${_results}/train/model

"{run}.scores":
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/{run}/scores.parquet
  metadata: {kedro-viz: {layer: scores}}

"{run}.{kind}_scores":
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/{run}/{kind}_scores.parquet
  metadata: {kedro-viz: {layer: scores}}

"{run}.calibration":
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/{run}/calibration.parquet
  metadata: {kedro-viz: {layer: scores}}

"{run}.{kind}_summary":
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/{run}/{kind}_summary.parquet
  metadata: {kedro-viz: {layer: scores}}

"{run}.summary":
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/{run}/summary.parquet
  metadata: {kedro-viz: {layer: scores}}

reproduce.inference_summary:
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/reproduce/inference_summary.parquet
  metadata: {kedro-viz: {layer: scores}}

train.check:
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/train/check.parquet
  metadata: {kedro-viz: {layer: scores}}

train.levels:
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/train/levels.parquet
  metadata: {kedro-viz: {layer: scores}}

forecast.explanations:
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/forecast/explanations.parquet
  metadata: {kedro-viz: {layer: scores}}

recommend.choices:
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/recommend/choices.parquet
  metadata: {kedro-viz: {layer: scores}}

forecasts:
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/forecast/forecasts.parquet
  metadata: {kedro-viz: {layer: scores}}

recommendations:
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/recommend/recommendations.parquet
  metadata: {kedro-viz: {layer: scores}}

forecast.spreadsheet:
  type: adapt_kedro.runs.datasets.CsvDataset
  filepath: ${_results}/forecast/forecasts.csv
  metadata: {kedro-viz: {layer: report}}

recommend.spreadsheet:
  type: adapt_kedro.runs.datasets.CsvDataset
  filepath: ${_results}/recommend/recommendations.csv
  metadata: {kedro-viz: {layer: report}}

"{run}.figure_{name}":
  type: adapt_kedro.runs.datasets.FigureDataset
  filepath: ${_results}/{run}/figure_{name}.png
  metadata: {kedro-viz: {layer: report}}

"{run}.{name}_xlsx":
  type: adapt_kedro.runs.datasets.ExcelDataset
  filepath: ${_results}/{run}/{name}.xlsx
  metadata: {kedro-viz: {layer: report}}

# In no layer, as any stage may write one, and kedro-viz drops layers that form a cycle.
"{run}.{name}_json":
  type: adapt_kedro.runs.datasets.JsonDataset
  filepath: ${_results}/{run}/{name}.json

"{run}.report":
  type: adapt_kedro.runs.datasets.PageDataset
  filepath: ${_results}/{run}/report.html
  metadata: {kedro-viz: {layer: report}}
