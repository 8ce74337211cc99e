"""What advice says of the costs that it rests on."""

import pandas as pd

from adapt_kedro.auctions.reports.wording import unused_cost


def cost_note(listings: pd.DataFrame, cost_headers: list[str]) -> str:
    """Empty where the file gave costs."""
    if (listings["cost"] != listings["retail_price"]).any():
        return ""
    remedy = unused_cost(cost_headers) or "If you pay less, add a column called cost."
    return f"Each prize is taken to cost its retail price. {remedy}"
