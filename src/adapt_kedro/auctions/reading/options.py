"""The settings that say how to read a history and listings."""

from datetime import date
from typing import Any, Literal, Self

from pydantic import ValidationError, field_validator

from adapt_kedro.auctions.reading.layouts import NAMES
from adapt_kedro.auctions.reading.money import Unit
from adapt_kedro.auctions.reading.statuses import State
from adapt_kedro.errors import InputError
from adapt_kedro.files import FileOptions


class AuctionFileOptions(FileOptions):
    """How to read one file of auctions. A unit applies to amounts whose cell and header name none."""

    fee_unit: Unit | None = None
    increment_unit: Unit | None = None
    price_unit: Unit | None = None
    """The unit of the retail, fixed and final prices and the cost. None means dollars."""
    constants: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies it)
    """The value, in every row, of each column that the file lacks."""
    statuses: dict[str, State] = {}  # noqa: RUF012
    """What each of the site's own words in the `status` column means."""

    @field_validator("constants")
    @classmethod
    def _take_single_values(cls, constants: dict[str, Any]) -> dict[str, Any]:
        for name, value in constants.items():
            if name == "auction_id":
                raise ValueError("auction_id cannot be a constant: it tells auctions apart")
            if not (isinstance(value, str | date) or hasattr(value, "__float__")) or not str(value).strip():
                raise ValueError(f"{name} must be one number, word or date, not {value!r}")
        return constants


class Reading(AuctionFileOptions):
    """The parameter block `reading`."""

    covariates: tuple[str, ...] = ()
    """Further columns to read, for a model that uses them."""
    order: Literal["oldest_first", "newest_first"] | None = None
    """Declares that a history's rows are in order of time."""
    set_aside: bool = False
    """Whether a history's impossible rows are left out and listed, instead of stopping the run."""
    listings: AuctionFileOptions = AuctionFileOptions()
    """The options in which the listings' file differs from the history's."""

    @field_validator("covariates", mode="before")
    @classmethod
    def _take_one_name_as_a_list(cls, covariates: object) -> object:
        return [covariates] if isinstance(covariates, str) else () if covariates is None else covariates

    def with_options(self, options: dict[str, Any]) -> Self:
        """A copy in which `options`, the keywords of a call, replace its own."""
        try:
            return type(self)(**dict(self) | options)
        except ValidationError as error:
            faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}." for fault in error.errors()]
            raise InputError("\n".join([*faults, f"The options are {', '.join(Reading.model_fields)}."])) from None

    def over(self, usual: Self) -> Self:
        """`usual` where this one is silent."""
        own = {name: getattr(self, name) for name in self.model_dump(exclude_defaults=True)}
        joined = {name: getattr(usual, name) | getattr(self, name) for name in ("columns", "constants", "statuses")}
        return usual.with_options(own | joined)

    def check_names(self) -> None:
        """Not a validator, because a saved model may add its covariates after the parameters are read."""
        known = [*NAMES, *self.covariates]
        for names, advice in (
            (self.columns | self.listings.columns, "In reading.columns, write our name, then the file's header."),
            (self.constants | self.listings.constants, "A constant gives one of these, or a covariate."),
        ):
            if unknown := [name for name in names if name not in known]:
                raise InputError(f"{unknown[0]!r} is not one of {', '.join(known)}. {advice}")
