"""Catalog datasets that change on disk only when a whole run has succeeded."""

from __future__ import annotations

import base64
import shutil
from abc import abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from kedro.io import AbstractDataset, DatasetError
from kedro_datasets._typing import ImagePreview, TablePreview

from adapt_kedro.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from adapt_kedro.auctions.forecaster.model import Forecaster

LINEAGE_KEY = b"adapt_kedro.runs.lineage"


class PathDataset(AbstractDataset):
    """Anything stored at one local path."""

    def __init__(self, filepath: str, metadata: dict[str, Any] | None = None) -> None:
        self.path = Path(filepath)
        self.metadata = metadata

    def _describe(self) -> dict[str, Any]:
        return {"filepath": str(self.path)}

    def _exists(self) -> bool:
        return self.path.exists()


class StagedFile(PathDataset):
    """A file that a run writes under a pending name, and that `commit` renames into place."""

    # A digest of the parameters and inputs behind this file; set only while a run lasts.
    lineage: str | None = None
    advice = "Run the whole pipeline that makes it."

    @abstractmethod
    def _read(self, path: Path) -> Any: ...

    @abstractmethod
    def _write(self, data: Any, path: Path) -> None: ...

    @property
    def _pending(self) -> Path:
        return self.path.with_name(f".pending.{self.path.name}")

    def load(self) -> Any:
        if self.lineage and self._pending.exists():
            return self._read(self._pending)
        if not self.path.exists():
            raise InputError(f"{self.path} does not exist yet. {self.advice}")
        return self._read(self.path)

    def save(self, data: Any) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._write(data, self._pending)
        if not self.lineage:
            self.commit()

    def commit(self) -> bool:
        """Put the pending file in place, and say whether there was one."""
        if not self._pending.exists():
            return False
        self._replace()
        return True

    def _replace(self) -> None:
        self._pending.replace(self.path)

    def discard(self) -> None:
        self._pending.unlink(missing_ok=True)


class TableDataset(StagedFile):
    """A parquet table that records its lineage, so that a partial run cannot build on another run's rows."""

    def _write(self, data: pd.DataFrame, path: Path) -> None:
        table = pa.Table.from_pandas(data, preserve_index=False)
        metadata = {**table.schema.metadata, LINEAGE_KEY: (self.lineage or "").encode()}
        pq.write_table(table.replace_schema_metadata(metadata), path)

    def _read(self, path: Path) -> pd.DataFrame:
        if self._is_stale(path):
            raise InputError(
                f"{self.path} came from other parameters or inputs than this run's. "
                "Run the whole pipeline, or repeat the earlier --params."
            )
        return pd.read_parquet(path)

    def _exists(self) -> bool:
        return self.path.exists() and not self._is_stale(self.path)

    def _is_stale(self, path: Path) -> bool:
        return self.lineage is not None and pq.read_schema(path).metadata.get(LINEAGE_KEY) != self.lineage.encode()

    def preview(self, nrows: int = 10) -> TablePreview:
        batch = next(pq.ParquetFile(self.path).iter_batches(nrows), None)
        head = pd.read_parquet(self.path) if batch is None else batch.to_pandas()
        # JSON has no NaN or infinity.
        return TablePreview(
            head.round(dict.fromkeys(head.select_dtypes("number"), 4)).astype(object).map(str).to_dict(orient="split")
        )


class CsvDataset(StagedFile):
    """A table for a spreadsheet, in which text is never taken for a formula."""

    def _write(self, data: pd.DataFrame, path: Path) -> None:
        from adapt_kedro.files import write_csv

        write_csv(data, path)

    def _read(self, path: Path) -> pd.DataFrame:
        return pd.read_csv(path)


class PageDataset(StagedFile):
    """An HTML page, as text."""

    def _write(self, data: str, path: Path) -> None:
        path.write_text(data, encoding="utf-8")

    def _read(self, path: Path) -> str:
        return path.read_text(encoding="utf-8")


class FigureDataset(StagedFile):
    """A matplotlib figure, stored and loaded as PNG bytes."""

    def _write(self, data: Figure, path: Path) -> None:
        data.savefig(path, format="png", dpi=130)

    def _read(self, path: Path) -> bytes:
        return path.read_bytes()

    def preview(self) -> ImagePreview:
        return ImagePreview(base64.b64encode(self.load()).decode())


class ForecasterDataset(StagedFile):
    """A saved Forecaster's folder."""

    advice = "There is no trained model: run --pipelines=train first, with the same --env and data_dir."

    def _write(self, data: Forecaster, path: Path) -> None:
        data.save(path)

    def _read(self, path: Path) -> Forecaster:
        from adapt_kedro.auctions.forecaster.model import Forecaster

        return Forecaster.load(path)

    def _replace(self) -> None:
        # A folder cannot be renamed over another, whereas saving switches models in one step.
        self._read(self._pending).save(self.path)
        self.discard()

    def discard(self) -> None:
        shutil.rmtree(self._pending, ignore_errors=True)


class LocationDataset(PathDataset):
    """A path, for a node that decides whether to read it."""

    def load(self) -> Path:
        return self.path

    def save(self, data: Path) -> None:
        raise DatasetError(f"{self.path} is only read.")
