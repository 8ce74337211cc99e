"""The catalog's results: kedro-datasets' formats, at any fsspec address, changed only by a run that succeeds."""

import base64
import hashlib
import io
import json
from abc import abstractmethod
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path, PurePosixPath
from types import ModuleType
from typing import TYPE_CHECKING, Any, NewType

import kedro_datasets
import pandas as pd
from kedro.io import AbstractDataset
from kedro_datasets.json import JSONDataset
from kedro_datasets.text import TextDataset

from adapt_kedro.errors import InputError
from adapt_kedro.runs.addresses import reaching, shown
from adapt_kedro.runs.commit import Changes
from adapt_kedro.runs.store import Store

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from adapt_kedro.supply_chain.forecaster.model import PriceForecaster

# kedro-viz knows a preview's kind by the name of its type.
TablePreview = NewType("TablePreview", dict)
ImagePreview = NewType("ImagePreview", str)
JSONPreview = NewType("JSONPreview", str)
# Width over height. kedro-viz stretches a figure to a side panel of this shape, and crops a wider one when it is
# expanded, so a preview gets margins.
PREVIEW_SHAPE = 1.5


class ResultDataset(AbstractDataset):
    """A file or a folder of results. While a run lasts it is saved at `pending`, from where the run commits it.

    `results` is the `path` and the `credentials` of the folder whose files change together. The configuration loader
    fills it in.
    """

    advice = "Run the whole pipeline that makes it."
    # Whether a run ends by telling the user to open it.
    is_for_people = False

    def __init__(
        self, filepath: str, results: dict[str, Any] | None = None, metadata: dict[str, Any] | None = None
    ) -> None:
        root = (results or {}).get("path", "").removesuffix("/.")
        if not root or not filepath.startswith(f"{root}/"):
            root = filepath.rpartition("/")[0] or "."
            filepath = f"{root}/{filepath.rpartition('/')[2]}"
        self.store = Store(root, (results or {}).get("credentials"))
        self.name = PurePosixPath(filepath[len(root) + 1 :]).as_posix()
        # The pipeline's, which a run locks.
        self.folder = self.name.partition("/")[0] if "/" in self.name else ""
        self.metadata = metadata
        self.pending: Path | None = None
        # Whether what is stored came from other code, parameters or inputs than the run's, or is damaged.
        self.is_stale = False

    @abstractmethod
    def _read(self, path: Path) -> Any: ...

    @abstractmethod
    def _write(self, data: Any, path: Path) -> None: ...

    @property
    def is_pending(self) -> bool:
        return self.pending is not None and self.pending.exists()

    def load(self) -> Any:
        return self._with_file(self._read)

    def save(self, data: Any) -> None:
        if self.pending is not None:
            self._write(data, self.pending)
            return
        with self.store.writing(self.folder) as folder:
            self._write(data, file := folder / PurePosixPath(self.name).name)
            self.store.commit(lambda: self.changes(file))

    def changes(self, file: Path) -> Changes:
        """What a commit must do to store `file` as this dataset."""
        return {self.name: file}

    def checksum(self) -> str | None:
        """Of what is stored, if anything is."""
        with self.store.reading(), self.store.on_disk(self.name) as path:
            return checksum(path)

    def _with_file(self, read: Any) -> Any:
        if self.is_pending:
            return read(self.pending)
        with self.store.reading(), self.store.on_disk(self.name) as path:
            if not path.exists():
                raise InputError(f"{self.store.shown(self.name)} does not exist yet. {self.advice}")
            if self.is_stale:
                raise InputError(
                    f"{self.store.shown(self.name)} came from other parameters, inputs or code than this run's, or "
                    "has been changed since. Run the whole pipeline, or repeat the earlier --params."
                )
            return read(path)

    def _exists(self) -> bool:
        with self.store.reading(), reaching(self.store.address):
            return not self.is_stale and bool(self.store.files(self.name))

    def _describe(self) -> dict[str, Any]:
        return {"filepath": shown(f"{self.store.address}/{self.name}")}


class TableDataset(ResultDataset):
    """A parquet table, without its index."""

    def _write(self, data: pd.DataFrame, path: Path) -> None:
        _pandas("Parquet", path, save_args={"index": False}).save(data)

    def _read(self, path: Path) -> pd.DataFrame:
        return _pandas("Parquet", path).load()

    def preview(self, nrows: int = 10) -> TablePreview:
        import pyarrow.parquet as pq

        def head(path: Path) -> pd.DataFrame:
            with pq.ParquetFile(path) as file:
                return next(file.iter_batches(nrows), file.schema_arrow.empty_table()).to_pandas()

        return _as_preview(self._with_file(head))


class CsvDataset(ResultDataset):
    """A table for a spreadsheet, in which text is never taken for a formula."""

    is_for_people = True

    def _write(self, data: pd.DataFrame, path: Path) -> None:
        from adapt_kedro.files.writing import write_csv

        write_csv(data, path)

    def _read(self, path: Path) -> pd.DataFrame:
        return _pandas("CSV", path).load()

    def preview(self, nrows: int = 10) -> TablePreview:
        return _as_preview(self.load().head(nrows))


