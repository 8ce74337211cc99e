"""The price and offer-acceptance predictors on a user's games."""

from kedro.pipeline import Node, Pipeline

from adapt_kedro.pipelines.price_forecast.nodes import for_spreadsheets, summarise
from adapt_kedro.supply_chain.experiments.user_bids import predict_acceptance, score_acceptance
from adapt_kedro.supply_chain.experiments.user_games import (
    fit_forecaster,
    forecast,
    learning_curve,
    load_games,
    predict_held_out,
    score,
)
from adapt_kedro.supply_chain.prediction.examples import make_examples
from adapt_kedro.supply_chain.reports.forecasts import forecast_report


def create_pipeline() -> Pipeline:
    nodes = [
        Node(
            load_games,
            ["games_input", "params:price_forecast"],
            ["price_forecast.prices", "price_forecast.requests"],
            name="price_forecast.read_games",
            tags="read",
        ),
        Node(
            fit_forecaster,
            ["price_forecast.prices", "price_forecast.requests", "params:price_forecast"],
            "price_forecast.model",
            name="price_forecast.fit_forecaster",
            tags="fit",
        ),
        Node(
            make_examples,
            ["price_forecast.prices", "price_forecast.requests", "params:compute"],
            "price_forecast.examples",
            name="price_forecast.make_examples",
            tags="features",
        ),
        Node(
            predict_held_out,
            ["price_forecast.examples", "params:price_forecast", "params:compute"],
            "price_forecast.predictions",
            name="price_forecast.leave_games_out",
            tags="fit",
        ),
        Node(
            forecast,
            ["price_forecast.prices", "price_forecast.examples", "price_forecast.predictions"],
            "price_forecast.forecasts",
            name="price_forecast.forecast",
            tags="predict",
        ),
        Node(
            predict_acceptance,
            [
                "price_forecast.prices",
                "price_forecast.requests",
                "price_forecast.predictions",
                "params:price_forecast",
                "params:compute",
            ],
            ["price_forecast.bids", "price_forecast.acceptance_curves"],
            name="price_forecast.predict_acceptance",
            tags="predict",
        ),
        Node(
            score,
            ["price_forecast.predictions"],
            ["price_forecast.errors", "price_forecast.scores"],
            name="price_forecast.score",
            tags="score",
        ),
        Node(
            for_spreadsheets,
            ["price_forecast.forecasts", "price_forecast.acceptance_curves"],
            ["price_forecast.forecasts_csv", "price_forecast.curves_csv"],
            name="price_forecast.export",
            tags="report",
        ),
        Node(
            learning_curve,
            ["price_forecast.examples", "price_forecast.errors", "params:price_forecast", "params:compute"],
            "price_forecast.learning_curve",
            name="price_forecast.learning_curve",
            tags="fit",
        ),
        Node(
            score_acceptance,
            ["price_forecast.bids"],
            "price_forecast.acceptance_scores",
            name="price_forecast.score_acceptance",
            tags="score",
        ),
        Node(
            summarise,
            ["price_forecast.scores", "price_forecast.acceptance_scores", "price_forecast.forecasts"],
            "price_forecast.metrics_json",
            name="price_forecast.summarise",
            tags="report",
        ),
        Node(
            forecast_report,
            [
                "price_forecast.scores",
                "price_forecast.errors",
                "price_forecast.learning_curve",
                "price_forecast.forecasts",
                "price_forecast.bids",
                "price_forecast.acceptance_scores",
                "price_forecast.acceptance_curves",
            ],
            [
                "price_forecast.report",
                "price_forecast.figure_forecast",
                "price_forecast.figure_learning_curve",
                "price_forecast.figure_acceptance",
            ],
            name="price_forecast.report",
            tags="report",
        ),
    ]
    return Pipeline(nodes)
