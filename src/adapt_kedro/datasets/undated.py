"""For tables in which a date is often missing, which kedro-viz cannot show in a stock dataset's preview."""

import pandas as pd
from kedro_datasets.pandas import ParquetDataset

from adapt_kedro.datasets.outputs import TablePreview


class PartlyDatedDataset(ParquetDataset):
    def preview(self, nrows: int = 5) -> TablePreview:
        preview = super().preview(nrows)
        rows = [[None if cell is pd.NaT else cell for cell in row] for row in preview["data"]]
        return TablePreview({**preview, "data": rows})
