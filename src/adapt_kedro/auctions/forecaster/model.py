"""ADAPT+: the model that users fit, update, save and ask."""

import copy
import inspect
import logging
from collections.abc import Callable, Sequence
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from adapt_kedro.auctions.embeddings import DEFAULT_ENCODER, embed, embeddings_from_table, join_embeddings
from adapt_kedro.auctions.forecaster import storage
from adapt_kedro.auctions.forecaster.explanation import explain
from adapt_kedro.auctions.forecaster.fitting import fit_posterior
from adapt_kedro.auctions.forecaster.forecast import Forecast
from adapt_kedro.auctions.forecaster.inspection import item_table, level_table, variance_table
from adapt_kedro.auctions.forecaster.ledger import Answers, Ledger, Reconciliation, distinct_rows
from adapt_kedro.auctions.forecaster.posterior import Posterior
from adapt_kedro.auctions.forecaster.prediction import predict
from adapt_kedro.auctions.forecaster.settings import ForecasterSettings
from adapt_kedro.auctions.forecaster.support import is_extrapolation
from adapt_kedro.auctions.reader import check_auctions, check_export, check_listings
from adapt_kedro.errors import InputError
from adapt_kedro.files import beside
from adapt_kedro.files.columns import header_key

MOST_COVARIATES = 12

logger = logging.getLogger(__name__)


