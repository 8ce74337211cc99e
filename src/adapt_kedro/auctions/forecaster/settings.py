"""Everything that can be set in ADAPT+. One set of values serves every site, and it is saved with the model."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from adapt_kedro.learning.options import Options

Factor = Literal[
    "price_trend", "price_range", "price", "price_close", "price_exact", "fee", "pace", "rule",
    "meaning", "words", "product", "covariate",
]  # fmt: skip


class Term(Options):
    """A product of kernels, with the prior medians of its variance in the hazard's level and in its shape.

    With no factors it is constant. A term with the factor `covariate` is repeated for each covariate.
    """

    factors: tuple[Factor, ...]
    level: PositiveFloat
    shape: PositiveFloat


def _term(level: float, shape: float, *factors: Factor) -> Term:
    return Term(factors=factors, level=level, shape=shape)


TERMS = (
    _term(0.05, 0.1),
    _term(0.015, 0.015, "price_trend"),
    _term(0.015, 0.04, "price_range"),
    _term(0.007, 0.01, "price"),
    _term(0.003, 0.004, "fee"),
    _term(0.02, 0.04, "pace"),
    _term(0.007, 0.01, "rule"),
    _term(0.007, 0.02, "pace", "price_range"),
    _term(0.007, 0.01, "fee", "price_range"),
    _term(0.02, 0.015, "meaning"),
    _term(0.03, 0.02, "meaning", "price"),
    _term(0.03, 0.02, "meaning", "price_range"),
    _term(0.007, 0.005, "meaning", "fee"),
    _term(0.015, 0.01, "meaning", "pace"),
    _term(0.03, 0.01, "words", "price"),
    _term(0.015, 0.01, "words", "pace"),
    _term(0.025, 0.03, "product", "price_close"),
    _term(0.015, 0.01, "product", "price_close", "rule"),
    _term(0.003, 0.003, "product", "price_exact"),
    _term(0.01, 0.01, "covariate"),
    _term(0.005, 0.01, "covariate", "price_range"),
    _term(0.005, 0.005, "covariate", "meaning"),
    _term(0.005, 0.005, "covariate", "product", "price_close"),
)


class LengthScales(Options):
    """The distance over which each kernel in `kernels.py` falls to about 1/e."""

    price_trend: PositiveFloat = 4.0
    price_range: PositiveFloat = 1.5
    price: PositiveFloat = 1.0
    price_close: PositiveFloat = 0.1
    price_exact: PositiveFloat = 0.05
    fee: PositiveFloat = 0.1
    pace: PositiveFloat = 1.5
    rule: PositiveFloat = 0.25
    market: PositiveFloat = 1.0
    meaning: PositiveFloat = 0.5
    covariate: PositiveFloat = 0.3


class DriftSettings(Options):
    """The prior of a site's level over time. Each mapping is from a standard deviation to its prior weight."""

    walk: dict[PositiveFloat, PositiveFloat] = {0.01: 0.5, 0.03: 0.25, 0.1: 0.15, 0.3: 0.07, 1.0: 0.03}  # noqa: RUF012
    """How far the level wanders over the length of the history."""
    trend: dict[PositiveFloat, PositiveFloat] = {0.15: 0.08, 0.5: 0.12}  # noqa: RUF012
    """How far it rises or falls steadily in that time, instead."""
    noise: dict[PositiveFloat, PositiveFloat] = {0.005: 0.6, 0.03: 0.2, 0.06: 0.12, 0.15: 0.08}  # noqa: RUF012
    """How far one week departs from the level, and then returns."""
    noise_days: tuple[PositiveFloat, ...] = Field(default=(0.25, 2.5), min_length=1)
    """The times in which such a departure may fade, which are equally likely."""
    jump_size: PositiveFloat = 0.6
    """The standard deviation of a sudden, lasting change."""
    jump_chance: float = Field(default=0.04, gt=0, lt=1)
    """The prior probability of one more such change, anywhere in the history."""
    listing_surprise: float = Field(default=1.5, ge=0)
    """The standard deviation by which a period's only item may depart from the site's level."""
    item_jump_rate: PositiveFloat = 0.003
    """The chance that an item's own level jumps in a given week."""
    item_jump_size: PositiveFloat = 1.0
    """The standard deviation of the log of its hazard, among the spans between its jumps."""
    item_swing: dict[NonNegativeFloat, PositiveFloat] = {0.0: 0.5, 0.1: 0.25, 0.2: 0.15, 0.4: 0.1}  # noqa: RUF012
    """How far an item departs from its own level, and then returns."""
    item_swing_weeks: PositiveFloat = 4.0
    """The time in which that fades."""


class SupplySettings(Options):
    """The prior of β, the elasticity of an auction's bids to its item's supply."""

    elasticity: float = Field(default=-0.3, ge=-1, le=0)
    """Its mean. Where a history cannot show dilution, twice the supply is taken to cost each auction a fifth."""
    elasticity_spread: float = Field(default=0.2, ge=0)
    """The standard deviation of a site's. With this, `elasticity` and `item_spread` at 0, supply has no effect."""
    item_spread: float = Field(default=0.12, ge=0)
    """The standard deviation by which an item's departs from its site's, until the site's own is learned."""


class ForecasterSettings(Options):
    """The settings of a `Forecaster`. docs/adapt-plus.md has the equations that they belong to."""

    terms: tuple[Term, ...] = Field(default=TERMS, min_length=1)
    """The terms whose sum is the covariance between listings."""
    length_scales: LengthScales = LengthScales()
    variance_spread: PositiveFloat = 1.4
    """The prior standard deviation of the log of each term's variance."""
    learning_steps: int = Field(default=4, ge=0)
    """Scoring steps on each site's variances. With 0 they stay at their prior medians."""
    shared_across_sites: float = Field(default=0.5, ge=0, le=1)
    """The correlation of each term between two sites."""
    price_walk: float = Field(default=0.35, ge=0)
    """Beyond a site's prices, the level is a random walk with this standard deviation over one unit of log price."""
    new_kind: float = Field(default=0.4, ge=0)
    """The standard deviation of the log mean that all the products unlike any known one share."""
    shape_functions: int = Field(default=23, ge=0, le=27)
    """How many functions of time give the hazard its shape. With 0, hazards are proportional to theory's."""
    shape_length_scale: PositiveFloat = 2.0
    """Their length scale, in log time."""
    shape_roughness: float = Field(default=0.1, ge=0)
    """The weight of an exponential kernel of the same length beside the smooth one, for sharp steps in a hazard."""
    simulated_bidders: bool = True
    """Whether the prior mean is the simulated bidders' hazard, or else constant."""
    drift: DriftSettings | None = DriftSettings()
    """None treats every auction as equally recent."""
    supply: SupplySettings = SupplySettings()
    exact_listings: PositiveInt = 1750
    """The most configurations for which the process is exact."""
    inducing_points: PositiveInt = 768
    """How many configurations carry what is global in a larger history. The shape uses a third as many."""

    def changes(self) -> str:
        """As `repr`, without what is at its default."""
        changed = (f"{name}={getattr(self, name)!r}" for name in self.model_dump(exclude_defaults=True))
        return f"ForecasterSettings({', '.join(changed)})"
