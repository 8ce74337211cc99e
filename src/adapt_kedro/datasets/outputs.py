"""Models without pickle, figures that load, and spreadsheets in which text is never a formula."""

import base64
import io
import tempfile
from abc import abstractmethod
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, NewType

import pandas as pd
from kedro.io import AbstractVersionedDataset, Version

from adapt_kedro.storage.addresses import Credentials, connect, shown
from adapt_kedro.storage.models import open_model
from adapt_kedro.storage.store import Store

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from adapt_kedro.auctions.forecaster.model import Forecaster
    from adapt_kedro.supply_chain.forecaster.model import PriceForecaster

# kedro-viz knows a preview's kind by the name of its type.
TablePreview = NewType("TablePreview", dict)
ImagePreview = NewType("ImagePreview", str)
# Width over height. kedro-viz stretches a figure to a side panel of this shape, and crops a wider one when it is
# expanded, so a preview gets margins.
PREVIEW_SHAPE = 1.5


class PathDataset(AbstractVersionedDataset):
    """A format that is read from and written to a local path, at any fsspec address and with Kedro's versioning."""

    def __init__(
        self,
        filepath: str,
        load_args: dict[str, Any] | None = None,
        save_args: dict[str, Any] | None = None,
        version: Version | None = None,
        credentials: Credentials = None,
        metadata: dict[str, Any] | None = None,
    ) -> None:
        parent, _, self.name = filepath.rpartition("/")
        self.store, self.metadata = Store(parent or ".", credentials), metadata
        self.load_args, self.save_args = load_args or {}, save_args or {}
        fs, path = connect(filepath, credentials)
        super().__init__(PurePosixPath(path), version, fs.exists, fs.glob)

    @abstractmethod
    def read(self, path: Path) -> Any: ...

    @abstractmethod
    def write(self, data: Any, path: Path) -> None: ...

    def load(self) -> Any:
        with self.store.on_disk(self._name_of(self.resolve_load_version())) as path:
            return self.read(path)

    def save(self, data: Any) -> None:
        target = self.store.path(self._name_of(self.resolve_save_version()))
        if self.store.is_local:
            Path(target).parent.mkdir(parents=True, exist_ok=True)
            self.write(data, Path(target))
            return
        with tempfile.TemporaryDirectory() as folder:
            self.write(data, path := Path(folder, self.name))
            for file in sorted(path.glob("[!.]*")) if path.is_dir() else [path]:
                self.store.fs.put_file(str(file), target if file == path else f"{target}/{file.name}")

    def _name_of(self, version: str | None) -> str:
        return self.name if version is None else f"{self.name}/{version}/{self.name}"

    def _exists(self) -> bool:
        return bool(self.store.files(self._name_of(self.resolve_load_version())))

    def _describe(self) -> dict[str, Any]:
        return {"filepath": shown(f"{self.store.address}/{self.name}")}


class CsvDataset(PathDataset):
    """`load_args` and `save_args` are those of pandas' `read_csv` and `to_csv`."""

    def write(self, data: pd.DataFrame, path: Path) -> None:
        from adapt_kedro.files.writing import write_csv

        write_csv(data, path, **self.save_args)

    def read(self, path: Path) -> pd.DataFrame:
        return pd.read_csv(path, **self.load_args)

    def preview(self, nrows: int = 10) -> TablePreview:
        # As text, because JSON has no NaN, infinity or date.
        return TablePreview(self.load().head(nrows).astype(object).map(str).to_dict(orient="split"))


class ExcelDataset(CsvDataset):
    """`load_args` are those of pandas' `read_excel`, and `save_args` may give a `sheet_name`."""

    def write(self, data: Any, path: Path) -> None:
        from adapt_kedro.files.writing import write_xlsx

        write_xlsx({self.save_args["sheet_name"]: data} if "sheet_name" in self.save_args else data, path)

    def read(self, path: Path) -> pd.DataFrame:
        return pd.read_excel(path, **{"engine": "calamine", **self.load_args})


class FigureDataset(PathDataset):
    """A matplotlib figure, which loads as PNG bytes. `save_args` are those of `savefig`.

    kedro-datasets' MatplotlibDataset cannot load, and closes every figure of the notebook that runs it.
    """

    def write(self, data: "Figure", path: Path) -> None:
        from adapt_kedro.pages.figures import png

        path.write_bytes(png(data, **self.save_args))

    def read(self, path: Path) -> bytes:
        return path.read_bytes()

    def preview(self) -> ImagePreview:
        from PIL import Image, ImageOps

        figure, padded = Image.open(io.BytesIO(self.load())).convert("RGB"), io.BytesIO()
        width = max(figure.width, round(figure.height * PREVIEW_SHAPE))
        ImageOps.pad(figure, (width, round(width / PREVIEW_SHAPE)), color="white").save(padded, "png", compress_level=3)
        return ImagePreview(base64.b64encode(padded.getvalue()).decode())


class ArraysDataset(PathDataset):
    """A dictionary of numpy arrays, such as a network's weights, as safetensors."""

    def write(self, data: dict[str, Any], path: Path) -> None:
        import safetensors.numpy

        path.write_bytes(safetensors.numpy.save(data, **self.save_args))

    def read(self, path: Path) -> dict[str, Any]:
        import safetensors.numpy

        return safetensors.numpy.load(path.read_bytes())


class ForecasterDataset(PathDataset):
    """A saved Forecaster's folder. A run that publishes one also keeps it as a numbered version."""

    def write(self, data: "Forecaster", path: Path) -> None:
        data.save(path)

    def read(self, path: Path) -> "Forecaster":
        return open_model(path)


class PriceForecasterDataset(PathDataset):
    """A saved PriceForecaster's one file."""

    def write(self, data: "PriceForecaster", path: Path) -> None:
        path.write_bytes(data.to_bytes())

    def read(self, path: Path) -> "PriceForecaster":
        from adapt_kedro.supply_chain.forecaster.model import PriceForecaster

        return PriceForecaster.from_bytes(path.read_bytes(), shown(str(path)))
