"""Numbers and lists as the analyst's pages write them."""

from collections.abc import Iterable, Sequence
from datetime import date

import pandas as pd

from adapt_kedro.auctions.records import RULE
from adapt_kedro.files import beside

MOST_NAMED, MOST_OWN_COLUMNS = 3, 3
MADE_UP = "This model rests on the synthetic market, which is made up: it says nothing about a real site."


def money(amount: float) -> str:
    """With no currency, since amounts are in the file's own. Cents are shown only where they matter."""
    return f"{amount:z,.0f}" if abs(amount) >= 100 else f"{amount:z,.2f}"


def money_range(low: float, high: float) -> str:
    form = "{:z,.0f}" if max(abs(low), abs(high)) >= 20 else "{:z,.2f}"
    return f"{form.format(low)} to {form.format(high)}"


def ranges(rows: pd.DataFrame, quantity: str) -> list[str]:
    return list(map(money_range, rows[f"{quantity}_p10"], rows[f"{quantity}_p90"]))


def chance(probability: float) -> str:
    """A forecast is never certain."""
    return "<1%" if probability < 0.005 else ">99%" if probability > 0.995 else f"{probability:.0%}"


def signed(amount: float) -> str:
    """A change in money, as in "+1,200"."""
    return "+" * (round(amount, 2) > 0) + money(amount)


def percent(share: float) -> str:
    """A change or a miss, as in "+6.2%"."""
    return f"{share:+z,.1%}"


def period(start: date | str, days: int) -> str:
    """As in "1 to 7 March 2027"."""
    first = pd.Timestamp(start)
    last = first + pd.Timedelta(days=days - 1)
    if first == last:
        return f"{last.day} {last:%B %Y}"
    differing = f" {first:%B %Y}" if first.year != last.year else f" {first:%B}" if first.month != last.month else ""
    return f"{first.day}{differing} to {last.day} {last:%B %Y}"


def counted(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"


def above_or_below(ratio: float, more: str = "above", less: str = "below") -> str:
    return f"{abs(ratio - 1):,.0%} {more if ratio >= 1 else less}"


def some_of(names: Iterable[str]) -> str:
    """As in "a, b, c and 4 more"."""
    names = list(dict.fromkeys(names))
    if len(names) > MOST_NAMED + 1:
        names[MOST_NAMED:] = [f"{len(names) - MOST_NAMED:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def unused_cost(headers: Sequence[str]) -> str:
    """Empty if no unused column looks like a cost."""
    if not headers:
        return ""
    return (
        f"Your file's {some_of(map(repr, headers))} may be the cost, and was not used. If it is, run again with "
        f'--column "cost={headers[0]}".'
    )


def names(listings: pd.DataFrame, answer: str) -> pd.Series:
    """Each product, with its price and site if there are several, and its number if that leaves two `answer`s."""
    product, price = listings["product"], listings["retail_price"]
    priced = product + " at " + price.map({each: money(each) for each in price.unique()})
    name = product.where(price.groupby(product).transform("nunique") == 1, priced)
    if "site" in listings and listings["site"].nunique() > 1:
        name += listings["site"].map(lambda site: f" on {site}" * bool(site))
    numbered = name + " (listing " + listings["listing"].astype(str) + ")"
    return name.where(listings[answer].groupby(name).transform("nunique") == 1, numbered)


def rules(rows: pd.DataFrame, covariates: Sequence[str] = ()) -> list[str]:
    """As in "0.60 / 0.02, timer 10". Empty where a row has no fee."""

    def write(fee: float, increment: float, fixed: float, *values: object) -> str:
        ending = f"fixed price {money(fixed)}" if fixed else _amount(increment) if increment else "100% off"
        further = [
            f", {name} {f'{value:g}' if isinstance(value, float) else value}"
            for name, value in zip(covariates, values, strict=True)
            if pd.notna(value)
        ]
        return "" if pd.isna(fee) else f"{_amount(fee)} / {ending}{''.join(further)}"

    covariates = headers_of(covariates, rows)
    return list(map(write, *(rows[name] for name in (*RULE, "fixed_price", *covariates))))


def headers_of(covariates: Sequence[str], results: pd.DataFrame) -> list[str]:
    """A covariate that shares its name with a column of the results has been renamed there."""
    return [f"{name} (yours)" if f"{name} (yours)" in results else name for name in covariates if name in results]


def yours(table: pd.DataFrame, own: pd.DataFrame) -> pd.DataFrame:
    """`table`, and then the first of the user's own columns, such as a SKU."""
    return beside(table, own.iloc[:, :MOST_OWN_COLUMNS].astype("string"))


def _amount(value: float) -> str:
    return f"{value:.2f}" if round(value, 2) == value else f"{value:g}"
