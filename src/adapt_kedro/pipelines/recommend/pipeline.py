"""Each listing's rules, compared, and one action for it."""

from kedro.pipeline import Node, Pipeline

from adapt_kedro.auctions.reports.recommend import recommend_report
from adapt_kedro.pipelines.listings import listings_node
from adapt_kedro.pipelines.recommend.nodes import compare_rules, make_spreadsheets


def create_pipeline() -> Pipeline:
    nodes = [
        listings_node("recommend"),
        Node(
            compare_rules,
            ["model", "recommend.listings", "recommend.reading_json", "params:encoder", "params:recommend"],
            ["recommendations", "recommend.choices", "recommend.summary_json"],
            name="recommend.compare_rules",
            tags="predict",
        ),
        Node(
            make_spreadsheets,
            ["recommendations", "recommend.choices", "recommend.summary_json"],
            ["recommend.spreadsheet", "recommend.recommendations_xlsx"],
            name="recommend.spreadsheets",
            tags="report",
        ),
        Node(
            recommend_report,
            ["recommendations", "recommend.choices", "recommend.summary_json"],
            ["recommend.report", "recommend.figure_rules"],
            name="recommend.report",
            tags="report",
        ),
    ]
    return Pipeline(nodes)
