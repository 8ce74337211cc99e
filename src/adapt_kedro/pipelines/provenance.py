"""What a saved model notes about its history: the files that it has seen, and how each was read."""

import re
from typing import Any, Self

import pandas as pd
from pydantic import BaseModel

from adapt_kedro.auctions.books.identity import name_keys
from adapt_kedro.auctions.embeddings import DEFAULT_ENCODER
from adapt_kedro.auctions.forecaster.model import Forecaster
from adapt_kedro.auctions.reader import Export, Reading
from adapt_kedro.auctions.sources.ingest import SYNTHETIC
from adapt_kedro.files.given import GivenTable

NOTE = "provenance"
MOST_NAMED = 3


class Source(BaseModel):
    label: str
    checksum: str = ""
    """A file's SHA-256, or the start of it. Built-in data has none."""
    options: dict[str, Any] = {}
    """The reading options that describe the export, and so hold for the next one."""

    @property
    def site(self) -> str | None:
        site = self.options.get("constants", {}).get("site")
        return None if site is None else _site_key(site)


class Provenance(BaseModel):
    sources: list[Source] = []

    @classmethod
    def of(cls, model: Forecaster) -> Self:
        if NOTE in model.notes:
            return cls(**model.notes[NOTE])
        # Release 0.1.0 kept only labels, as in "history.csv [3fa85f64] + week.csv [0b1c2d3e]".
        labels = re.findall(rf"({SYNTHETIC}|.+?(?: \[([0-9a-f]{{8}})\])?)(?: \+ |$)", model.data)
        return cls(sources=[Source(label=label, checksum=checksum) for label, checksum in labels])

    def write_to(self, model: Forecaster) -> None:
        model.notes[NOTE], model.data = self.model_dump(mode="json"), self.label

    def extended(self, data: str, file: GivenTable | None, options: dict[str, Any]) -> Self:
        source = Source(label=data, checksum=file.checksum if file else "", options=options)
        return type(self)(sources=[*self.sources, source])

    def sheets_seen(self, file: GivenTable) -> list[str | None]:
        """Empty unless the model has seen `file`, under whatever name."""
        return [
            seen.options.get("sheet")
            for seen in self.sources
            if seen.checksum and file.checksum.startswith(seen.checksum)
        ]

    @property
    def is_synthetic(self) -> bool:
        return any(source.label == SYNTHETIC for source in self.sources)

    @property
    def label(self) -> str:
        labels = [source.label for source in self.sources]
        if len(labels) > MOST_NAMED:
            labels[1:-1] = [f"{len(labels) - 2} more"]
        return " + ".join(labels)

    def usual(self, site: object = None) -> Reading:
        """How the last export was read. Where each site is given as a constant, the last one of `site`."""
        alike = [source for source in self.sources if site is None or source.site == _site_key(site)]
        if not alike or (alike[-1].site is not None and len({source.site for source in alike} - {None}) > 1):
            return Reading()
        return Reading(**alike[-1].options)

    def for_listings(self, reading: Reading, names_sites: bool = True) -> Reading:
        """Listings are often typed by hand, so the export's units and format are not assumed of them.

        Unless the history `names_sites`, a `site` column stays unread: it would make the one site a stranger.
        """
        usual = self.usual((reading.constants | reading.listings.constants).get("site"))
        columns = usual.columns if names_sites else usual.columns | {"site": ""}
        return reading.over(Reading(columns=columns, constants=usual.constants, statuses=usual.statuses))


def lasting_options(reading: Reading, export: Export) -> dict[str, Any]:
    """Those that hold for the next export. A date, and leave to drop rows, are given for one file alone."""
    options = reading.model_dump(mode="json", exclude_defaults=True, exclude={"set_aside", "listings", "covariates"})
    for name in ("date", *export.headers):
        options.get("constants", {}).pop(name, None)
    return {name: value for name, value in options.items() if value != {}}


def _site_key(site: object) -> str:
    return name_keys(pd.Series([str(site)])).iloc[0]


def with_encoder(model: Forecaster, encoder: str) -> Forecaster:
    """A saved model keeps its own encoder, unless the run says where else to find it."""
    if encoder != DEFAULT_ENCODER:
        model.encoder = str(encoder)
    return model