class Forecaster:
    """Forecasts the number of bids in penny auctions, by a Gaussian process on the log hazard in theory's time:

        log hazard(listing, z) = g(listing, z) + Σₖ θₖ(listing)·φₖ(z),    z = bids / (v / (b + d)) / exp(level)

    Parameters
    ----------
    seed : picks the configurations on which a large site's variances are learned. Nothing else in a fit is random.
    encoder : a sentence-transformers name or folder.
    data : names the history in reports.
    covariates : further columns to learn from, numeric or categorical, which are known before an auction starts.
    settings : a `ForecasterSettings`, or None for its defaults.

    Every method that reads products also takes `embeddings`, a table of vectors by product, and encodes only the
    products that it lacks. `source` names the auctions in messages.
    `notes` is a dictionary of the caller's own, which is saved with the model as JSON.
    """

    def __init__(
        self,
        seed: int = 0,
        encoder: str | Path = DEFAULT_ENCODER,
        data: str = "a history given in Python",
        covariates: Sequence[str] = (),
        settings: ForecasterSettings | None = None,
    ) -> None:
        self.seed, self.encoder, self.data, self.covariates, self.settings = seed, encoder, data, covariates, settings
        self.notes: dict[str, Any] = {}
        self._posterior: Posterior | None = None

    def fit(
        self, history: pd.DataFrame | None = None, embeddings: pd.DataFrame | None = None, *, source: str = "history"
    ) -> Self:
        """Learn from `history`, one row an auction, and return this model. With no history it relies on theory."""
        names = self._covariate_names
        if len(names) > MOST_COVARIATES:
            raise InputError(f"There are {len(names)} covariates, and the limit is {MOST_COVARIATES}.")
        ledger = Ledger.empty(names)
        if history is not None and len(history):
            ledger = ledger.extended(check_export(history, source, names), source)
        self._posterior = self._fit(ledger, None, embeddings, source)
        return self

    def update(
        self,
        new_auctions: pd.DataFrame,
        embeddings: pd.DataFrame | None = None,
        *,
        allow_repeats: bool = False,
        accept: bool = False,
        history_site: str | None = None,
        source: str = "new_auctions",
    ) -> Self:
        """A model that has also seen `new_auctions`. This one is left as it was.

        A known auction counts once. An export that raises a question is refused until it is answered: `allow_repeats`
        says that rows which look known are new, `accept` that unbelievable ones are true, and `history_site` which
        site the history was.
        """
        if not len(new_auctions):
            return self._with(self._fitted)
        answers: dict[str, Any] = {"allow_repeats": allow_repeats, "accept": accept, "history_site": history_site}
        return self.learn(self.reconcile(new_auctions, embeddings, source=source, **answers), embeddings)

    def reconcile(
        self,
        new_auctions: pd.DataFrame,
        embeddings: pd.DataFrame | None = None,
        *,
        allow_repeats: bool = False,
        accept: bool = False,
        history_site: str | None = None,
        source: str = "new_auctions",
    ) -> Reconciliation:
        """What `update` would make of each row (`.rows`), and what it would ask (`.questions`)."""
        checked, answers = self._check(check_export, new_auctions, source), Answers(allow_repeats, accept, history_site)
        return self.ledger.reconcile(checked, source, answers, lambda rows: self.predict(rows, embeddings).mean())

    def learn(self, reconciled: Reconciliation, embeddings: pd.DataFrame | None = None) -> Self:
        """The second half of `update`: a model of the reconciled books, with this one's present parameters."""
        if self._covariate_names != self.ledger.covariates:
            raise InputError(
                f"The model was fitted with the covariates {self.ledger.covariates}, and an update cannot change them "
                f"to {self._covariate_names}. Fit it again on a history that has those."
            )
        return self._with(self._fit(reconciled.settled(), self._fitted, embeddings, reconciled.source))

    def predict(
        self, listings: pd.DataFrame, embeddings: pd.DataFrame | None = None, *, days: float | None = None
    ) -> Forecast:
        """One distribution for each row of `listings`, whose rows and `quantity` are each item's supply.

        With `days`, they are all that the site runs in that time, and both flooding and scarcity count. Without, a
        quantity beyond an item's usual week dilutes it, and a small one changes nothing. Where the history has no
        dates, supply is a share of the listings, whatever the number of days.
        """
        return self._forecast(self.check_listings(listings), embeddings, days)

    def score(
        self, auctions: pd.DataFrame, embeddings: pd.DataFrame | None = None, *, days: float | None = None
    ) -> float:
        """The mean log-likelihood of `auctions`; higher is better. A running one is censored."""
        checked = self.ledger.as_in_books(self._check(check_auctions, auctions, "auctions"))
        if checked.empty:
            raise InputError("There are no auctions to score.")
        forecast, bids = self._forecast(checked, embeddings, days), checked["duration"].to_numpy()
        reached = np.log1p(-forecast.no_bid_probability) - forecast.distinct.cumulative(forecast.row, bids - 1)
        return float(np.where(checked["finished"], forecast.log_pmf(bids), reached * (bids > 0)).mean())

    def explain(
        self, listings: pd.DataFrame, embeddings: pd.DataFrame | None = None, *, days: float | None = None
    ) -> pd.DataFrame:
        """A row for each listing: its own record, what moved its forecast from theory's, and its nearest known ones."""
        checked = self.check_listings(listings)
        both = beside(self._forecast(checked, embeddings, days).explain(), checked)
        return both.iloc[:, np.roll(np.arange(both.shape[1]), checked.shape[1])]

    def log_ratio_error(
        self,
        listings: pd.DataFrame,
        others: pd.DataFrame,
        embeddings: pd.DataFrame | None = None,
        *,
        days: float | None = None,
    ) -> np.ndarray:
        """The standard error of the log ratio of mean durations, between each listing and the same row of `others`.

        Each of the two is a schedule of its own.
        """
        left, right = self.check_listings(listings), self.check_listings(others, "others")
        if len(left) != len(right):
            raise InputError(
                f"listings has {len(left)} rows and others has {len(right)}; they are compared row by row."
            )
        both = pd.concat([self._terms(side).assign(quantity=side.get("quantity", 1)) for side in (left, right)])
        forecast, sides = self._forecast(both, embeddings, days), np.arange(len(both)).reshape(2, -1)
        ours, theirs = (forecast.supply.take(rows).with_quantity(both["quantity"].to_numpy()[rows]) for rows in sides)
        variance = forecast.errors.contrast_variance(*forecast.row[sides]) + ours.contrast_variance(theirs)
        return np.sqrt(variance.clip(min=0))

    def check_listings(self, listings: pd.DataFrame, source: str = "listings") -> pd.DataFrame:
        """`listings`, checked, with this model's covariates read as they were in its history."""
        return self.ledger.as_in_books(check_listings(listings, source, self._covariate_kinds))

    @property
    def ledger(self) -> Ledger:
        return self._fitted.ledger

    @property
    def configurations(self) -> pd.DataFrame:
        """Each product, price, rule, site and set of covariates that the model has seen, with its `auctions`."""
        ledger = self._fitted.ledger
        auctions = np.bincount(ledger.auctions["configuration"], ledger.counts, len(ledger.configurations))
        return self._named(ledger.configurations).assign(auctions=auctions.astype(float))

    @property
    def auctions(self) -> pd.DataFrame:
        """The history, one row an auction, with the `batch` in which each arrived."""
        return self._named(self._fitted.ledger.to_records())

    @property
    def batches(self) -> pd.DataFrame:
        """The fit and each update: how many of its `rows` were `added`, `finished`, `corrected` or `repeated`."""
        return self._fitted.ledger.batches.rename_axis("batch")

    @property
    def levels(self) -> pd.DataFrame:
        """Each site's `level` in each period, as a factor on the duration against the history's average."""
        return level_table(self._fitted)

    @property
    def variances(self) -> pd.DataFrame:
        """The variance that each term of the kernel has learned, for each site."""
        return variance_table(self._fitted)

    @property
    def weekly_auctions(self) -> float | None:
        """How many auctions a week have lately been run, on all sites together. None if one of them has no dates."""
        sites = self._fitted.items.sites
        return float(sites["week"].sum()) if len(sites) and sites["dated"].all() else None

    @property
    def items(self) -> pd.DataFrame:
        """Each product at each price: its supply, its elasticity, its own present `level`, and its share of no bids."""
        return self._named(item_table(self._fitted))

    def save(self, folder: str | Path) -> None:
        """Write the model to `folder`. An earlier model there is replaced only once this one is whole."""
        # A folder given by a relative path would be lost from another working directory.
        encoder = Path(self.encoder).resolve() if Path(self.encoder).is_dir() else self.encoder
        description = {"seed": int(self.seed), "encoder": str(encoder), "data": self.data, "notes": self.notes}
        storage.write(storage.pack(self._fitted, description), Path(folder).expanduser())

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        saved = storage.read(Path(folder).expanduser())
        description, settings = saved.description, storage.settings_of(saved)
        model = cls(*(description[name] for name in ("seed", "encoder", "data")))
        if saved.format_version < storage.FORMAT_VERSION:
            logger.warning(
                "This model has format %d, and was refitted from the history that it holds. Its forecasts differ "
                "from those of the release that saved it. Save or update it to keep the refit.",
                saved.format_version,
            )
            model._posterior = fit_posterior(*storage.history_of(saved), settings, model.seed)
        else:
            model._posterior = storage.unpack(saved)
        model.notes, model.covariates = description.get("notes", {}), model.ledger.covariates or ()
        model.settings = None if settings == ForecasterSettings() else settings
        return model

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        # Not from scikit-learn's base class, whose import would take longer than a forecast.
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - self.get_params().keys():
            raise InputError(f"There is no parameter {min(unknown)}. Choose from: {', '.join(self.get_params())}.")
        vars(self).update(params)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        return Tags("density_estimator", TargetTags(required=False))

    def __sklearn_is_fitted__(self) -> bool:
        return self._posterior is not None

    def __repr__(self) -> str:
        defaults = type(self)().get_params()
        shown = [
            f"{name}={value.changes() if isinstance(value, ForecasterSettings) else repr(value)}"
            for name, value in self.get_params().items()
            if name == "seed" or repr(value) != repr(defaults[name])
        ]
        if self._posterior is None:
            return f"Forecaster({', '.join(shown)})"
        ledger = self._posterior.ledger
        seen = f"{len(ledger.auctions):,} auctions of {len(ledger.configurations):,} configurations"
        return f"<Forecaster({', '.join(shown)}), fitted on {seen}>"

    @property
    def _fitted(self) -> Posterior:
        if self._posterior is None:
            raise InputError(
                "This Forecaster has not been fitted. Call fit(history) first, or Forecaster.load(folder)."
            )
        return self._posterior

    @property
    def _covariate_names(self) -> list[str]:
        return [self.covariates] if isinstance(self.covariates, str) else list(self.covariates or ())

    @property
    def _covariate_kinds(self) -> dict[str, Literal["number", "text"] | None]:
        return {covariate.name: covariate.kind for covariate in self._fitted.encoding.covariates}

    def _check(self, check: Callable[..., pd.DataFrame], auctions: pd.DataFrame, source: str) -> pd.DataFrame:
        """Later auctions may lack a covariate, as another site's do."""
        kinds, headers = self._covariate_kinds, {header_key(str(name)) for name in getattr(auctions, "columns", ())}
        lacking = [name for name in kinds if headers and header_key(name) not in headers]
        if lacking:
            logger.warning("%s has no %s, which is taken as missing.", source, " or ".join(lacking))
        return check(auctions.assign(**dict.fromkeys(lacking, np.nan)) if lacking else auctions, source, kinds)

    def _with(self, posterior: Posterior) -> Self:
        other = copy.copy(self)
        other.notes, other._posterior = copy.deepcopy(self.notes), posterior
        return other

    def _fit(self, ledger: Ledger, earlier: Posterior | None, given: pd.DataFrame | None, source: str) -> Posterior:
        settings = ForecasterSettings.model_validate(self.settings or {})
        if ledger.auctions.empty:
            return fit_posterior(ledger, pd.DataFrame(), settings, self.seed)
        if not ledger.auctions["finished"].any():
            raise InputError(
                f"No auction has ended: all {len(ledger.auctions):,} in {source} are marked as still running, so "
                "nothing shows how long one lasts. Check the column `finished`, or export closed auctions too."
            )
        return fit_posterior(ledger, self._embed(ledger.configurations["product"], earlier, given), settings, self.seed)

    def _terms(self, checked: pd.DataFrame) -> pd.DataFrame:
        """The columns that a forecast depends on. Dates count by the day."""
        posterior = self._fitted
        terms = posterior.ledger.with_sites(checked.filter([*posterior.ledger.configurations, "date"]), "listings")
        if "date" in terms and any(drift.dated for drift in posterior.drifts):
            return terms.assign(date=terms["date"].dt.floor("D"))
        return terms.drop(columns="date", errors="ignore")

    def _forecast(self, checked: pd.DataFrame, given: pd.DataFrame | None, days: float | None) -> Forecast:
        if days is not None and not (isinstance(days, Real) and 0 < days < np.inf):
            raise InputError(f"days is the length of the schedule, and must be a number above 0, not {days!r}.")
        posterior, terms = self._fitted, self._terms(checked)
        row, distinct = distinct_rows(terms)
        if posterior.ledger.auctions.empty or distinct.empty:
            # With nothing to compare a product to, there is no need to encode it.
            vectors = pd.DataFrame(index=distinct["product"].unique())
        else:
            vectors = self._embed(distinct["product"], posterior, given)
        prediction, unseen = predict(posterior, distinct, vectors), is_extrapolation(distinct, posterior)[row]
        quantity, so_far = np.asarray(checked.get("quantity", 1)), np.asarray(checked.get("bids_so_far", 0 * row))
        supply = posterior.items.supply(terms, quantity, days, posterior.kernel.settings.supply)
        no_bid = supply.record["no_bid_share"].to_numpy() * (so_far == 0)
        reasons = partial(explain, posterior, distinct, prediction)
        usual = Forecast(prediction.hazards, row, so_far, no_bid, unseen, supply, prediction.errors, reasons)
        return usual.stretched(supply.elasticity * supply.crowding())

    def _embed(self, products: pd.Series, fitted: Posterior | None, given: pd.DataFrame | None) -> pd.DataFrame:
        known = [] if fitted is None or fitted.embeddings.empty else [fitted.embeddings]
        known += [] if given is None else [embeddings_from_table(given)]
        return embed(products, str(self.encoder), join_embeddings(known, str(self.encoder)) if known else None)

    def _named(self, table: pd.DataFrame) -> pd.DataFrame:
        """`site` goes last, and only if the history names one."""
        others = table.drop(columns="site")
        return others.assign(site=table["site"]) if any(self._fitted.ledger.sites) else others
