"""ADAPT: the paper's model, to fit, save and ask."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from adapt_kedro.auctions.adapt import storage
from adapt_kedro.auctions.adapt.infernet import InferNet, fit_infernet
from adapt_kedro.auctions.adapt.mdn import FittedMdn, fit_mdn
from adapt_kedro.auctions.adapt.rows import FEWEST_TO_FIT, counts_auctions, training_first
from adapt_kedro.auctions.adapt.settings import InferNetSettings, MdnSettings
from adapt_kedro.auctions.adapt.variants import EMBEDDING, TAIL, find_game, games_of, network_inputs
from adapt_kedro.auctions.distributions import Distribution, DurationForecast
from adapt_kedro.auctions.embeddings import DEFAULT_ENCODER, embed, embeddings_from_table, join_embeddings
from adapt_kedro.auctions.reader import check_auctions, check_listings
from adapt_kedro.auctions.records import CONFIGURATION, History, sites_of, tabulate
from adapt_kedro.auctions.theory.equilibrium import Equilibrium, Stakes
from adapt_kedro.auctions.theory.parameters import GAMES, Game
from adapt_kedro.auctions.theory.tail import WithTail, fit_tail_weight
from adapt_kedro.errors import InputError
from adapt_kedro.learning.states import State


@dataclass(frozen=True)
class Stages:
    """What a fit has learned, in the order of the paper's Figure 2."""

    embeddings: pd.DataFrame
    sites: list[str]
    covariates: dict[str, Literal["number", "text"]]
    games: dict[str, Game]
    infernets: dict[str, InferNet]
    mdn: FittedMdn | None = None
    tail_weight: float | None = None

    def solve(self, game: str, configurations: pd.DataFrame, vectors: pd.DataFrame) -> Equilibrium:
        network, rules = self.infernets.get(game), self.games[game]
        bidders = rules.bidders(len(configurations)) if network is None else network.infer(configurations, vectors)
        return Equilibrium(Stakes.of(configurations), bidders, rules.utility)

    def masses(self, configurations: pd.DataFrame, vectors: pd.DataFrame) -> dict[str, np.ndarray]:
        return {game: self.solve(game, configurations, vectors).masses() for game in self.games}

    def distribution(self, configurations: pd.DataFrame, vectors: pd.DataFrame) -> Distribution:
        if self.mdn is not None:
            return self.mdn.predict(configurations, vectors, self.masses(configurations, vectors))
        game = self.solve(next(iter(self.games)), configurations, vectors)
        return game if self.tail_weight is None else WithTail(game, self.tail_weight)


