"""Fit a Forecaster on a history, or bring the saved one up to date."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from adapt_kedro.auctions.books.entries import NEW, TAKEN_OUT
from adapt_kedro.auctions.decisions.review import UNCHANGED, Review, review
from adapt_kedro.auctions.forecaster.ledger import Reconciliation
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.reader import Reading, read_export
from adapt_kedro.auctions.reading.outliers import describe_too_long, name_too_long
from adapt_kedro.auctions.records import covariates_of, sound_auctions
from adapt_kedro.auctions.reports.train import outcome_counts, verdict
from adapt_kedro.auctions.sources.ingest import SYNTHETIC, from_data, ingest, records_of
from adapt_kedro.auctions.sources.options import Download, Market
from adapt_kedro.datasets import PreviousModel
from adapt_kedro.errors import InputError
from adapt_kedro.files.given import GivenTable
from adapt_kedro.learning.options import Options
from adapt_kedro.pipelines.console import announce
from adapt_kedro.pipelines.provenance import Provenance, lasting_options, with_encoder

logger = logging.getLogger(__name__)


class Training(Options):
    """The parameter block `train`, which conf/base/parameters_train.yml explains."""

    seed: int = 0
    update: bool = False
    accept: bool = False
    allow_repeats: bool = False
    history_site: str | int | None = None


class Before(NamedTuple):
    """The model that this run replaces."""

    model: Forecaster | None
    """None if there is none that a fresh history could be held against."""
    version: int | None
    data: str | None


class Entry(NamedTuple):
    """An export, and the model that is to learn from it: the saved one, or one that has seen nothing."""

    model: Forecaster
    reconciled: Reconciliation


def open_model(file: GivenTable | None, previous: PreviousModel, training: Training, encoder: str) -> Before:
    if training.update and file is None:
        raise InputError("train.update needs the new auctions: add auctions=FILE to --params.")
    model = None
    if training.update:
        model = with_encoder(previous.load(), encoder)
    elif file and previous.exists():
        try:
            model = None if Provenance.of(saved := previous.load()).is_synthetic else saved
        except InputError as error:  # A fresh start must not depend on the model before.
            logger.info("The model before cannot be checked against this history: %s", error)
    current = next((version for version in previous.versions() if version.is_current), None)
    return Before(model, current.number, current.data) if current else Before(model, None, None)


def read_auctions(
    file: GivenTable | None,
    before: Before,
    training: Training,
    reading: Reading,
    source: str,
    swoopo_dir: Path | None,
    bidoo_dir: Path | None,
    market: Market,
    download: Download,
) -> tuple[Any, ...]:
    """The records, the row of the file that each auction is in, and how the file was read."""
    if file is None:
        if source == "synthetic" and before.data not in (None, SYNTHETIC):
            raise InputError(
                f"No history was given, and the synthetic market would replace your model ({before.data}). Add "
                "auctions=FILE to --params or, to try the synthetic market, give it a data_dir of its own."
            )
        records = ingest(source, None, swoopo_dir, reading, market, download, bidoo_dir)
        rows = np.arange(len(sound_auctions(records.configurations, records.auctions))) + 1
        return *records, rows, {"headers": {}, "unused": [], "options": {}, "constants": {}}
    usual = Reading()
    if training.update and before.model:
        reading, usual = _as_last_time(before.model, file, reading, training)
    try:
        export = read_export(file.content, reading, usual)
    except InputError as error:
        if usual == Reading():
            raise
        raise InputError(f"{error}\nThese options were kept from the last export: {_spelt(usual)}.") from None
    reading = reading.over(usual)
    notes = {
        "headers": export.headers,
        "unused": export.unused,
        "options": lasting_options(reading, export),
        "constants": {name: str(value) for name, value in reading.constants.items() if name not in export.headers},
    }
    return *records_of(export.auctions, export.set_aside, reading, file.label), export.rows, notes


def reconcile(
    file: GivenTable | None,
    before: Before,
    configurations: pd.DataFrame,
    auctions: pd.DataFrame,
    rows: np.ndarray,
    training: Training,
    reading: Reading,
    encoder: str,
) -> tuple[Entry, pd.DataFrame, pd.DataFrame]:
    """Gives each row its outcome, and stops at a question. Also names the impossibly long auctions."""
    data = configurations["data"].iloc[0]
    if training.update and before.model:
        model = before.model
    else:
        model = Forecaster(training.seed, str(encoder), covariates=covariates_of(configurations)).fit()
    reconciled = model.reconcile(
        sound_auctions(configurations, auctions),
        allow_repeats=training.allow_repeats,
        accept=training.accept,
        history_site=None if training.history_site is None else str(training.history_site),
        source=file.name if file else data,
    )
    if reading.set_aside and reconciled.conflicts:
        logger.warning("The rows in conflict were set aside. %s", " ".join(reconciled.conflicts))
        reconciled = replace(reconciled, conflicts=[])
    if reconciled.settled().auctions.empty:
        raise InputError(f"After {reconciled.source} no auction would be left to learn from.")
    too_long = name_too_long(reconciled.export[reconciled.too_long], reconciled.source, rows[reconciled.too_long])
    if file and len(too_long):
        logger.warning("%s", describe_too_long(too_long))
    table = pd.concat([pd.DataFrame({"row": rows}), reconciled.rows], axis=1).astype({"outcome": "str"})
    return Entry(model, reconciled), from_data(table, data), from_data(too_long, data)


def fit(
    file: GivenTable | None, entry: Entry, configurations: pd.DataFrame, reading: dict[str, Any], training: Training
) -> tuple[Forecaster, pd.DataFrame]:
    model = entry.model.learn(entry.reconciled)
    provenance = Provenance.of(entry.model) if training.update else Provenance()
    provenance.extended(configurations["data"].iloc[0], file, reading["options"]).write_to(model)
    return model, from_data(model.levels, model.data)


def check_drift(
    before: Before, entry: Entry, model: Forecaster, configurations: pd.DataFrame, training: Training
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Holds the new auctions against what the model before would have forecast for them."""
    check = Review.of_nothing()
    if before.model and training.update:
        check = review(before.model, _new_auctions(entry.reconciled), model)
    elif before.model:
        try:
            check = review(before.model, _new_to(before.model, model), model)
        except InputError as error:
            logger.info("The model before cannot be checked against this history: %s", error)
    drifted = bool((check.groups["finding"] != UNCHANGED).any()) if check.total else None
    return from_data(check.groups, configurations["data"].iloc[0]), {"check": check.total, "drifted": drifted}


