"""The catalog's types for which kedro-datasets has none."""

from adapt_kedro.datasets.earlier import Earlier, PreviousModel, PreviousModelDataset, ResultsFolder
from adapt_kedro.datasets.inputs import InputFolder, InputTable
from adapt_kedro.datasets.outputs import (
    ArraysDataset,
    CsvDataset,
    ExcelDataset,
    FigureDataset,
    ForecasterDataset,
    PriceForecasterDataset,
)

__all__ = [
    "ArraysDataset",
    "CsvDataset",
    "Earlier",
    "ExcelDataset",
    "FigureDataset",
    "ForecasterDataset",
    "InputFolder",
    "InputTable",
    "PreviousModel",
    "PreviousModelDataset",
    "PriceForecasterDataset",
    "ResultsFolder",
]
