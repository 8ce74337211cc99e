"""Ways into what earlier runs published, for a pipeline that cannot both load and save one dataset."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from kedro.io import AbstractDataset, DatasetError

from adapt_kedro.errors import InputError
from adapt_kedro.storage.addresses import Credentials, shown
from adapt_kedro.storage.models import KeptModels, ModelVersion
from adapt_kedro.storage.store import Store

if TYPE_CHECKING:
    from adapt_kedro.auctions.forecaster.model import Forecaster


class ResultsFolder(AbstractDataset):
    """Loads the `Store` at `path`. A run publishes together all that it saves under that path."""

    def __init__(self, path: str, credentials: Credentials = None, metadata: dict[str, Any] | None = None) -> None:
        self.store, self.metadata = Store(path.removesuffix("/."), credentials), metadata

    def load(self) -> Store:
        return self.store

    def save(self, data: Any) -> None:
        raise DatasetError("Save each result by its own name.")

    def _describe(self) -> dict[str, Any]:
        return {"path": shown(self.store.address)}


class Earlier(AbstractDataset):
    """Loads what `dataset` held when the run began, or None.

    With `only_when_resuming` it is None unless the run has --only-missing-outputs.
    """

    def __init__(self, dataset: str, only_when_resuming: bool = False, metadata: dict[str, Any] | None = None) -> None:
        self.dataset, self.only_when_resuming, self.metadata = dataset, only_when_resuming, metadata
        self.copy: AbstractDataset | None = None

    def begin(self, copy: AbstractDataset | None, store: Store, name: str) -> None:
        """The run gives its own `copy` of what `store` holds under `name`."""
        self.copy, self.store, self.name = copy, store, name

    def load(self) -> Any:
        return None if self.copy is None else self.copy.load()

    def save(self, data: Any) -> None:
        raise DatasetError(f"The earlier {self.dataset} is only read.")

    def _describe(self) -> dict[str, Any]:
        return {"dataset": self.dataset}


class PreviousModelDataset(Earlier):
    """Loads a `PreviousModel`, so that a missing or damaged model stops only a run that has a use for it."""

    def load(self) -> "PreviousModel":
        return PreviousModel(self.copy, KeptModels(self.store, self.name))


@dataclass(frozen=True)
class PreviousModel:
    copy: AbstractDataset | None
    kept: KeptModels

    def exists(self) -> bool:
        return self.copy is not None

    def versions(self) -> list[ModelVersion]:
        return self.kept.versions()

    def load(self) -> "Forecaster":
        """Raises InputError if there is none, or it is damaged."""
        if self.copy is None:
            raise InputError(f"There is no trained model in {self.kept.store.shown(self.kept.name)}. Train one first.")
        try:
            return self.copy.load()
        except DatasetError as error:
            raise error.__cause__ or error from None