def summarise(
    model: Forecaster,
    before: Before,
    auctions: pd.DataFrame,
    reconciliation: pd.DataFrame,
    set_aside: pd.DataFrame,
    too_long: pd.DataFrame,
    drift: dict[str, Any],
    check: pd.DataFrame,
    levels: pd.DataFrame,
    periods: pd.DataFrame,
    training: Training,
) -> dict[str, Any]:
    """What --json prints. The console gets the same in words."""
    books = model.ledger.auctions
    summary = {
        "data": model.data,
        "source": reconciliation["data"].iloc[0],
        "update": training.update,
        "synthetic": Provenance.of(model).is_synthetic,
        **{name: int(count) for name, count in model.batches.iloc[-1].items()},
        "taken_out": int((reconciliation["reason"] == TAKEN_OUT).sum()),
        "left_out": len(auctions) - len(reconciliation),
        "set_aside": len(set_aside),
        "too_long": len(too_long),
        "auctions": len(books),
        "running": int((~books["finished"]).sum()),
        "no_bids": int((books["finished"] & (books["duration"] == 0)).sum()),
        "products": model.ledger.configurations["product"].nunique(),
        "configurations": len(model.ledger.configurations),
        "sites": [site for site in model.ledger.sites if site],
        "covariates": model.ledger.covariates,
        "replaced_version": before.version,
        **drift,
    }
    title = f"{'Updated' if training.update else 'Trained'} the model"
    announce(title, model.data, outcome_counts(summary), ["", *verdict(summary, check, levels, periods)])
    return summary


def _as_last_time(model: Forecaster, file: GivenTable, reading: Reading, training: Training) -> tuple[Reading, Reading]:
    """`reading` with the model's covariates, and the options with which its last export was read."""
    provenance, covariates = Provenance.of(model), model.ledger.covariates
    usual = provenance.usual(reading.constants.get("site"))
    if reading.over(usual).sheet in provenance.sheets_seen(file) and not training.allow_repeats:
        raise InputError(
            f"The saved model has already seen {file.label}. To read it in another way, first go back to the model "
            "before it: adapt-kedro rollback"
        )
    if further := [name for name in reading.covariates if name not in covariates]:
        raise InputError(f"The saved model has no covariate {further[0]}. To add one, train on the whole history.")
    if usual != Reading():
        logger.info("Reading %s as the last export was read: %s.", file.name, _spelt(usual))
    return reading.with_options({"covariates": covariates}), usual


def _spelt(reading: Reading) -> str:
    options = pd.json_normalize(reading.model_dump(exclude_defaults=True)).iloc[0]
    return ", ".join(f"{name}={value}" for name, value in options.items())


def _new_auctions(reconciled: Reconciliation) -> pd.DataFrame:
    """Without the impossibly long ones, as one slip of the keyboard would be most of the actual revenue."""
    return reconciled.as_known_before[(reconciled.rows["outcome"] == NEW) & ~reconciled.too_long]


def _new_to(earlier: Forecaster, model: Forecaster) -> pd.DataFrame:
    """The auctions of a fresh `model` that `earlier` lacks. None, if an overlap hides which those are."""
    history = model.auctions
    lacking = dict.fromkeys(set(earlier.ledger.covariates) - set(history), np.nan)
    reconciled = earlier.reconcile(history.assign(**lacking), accept=True)
    return history[:0] if reconciled.conflicts else _new_auctions(reconciled)
