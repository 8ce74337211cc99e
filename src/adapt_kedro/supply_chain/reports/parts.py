"""What the two pages share."""

import pandas as pd

RMS_LABEL = "RMS error (share of base price)"
PAIRED_TESTS = "Paired t-tests over the test games; a negative difference favours the first:"


def four_places(table: pd.DataFrame) -> pd.DataFrame:
    """Errors differ in the fourth decimal place, one more than a page shows by default."""
    return table.map(lambda value: f"{value:.4f}" if isinstance(value, float) and pd.notna(value) else value)


def p_value_text(p_value: float) -> str:
    return "" if pd.isna(p_value) else "< 0.001" if p_value < 0.001 else f"{p_value:.3f}"


def tests_table(tests: pd.DataFrame, by: dict[str, str]) -> pd.DataFrame:
    """Rows of `scoring.compare` for a page, after the columns in `by` under their new headings."""
    columns = {
        **{heading: tests[column] for column, heading in by.items()},
        "RMS of": tests["first"] + " − " + tests["second"],
        "difference": tests["mean"].map("{:+.4f}".format),
        "95% interval": [f"{low:+.4f} to {high:+.4f}" for low, high in zip(tests["low"], tests["high"], strict=True)],
        "p": tests["p_value"].map(p_value_text),
        "test games": tests["test_games"],
    }
    return pd.DataFrame(columns)
