"""What `forecast` and `recommend` share: reading the listings, and naming the data behind the results."""

from collections.abc import Mapping
from importlib.resources import as_file, files
from typing import Any

import pandas as pd
from kedro.pipeline import Node

from adapt_kedro.auctions.decisions.terms import covariates_of
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.reader import LISTING_COLUMNS, Reading, read_listings, read_listings_file
from adapt_kedro.errors import InputError
from adapt_kedro.files import beside
from adapt_kedro.files.given import GivenTable
from adapt_kedro.pipelines.provenance import Provenance, with_encoder

# What the results add to the listings, and so what a user's own column cannot be called.
LABELS = ["data", "listing"]
MOST_PRINTED = 10
# A workbook is built cell by cell in memory, which for many more would take minutes and gigabytes.
MOST_IN_A_WORKBOOK = 100_000


def listings_node(run: str) -> Node:
    inputs = ["listings_input", "model", "history_input", "params:reading", "params:allow_synthetic"]
    return Node(
        load_listings, inputs, [f"{run}.listings", f"{run}.reading_json"], name=f"{run}.read_listings", tags="read"
    )


def load_listings(
    file: GivenTable | None, model: Forecaster, history: GivenTable | None, reading: Reading, allow_synthetic: bool
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The listings; and how many rows were `closed` auctions, and the unused `cost_headers`."""
    provenance = Provenance.of(model)
    if history is not None and not provenance.sheets_seen(history):
        raise InputError(
            f"The saved model was trained on {model.data}, not on {history.name}. "
            "To train on that first, put train in front: --pipelines=train,forecast,recommend."
        )
    if file is None:
        with as_file(files("adapt_kedro.auctions.sources") / "example_listings.csv") as example:
            # The example is of no site, so a model of several takes it for its first one's.
            site = next(iter(model.configurations.get("site", ())), "")
            listings = read_listings(example, constants={"site": site} if site else {})
        return labelled(listings, "the built-in example"), {"closed": 0, "cost_headers": []}
    reading = provenance.for_listings(reading, any(model.ledger.sites))
    read = read_listings_file(file.content, reading.with_options({"covariates": covariates_of(model)}))
    if provenance.is_synthetic and allow_synthetic is not True:
        raise InputError(
            f"The saved model rests on the synthetic market, which is made up and says nothing about {file.name}. "
            "Train on your own history first: adapt-kedro train HISTORY. Or, to try it out, set allow_synthetic=true."
        )
    return labelled(read.listings, file.label), {"closed": read.closed, "cost_headers": read.cost_headers}


def prepare(model: Forecaster, listings: pd.DataFrame, encoder: str) -> tuple[Forecaster, pd.DataFrame, str]:
    """The model to ask, the listings without their label, and the description of the data behind the answers."""
    return with_encoder(model, encoder), listings.drop(columns="data"), behind(model, listings)


def behind(model: Forecaster, listings: pd.DataFrame) -> str:
    return f"listings from {listings['data'].iloc[0]}; model of {model.data}"


def labelled(table: pd.DataFrame, data: str) -> pd.DataFrame:
    """`table` with `data` as its last column."""
    return beside(pd.DataFrame(index=table.index), table, LABELS).assign(data=data)


def own_headers(model: Forecaster, listings: pd.DataFrame, results: pd.DataFrame) -> list[str]:
    """The user's own columns as they are called in `results`, where they come last but for `data`."""
    count = len(listings.columns.difference([*LISTING_COLUMNS, *covariates_of(model)]))
    headers = results.columns.drop("data", errors="ignore")
    return list(headers[len(headers) - count :])


def workbook(
    table: pd.DataFrame, own: list[str], headings: Mapping[str, str], summary: Mapping[str, object]
) -> dict[str, pd.DataFrame]:
    """A manager's workbook: each listing's `own` columns and those of `headings`, under these; then the `summary`.

    The totals have a sheet of their own, so that the listings can be sorted, filtered and added up.
    """
    ours = table[[name for name in headings if name in table]].rename(columns=headings)
    both = beside(ours, table[own])
    rows = both[[*both.columns[:1], *both.columns[ours.shape[1] :], *ours.columns[1:]]]
    if len(table) > MOST_IN_A_WORKBOOK:
        # No rows at all, since a part of them could be added up for the whole.
        rows = pd.DataFrame({"note": [f"A workbook takes at most {MOST_IN_A_WORKBOOK:,} listings. Open the CSV file."]})
    values = [round(value, 2) if isinstance(value, float) else value for value in summary.values()]
    figures = pd.DataFrame({"Summary": list(summary), "Value": pd.Series(values, dtype=object)})
    return {"Listings": rows, "Summary": figures}


def shown_of(listings: pd.DataFrame) -> str:
    return f" ({MOST_PRINTED} of {len(listings):,})" * (len(listings) > MOST_PRINTED)
