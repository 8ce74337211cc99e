_results: ${runtime_params:data_dir, ${globals:data_dir}}/${globals:folder}

# Scores, figures and reports follow the patterns in catalog.yml.

"supply_chain.warm_up_{table}":
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/supply_chain/warm_up_{table}.parquet
  metadata: {kedro-viz: {layer: warm-up games}}

supply_chain.agent_predictor:
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/supply_chain/agent_predictor.parquet
  metadata: {kedro-viz: {layer: agent}}

supply_chain.prices:
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/supply_chain/prices.parquet
  metadata: {kedro-viz: {layer: game logs}}

supply_chain.requests:
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/supply_chain/requests.parquet
  metadata: {kedro-viz: {layer: game logs}}

supply_chain.accounts:
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/supply_chain/accounts.parquet
  metadata: {kedro-viz: {layer: game logs}}

supply_chain.altered_accounts:
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/supply_chain/altered_accounts.parquet
  metadata: {kedro-viz: {layer: game logs}}

supply_chain.examples:
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/supply_chain/examples.parquet
  metadata: {kedro-viz: {layer: price features}}

supply_chain.old_predictors:
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/supply_chain/old_predictors.parquet
  metadata: {kedro-viz: {layer: price predictors}}

"supply_chain.{experiment}_errors":
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/supply_chain/{experiment}_errors.parquet
  metadata: {kedro-viz: {layer: price predictions}}

supply_chain.adaptation_choices:
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/supply_chain/adaptation_choices.parquet
  metadata: {kedro-viz: {layer: price predictions}}

supply_chain.paired_tests:
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/supply_chain/paired_tests.parquet
  metadata: {kedro-viz: {layer: scores}}

supply_chain.profit_lost:
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/supply_chain/profit_lost.parquet
  metadata: {kedro-viz: {layer: scores}}

supply_chain.claims:
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/supply_chain/claims.parquet
  metadata: {kedro-viz: {layer: scores}}

price_forecast.prices:
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/price_forecast/prices.parquet
  metadata: {kedro-viz: {layer: game logs}}

price_forecast.requests:
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/price_forecast/requests.parquet
  metadata: {kedro-viz: {layer: game logs}}

price_forecast.examples:
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/price_forecast/examples.parquet
  metadata: {kedro-viz: {layer: price features}}

price_forecast.model:
  type: adapt_kedro.runs.datasets.PriceForecasterDataset
  filepath: ${_results}/price_forecast/model/price_forecaster.safetensors
  metadata: {kedro-viz: {layer: price predictors}}

price_forecast.predictions:
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/price_forecast/predictions.parquet
  metadata: {kedro-viz: {layer: price predictions}}

price_forecast.forecasts:
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/price_forecast/forecasts.parquet
  metadata: {kedro-viz: {layer: price predictions}}

price_forecast.bids:
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/price_forecast/bids.parquet
  metadata: {kedro-viz: {layer: price predictions}}

price_forecast.acceptance_curves:
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/price_forecast/acceptance_curves.parquet
  metadata: {kedro-viz: {layer: price predictions}}

price_forecast.errors:
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/price_forecast/errors.parquet
  metadata: {kedro-viz: {layer: scores}}

price_forecast.learning_curve:
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/price_forecast/learning_curve.parquet
  metadata: {kedro-viz: {layer: scores}}

price_forecast.acceptance_scores:
  type: adapt_kedro.runs.datasets.TableDataset
  filepath: ${_results}/price_forecast/acceptance_scores.parquet
  metadata: {kedro-viz: {layer: scores}}

price_forecast.forecasts_csv:
  type: adapt_kedro.runs.datasets.CsvDataset
  filepath: ${_results}/price_forecast/forecasts.csv
  metadata: {kedro-viz: {layer: report}}

price_forecast.curves_csv:
  type: adapt_kedro.runs.datasets.CsvDataset
  filepath: ${_results}/price_forecast/acceptance_curves.csv
  metadata: {kedro-viz: {layer: report}}