class ExcelDataset(CsvDataset):
    """The same as a workbook. It loads the first sheet."""

    def _write(self, data: pd.DataFrame, path: Path) -> None:
        from adapt_kedro.files.writing import write_xlsx

        write_xlsx(data, path)

    def _read(self, path: Path) -> pd.DataFrame:
        return _pandas("Excel", path, load_args={"engine": "calamine"}).load()


class JsonDataset(ResultDataset):
    """Plain values for another program. JSON has no NaN, so saving one is an error."""

    def _write(self, data: Any, path: Path) -> None:
        JSONDataset(filepath=str(path), save_args={"allow_nan": False}).save(data)

    def _read(self, path: Path) -> Any:
        return JSONDataset(filepath=str(path)).load()

    def preview(self) -> JSONPreview:
        return JSONPreview(json.dumps(self.load()))


class PageDataset(ResultDataset):
    """An HTML page, as text."""

    is_for_people = True

    def _write(self, data: str, path: Path) -> None:
        self._text(path).save(data)

    def _read(self, path: Path) -> str:
        return self._text(path).load()

    def _text(self, path: Path) -> TextDataset:
        utf8 = {"encoding": "utf-8"}
        return TextDataset(filepath=str(path), fs_args={"open_args_load": utf8, "open_args_save": utf8})


class FigureDataset(ResultDataset):
    """A matplotlib figure, stored and loaded as PNG bytes.

    kedro-datasets' MatplotlibDataset cannot load, and closes every figure of the notebook that runs it.
    """

    def _write(self, data: "Figure", path: Path) -> None:
        from adapt_kedro.pages.figures import png

        path.write_bytes(png(data))

    def _read(self, path: Path) -> bytes:
        return path.read_bytes()

    def preview(self) -> ImagePreview:
        from PIL import Image, ImageOps

        figure, padded = Image.open(io.BytesIO(self.load())).convert("RGB"), io.BytesIO()
        width = max(figure.width, round(figure.height * PREVIEW_SHAPE))
        ImageOps.pad(figure, (width, round(width / PREVIEW_SHAPE)), color="white").save(padded, "png", compress_level=3)
        return ImagePreview(base64.b64encode(padded.getvalue()).decode())


class PriceForecasterDataset(ResultDataset):
    """A saved PriceForecaster's one file."""

    def _write(self, data: "PriceForecaster", path: Path) -> None:
        path.write_bytes(data.to_bytes())

    def _read(self, path: Path) -> "PriceForecaster":
        from adapt_kedro.supply_chain.forecaster.model import PriceForecaster

        return PriceForecaster.from_bytes(path.read_bytes(), self.store.shown(self.name))


class ArraysDataset(ResultDataset):
    """A dictionary of numpy arrays, such as a network's weights, as safetensors."""

    def _write(self, data: dict[str, Any], path: Path) -> None:
        import safetensors.numpy

        safetensors.numpy.save_file(data, path)

    def _read(self, path: Path) -> dict[str, Any]:
        import safetensors.numpy

        return safetensors.numpy.load(path.read_bytes())


class Earlier(AbstractDataset):
    """What an earlier run stored as `dataset`, or None."""

    def __init__(self, dataset: str, only_when_resuming: bool = False, metadata: Any = None) -> None:
        self.dataset, self.only_when_resuming, self.metadata = dataset, only_when_resuming, metadata
        self.value: Any = None

    def load(self) -> Any:
        return self.value

    def save(self, data: Any) -> None:
        raise NotImplementedError

    def _describe(self) -> dict[str, Any]:
        return {"dataset": self.dataset}


def checksum(path: Path) -> str | None:
    """Of a file, or of the files in a folder that are not hidden. None if there are none."""
    files = sorted(file for file in (path.glob("[!.]*") if path.is_dir() else [path]) if file.is_file())
    digests = []
    for file in files:
        with file.open("rb") as content:
            digests.append(hashlib.file_digest(content, "sha256").hexdigest())
    return hashlib.sha256("".join(digests).encode()).hexdigest() if files else None


def _pandas(kind: str, path: Path, **options: Any) -> AbstractDataset:
    return getattr(_pandas_module(f"{kind.lower()}_dataset"), f"{kind}Dataset")(filepath=str(path), **options)


@cache
def _pandas_module(name: str) -> ModuleType:
    """One module of `kedro_datasets.pandas`, without its package, which imports every database client there is."""
    spec: Any = PathFinder.find_spec(name, [str(Path(kedro_datasets.__file__).with_name("pandas"))])
    spec.loader.exec_module(module := module_from_spec(spec))
    return module


def _as_preview(head: pd.DataFrame) -> TablePreview:
    # As text, because JSON has no NaN, infinity or date.
    rounded = head.round(dict.fromkeys(head.select_dtypes("floating"), 4))
    return TablePreview(rounded.astype(object).map(str).to_dict(orient="split"))
