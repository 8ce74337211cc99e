"""Fit a Forecaster on a history, or bring the saved one up to date."""

import logging
from pathlib import Path
from typing import Any

import pandas as pd

from adapt_kedro.auctions.decisions.review import UNCHANGED, Review, review, unseen, with_unknown_ids
from adapt_kedro.auctions.decisions.terms import covariates_of as covariates_of_model
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.reader import Reading, read_export
from adapt_kedro.auctions.reading.outliers import is_impossibly_long
from adapt_kedro.auctions.records import RULE, covariates_of, sound_auctions
from adapt_kedro.auctions.reports.train import verdict
from adapt_kedro.auctions.sources.ingest import SYNTHETIC, from_data, ingest, records_of
from adapt_kedro.auctions.sources.options import Download, Market
from adapt_kedro.errors import InputError
from adapt_kedro.files.given import GivenTable
from adapt_kedro.learning.options import Options
from adapt_kedro.pipelines.console import announce
from adapt_kedro.pipelines.provenance import Provenance, lasting_options, with_encoder
from adapt_kedro.runs.models import PreviousModel

logger = logging.getLogger(__name__)


class Training(Options):
    seed: int = 0
    # Whether `auctions` adds to the saved model instead of replacing it.
    update: bool = False
    # Whether an update takes rows that look like known ones, and have no id to tell, as new.
    allow_repeats: bool = False


def read_auctions(
    file: GivenTable | None,
    previous: PreviousModel,
    training: Training,
    reading: Reading,
    source: str,
    swoopo_dir: Path | None,
    bidoo_dir: Path | None,
    market: Market,
    download: Download,
) -> tuple[Any, ...]:
    """The records, the impossibly long auctions, and how the file was read."""
    if file is None:
        if training.update:
            raise InputError("train.update needs the new auctions: add auctions=FILE to --params.")
        if source == "synthetic":
            _keep_real_model(previous)
        records = ingest(source, None, swoopo_dir, reading, market, download, bidoo_dir)
        return *records, records.set_aside, {"headers": {}, "unused": [], "options": {}, "constants": {}}
    usual = Reading()
    if training.update:
        reading, usual = _as_last_time(previous.load(), file, reading, training)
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
    records = records_of(export.auctions, export.set_aside, reading, file.label)
    return *records, from_data(export.too_long, file.label), notes


def fit(
    file: GivenTable | None,
    previous: PreviousModel,
    training: Training,
    encoder: str,
    configurations: pd.DataFrame,
    auctions: pd.DataFrame,
    set_aside: pd.DataFrame,
    too_long: pd.DataFrame,
    reading: dict[str, Any],
) -> tuple[Forecaster, pd.DataFrame, pd.DataFrame, dict[str, Any]]:
    data, history = configurations["data"].iloc[0], sound_auctions(configurations, auctions)
    # One slip of the keyboard would otherwise be most of the actual revenue.
    credible = history[~is_impossibly_long(history)]
    if training.update and file:
        earlier = with_encoder(previous.load(), encoder)
        model = earlier.update(history, allow_repeats=training.allow_repeats, source=file.name)
        provenance, check = Provenance.of(earlier), review(earlier, with_unknown_ids(earlier, credible))
    else:
        model = Forecaster(training.seed, str(encoder), covariates=covariates_of(configurations))
        model.fit(history, source=file.name if file else data)
        provenance, check = Provenance(), _review_replaced(previous, credible) if file else Review.of_nothing()
    provenance = provenance.extended(data, file, reading["options"])
    provenance.write_to(model)
    ledger = model.auctions
    summary = {
        "data": model.data,
        "source": data,
        "update": training.update,
        "synthetic": provenance.is_synthetic,
        **{name: int(count) for name, count in model.batches.iloc[-1].items()},
        "left_out": len(auctions) - len(history),
        "set_aside": len(set_aside),
        "too_long": len(too_long),
        "auctions": len(ledger),
        "running": int((~ledger["finished"]).sum()),
        "configurations": len(model.configurations),
        "covariates": covariates_of_model(model),
        "replaced_version": next((each.number for each in previous.versions() if each.is_current), None),
        "check": check.total,
        "drifted": bool((check.groups["finding"] != UNCHANGED).any()) if check.total else None,
    }
    rules = model.configurations.groupby(RULE)["auctions"].agg(configurations="size", auctions="sum").round()
    title = f"{'Updated' if training.update else 'Trained'} the model"
    announce(title, model.data, rules.astype(int).reset_index(), ["", *verdict(summary, check.groups, model.levels)])
    return model, from_data(check.groups, data), from_data(model.levels, model.data), summary


def _keep_real_model(previous: PreviousModel) -> None:
    for version in previous.versions():
        if version.is_current and version.data != SYNTHETIC:
            raise InputError(
                f"No history was given, and the synthetic market would replace your model ({version.data}). Add "
                "auctions=FILE to --params or, to try the synthetic market, give it a data_dir of its own."
            )


def _as_last_time(model: Forecaster, file: GivenTable, reading: Reading, training: Training) -> tuple[Reading, Reading]:
    """`reading` with the model's covariates, and the options with which its last export was read."""
    provenance, covariates = Provenance.of(model), covariates_of_model(model)
    usual = provenance.usual(reading.constants.get("site"))
    if reading.over(usual).sheet in provenance.sheets_seen(file) and not training.allow_repeats:
        raise InputError(f"The saved model has already seen {file.label}; its auctions would count twice.")
    if further := [name for name in reading.covariates if name not in covariates]:
        raise InputError(f"The saved model has no covariate {further[0]}. To add one, train on the whole history.")
    if usual != Reading():
        logger.info("Reading %s as the last export was read: %s.", file.name, _spelt(usual))
    return reading.with_options({"covariates": covariates}), usual


def _spelt(reading: Reading) -> str:
    options = pd.json_normalize(reading.model_dump(exclude_defaults=True)).iloc[0]
    return ", ".join(f"{name}={value}" for name, value in options.items())


def _review_replaced(previous: PreviousModel, history: pd.DataFrame) -> Review:
    """A fresh start must not depend on the model before, which may be damaged or of another market."""
    try:
        if previous.exists() and not Provenance.of(earlier := previous.load()).is_synthetic:
            return review(earlier, unseen(earlier, history))
    except InputError as error:
        logger.info("The model before could not be checked against this history: %s", error)
    return Review.of_nothing()