class Adapt(BaseEstimator):
    """Wang and Yu's forecast of a penny auction's number of bids:

        description → embedding → InferNet → bidders → each game's equilibrium → MB-MDN → a Weibull mixture

    Parameters
    ----------
    seed : starts the networks, and picks the two in nine configurations on which they stop early.
    method : "ADAPT"; a game alone, such as "GT2" or "GT3+TAIL"; or any inputs to MB-MDN, such as "GT1+EMB+MDN".
    encoder : a sentence-transformers name or folder.
    covariates : further columns to learn from, which are known before an auction starts.
    theory_time : whether MB-MDN gives its scales as multiples of v / (b + d). The paper's gives them in bids.
    infernet, mdn : the networks' settings, as in the parameter blocks of those names. None is the defaults.
    games : games of your own, by the names under which `method` uses them.

    Every method that reads products also takes `embeddings`, a table of vectors by product, and encodes only the
    products that it lacks. Auctions that drew no bid are left out of a fit and of a score.
    """

    def __init__(
        self,
        seed: int = 0,
        method: str = "ADAPT",
        encoder: str | Path = DEFAULT_ENCODER,
        covariates: Sequence[str] = (),
        theory_time: bool = True,
        infernet: InferNetSettings | Mapping[str, float] | None = None,
        mdn: MdnSettings | Mapping[str, float] | None = None,
        games: Mapping[str, Game] | None = None,
    ) -> None:
        self.seed, self.method, self.encoder, self.covariates = seed, method, encoder, covariates
        self.theory_time, self.infernet, self.mdn, self.games = theory_time, infernet, mdn, games

    def fit(self, history: pd.DataFrame, embeddings: pd.DataFrame | None = None) -> Self:
        """Learn from `history`, one row an auction, and return this model."""
        games = {name: (self.games or {}).get(name) or find_game(name) for name in games_of(self.method)}
        if not games and not network_inputs(self.method):
            raise InputError(f"{self.method} is neither a game nor inputs to MB-MDN, such as EMB+MDN.")
        infernet, mdn = InferNetSettings.model_validate(self.infernet or {}), MdnSettings.model_validate(self.mdn or {})
        names = [self.covariates] if isinstance(self.covariates, str) else list(self.covariates)
        known = _tally(check_auctions(history, "history", names), names)
        seen, (order, training) = known.configurations, training_first(len(known), self.seed)
        held_out = np.isin(np.arange(len(known)), order[training:])

        reads_products = EMBEDDING in network_inputs(self.method) or any(game.free for game in games.values())
        vectors = self._embed(seen["product"], embeddings) if reads_products else pd.DataFrame()
        infernets = {
            name: fit_infernet(game, known, held_out, vectors, infernet, self.seed)
            for name, game in games.items()
            if game.free
        }
        stages = Stages(vectors, sites_of(seen).unique().tolist(), covariate_kinds(seen[names]), games, infernets)
        if inputs := network_inputs(self.method):
            masses = stages.masses(seen, vectors)
            network = fit_mdn(inputs, known, held_out, vectors, masses, self.theory_time, mdn, self.seed)
            stages = replace(stages, mdn=network)
        elif self.method.endswith(TAIL):
            (game,) = stages.masses(seen, vectors).values()
            stages = replace(stages, tail_weight=fit_tail_weight(game, known))
        self.stages_ = stages
        return self

    def predict(self, listings: pd.DataFrame, embeddings: pd.DataFrame | None = None) -> DurationForecast:
        """One distribution for each row of `listings`."""
        checked = check_listings(listings, "listings", self._stages.covariates)
        distinct, row, vectors = self._distinct(checked, embeddings)
        so_far = checked["bids_so_far"].to_numpy(np.int64)
        return DurationForecast(self._stages.distribution(distinct, vectors), len(distinct), row, so_far)

    def score(self, auctions: pd.DataFrame, embeddings: pd.DataFrame | None = None) -> float:
        """The mean log-likelihood of `auctions`; higher is better. A running one is censored.

        It is −inf if a game rules one of them out, as it has no floor.
        """
        kinds = {name: kind for name, kind in self._stages.covariates.items() if name in auctions}
        checked = check_auctions(auctions, "auctions", kinds).query("duration > 0")
        if checked.empty:
            raise InputError("There are no auctions to score.")
        distinct, row, vectors = self._distinct(checked, embeddings)
        outcomes = checked["duration"].to_numpy(np.int64), checked["finished"].to_numpy(bool), np.ones(len(row))
        distribution = self._stages.distribution(distinct, vectors)
        return float(distribution.log_likelihood(History(distinct, row, *outcomes)).mean())

    def bidders(
        self, listings: pd.DataFrame, embeddings: pd.DataFrame | None = None, *, game: str | None = None
    ) -> pd.DataFrame:
        """InferNet's parameters, a row a listing. `game` chooses among several; by default it is the first fitted."""
        stages = self._stages
        name = game or next(iter(stages.infernets or stages.games), None)
        if name not in stages.games:
            raise InputError(f"{self.method} has no game {game or ''}; it has: {', '.join(stages.games) or 'none'}.")
        distinct, row, vectors = self._distinct(check_listings(listings, "listings", stages.covariates), embeddings)
        return stages.solve(name, distinct, vectors).bidders.to_table().iloc[row].set_axis(listings.index)

    def save(self, folder: str | Path) -> None:
        """Write the model to `folder`. An earlier one there is replaced only once this one is whole."""
        stages = self._stages
        # A folder given by a relative path would be lost from another working directory.
        encoder = Path(self.encoder).resolve() if Path(self.encoder).is_dir() else self.encoder
        parameters = {
            "seed": int(self.seed),
            "method": self.method,
            "encoder": str(encoder),
            "theory_time": bool(self.theory_time),
            "infernet": self.infernet and dict(self.infernet),
            "mdn": self.mdn and dict(self.mdn),
        }
        state = {
            "parameters": parameters,
            "products": stages.embeddings.index.tolist(),
            "embeddings": stages.embeddings.to_numpy(np.float32),
            "sites": stages.sites,
            "covariates": stages.covariates,
            "games": {name: game != GAMES.get(name) for name, game in stages.games.items()},
            "infernets": {name: network.to_state() for name, network in stages.infernets.items()},
            "mdn": stages.mdn and stages.mdn.to_state(),
            "tail_weight": stages.tail_weight,
        }
        storage.write(state, Path(folder).expanduser())

    @classmethod
    def load(cls, folder: str | Path, games: Mapping[str, Game] | None = None) -> Self:
        """A saved model holds no code, so one that was fitted with `games` of your own needs them again."""
        return cls.from_state(storage.read(Path(folder).expanduser()), games)

    @classmethod
    def from_state(cls, state: State, games: Mapping[str, Game] | None = None) -> Self:
        if lacking := [name for name, is_own in state["games"].items() if is_own and name not in (games or {})]:
            raise InputError(f"The model has a game of your own. Import it, and pass games={{{lacking[0]!r}: game}}.")
        used = {name: (games or {})[name] if is_own else GAMES[name] for name, is_own in state["games"].items()}
        model = cls(**state["parameters"], covariates=list(state["covariates"]), games=games)
        model.stages_ = Stages(
            pd.DataFrame(state["embeddings"], pd.Index(state["products"], name="product")),
            state["sites"],
            state["covariates"],
            used,
            {name: InferNet.from_state(network, used[name]) for name, network in state["infernets"].items()},
            state["mdn"] and FittedMdn.from_state(state["mdn"]),
            state["tail_weight"],
        )
        return model

    @property
    def _stages(self) -> Stages:
        if not hasattr(self, "stages_"):
            raise InputError("This Adapt has not been fitted. Call fit(history) first, or Adapt.load(folder).")
        return self.stages_

    def _distinct(
        self, checked: pd.DataFrame, given: pd.DataFrame | None
    ) -> tuple[pd.DataFrame, np.ndarray, pd.DataFrame]:
        """The distinct configurations, each row's position among them, and their products' vectors."""
        stages = self._stages
        # A row that names no site belongs to the history's only one.
        site = sites_of(checked).replace("", stages.sites[0]) if len(stages.sites) == 1 else sites_of(checked)
        if "" not in stages.sites and site.eq("").any():
            raise InputError(f"Each listing must name its `site`, as the model knows {', '.join(stages.sites[:10])}.")
        covariates = [name for name in stages.covariates if name in checked]
        distinct, rows = tabulate(checked[[*CONFIGURATION, *covariates]].assign(site=site), covariates)
        known = stages.embeddings
        vectors = known if known.empty or distinct.empty else self._embed(distinct["product"], known, given)
        return distinct, rows["configuration"].to_numpy(), vectors

    def _embed(self, products: pd.Series, *tables: pd.DataFrame | None) -> pd.DataFrame:
        known = [embeddings_from_table(table) for table in tables if table is not None]
        return embed(products, str(self.encoder), join_embeddings(known, str(self.encoder)) if known else None)


def covariate_kinds(covariates: pd.DataFrame) -> dict[str, Literal["number", "text"]]:
    return {str(name): "number" if column.dtype.kind == "f" else "text" for name, column in covariates.items()}


def _tally(checked: pd.DataFrame, covariates: list[str]) -> History:
    if "auction_id" in checked:
        repeated = checked.duplicated(checked.columns.intersection(["site", "auction_id"]), keep="last")
        checked = checked[~repeated | checked["auction_id"].isna() | checked["auction_id"].eq("")]
    configurations, auctions = tabulate(checked[checked["duration"] > 0], covariates)
    if len(configurations) < FEWEST_TO_FIT or not auctions["finished"].any():
        raise InputError(
            f"ADAPT needs auctions of at least {FEWEST_TO_FIT} products, prices or rules, and some that have ended. "
            "The Forecaster takes any history."
        )
    return replace(History.from_tables(configurations, auctions), by_auction=counts_auctions(configurations, auctions))
