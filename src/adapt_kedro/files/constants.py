"""Columns that a table lacks, given as one value for all its rows."""

from contextlib import suppress

import numpy as np
import pandas as pd

from adapt_kedro.files.cells import TEXT, as_text
from adapt_kedro.files.columns import Column


def constant_cells(column: Column, value: object, rows: int) -> pd.Series:
    text = as_text(value)
    if column.kind in ("number", "whole", "number or text", "number or flag"):
        # A number from the command line has a decimal point, whatever the file has.
        with suppress(ValueError):
            return pd.Series(np.full(rows, float(text)))
    return pd.Series(text, index=range(rows), dtype=TEXT)
