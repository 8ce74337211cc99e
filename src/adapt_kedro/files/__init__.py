"""Users' tables in (CSV, TSV, Excel, parquet, DataFrames) and results out. Knows neither market."""

from adapt_kedro.files.cells import NamedTable
from adapt_kedro.files.columns import Column, Layout
from adapt_kedro.files.options import FileOptions
from adapt_kedro.files.own_columns import beside, own_columns
from adapt_kedro.files.table import Table, TableSource, read_frame, read_further, read_table
from adapt_kedro.files.writing import csv_bytes, write_csv, write_xlsx, xlsx_bytes

__all__ = [
    "Column",
    "FileOptions",
    "Layout",
    "NamedTable",
    "Table",
    "TableSource",
    "beside",
    "csv_bytes",
    "own_columns",
    "read_frame",
    "read_further",
    "read_table",
    "write_csv",
    "write_xlsx",
    "xlsx_bytes",
]
