_results: ${runtime_params:data_dir, ${globals:data_dir}}/${globals:folder}

# {run} is the pipeline. The layers are the stages of the ADAPT paper's Figure 2.
"{run}.scores":
  type: adapt_kedro.datasets.TableDataset
  filepath: ${_results}/{run}/scores.parquet
  metadata: {kedro-viz: {layer: scores}}

"{run}.figure_{name}":
  type: adapt_kedro.datasets.FigureDataset
  filepath: ${_results}/{run}/figure_{name}.png
  metadata: {kedro-viz: {layer: report}}

"{run}.report":
  type: adapt_kedro.datasets.PageDataset
  filepath: ${_results}/{run}/report.html
  metadata: {kedro-viz: {layer: report}}
