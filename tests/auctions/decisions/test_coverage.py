import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapt_kedro.auctions.decisions.coverage import coverage

START, END = pd.Timestamp("2027-03-01"), pd.Timestamp("2027-03-08")
HOURLY = pd.Series(pd.date_range("2027-01-04", "2027-03-21 23:00", freq="h"))


@pytest.mark.parametrize(
    ("closings", "expected"),
    [
        (HOURLY, "scored"),
        (HOURLY[HOURLY < END], "scored"),
        (HOURLY[HOURLY < "2027-03-07 15:00"], "waiting"),
        (HOURLY[HOURLY < END].dt.floor("D"), "scored"),
        (HOURLY[HOURLY < "2027-03-07"].dt.floor("D"), "waiting"),
        (HOURLY[(HOURLY < END) & (HOURLY.dt.day_of_week < 5)], "scored"),
        (HOURLY[(HOURLY < "2027-03-04") & (HOURLY.dt.day_of_week < 5)], "waiting"),
        (HOURLY[~HOURLY.between(START, END)], "incomplete"),
        (HOURLY[~HOURLY.between("2027-03-03", "2027-03-05")], "incomplete"),
        (HOURLY[HOURLY > "2027-03-04"], "incomplete"),
        (pd.Series(pd.to_datetime(["2027-02-28", "2027-03-07"])), "scored"),
        (pd.Series(pd.to_datetime(["2027-03-07"])), "scored"),
        (pd.Series(pd.to_datetime(["2027-02-21", "2027-02-28"])), "waiting"),
        (pd.Series([pd.NaT]), "no dates"),
    ],
)
def test_a_period_is_scored_only_when_the_books_hold_all_of_it(closings, expected):
    assert coverage(closings, START, END) == expected


@given(seed=st.integers(0, 10_000), a_week=st.sampled_from([10, 40, 2000]))
def test_the_chance_pauses_of_a_site_are_no_missing_export(seed, a_week):
    days = np.random.default_rng(seed).uniform(-56, 14, 10 * a_week)
    assert coverage(pd.Series(START + pd.to_timedelta(days, "D")), START, END) == "scored"
