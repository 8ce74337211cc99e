"""A saved Forecaster: `model.json`, and one safetensors file that it names by checksum. Neither can run code."""

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import safetensors.numpy
import torch
from filelock import FileLock

from adapt_kedro.auctions.forecaster.predictor import Kernel, Predictor
from adapt_kedro.auctions.forecaster.shape_network import ShapeNetwork
from adapt_kedro.auctions.forecaster.stack import Stack
from adapt_kedro.auctions.records import CONFIGURATION, History
from adapt_kedro.errors import InputError
from adapt_kedro.learning.training import seeded

FORMAT_VERSION = 1
MANIFEST = "model.json"
TALLY = ("row", "duration", "finished", "count")


class SavedModel(NamedTuple):
    stack: Stack
    seed: int
    encoder: str
    data: str


def save_model(model: SavedModel, folder: Path) -> None:
    members = model.stack.members
    arrays = {
        f"{i}/{name}": np.ascontiguousarray(value)
        for i, one in enumerate(members)
        for name, value in _arrays(one).items()
    }
    content = safetensors.numpy.save(arrays)
    description = {
        "seed": int(model.seed),
        # A folder given by a relative path would be lost from another working directory.
        "encoder": str(Path(model.encoder).resolve()) if Path(model.encoder).is_dir() else model.encoder,
        "data": model.data,
        "weights": model.stack.weights,
        "has_history": model.stack.latest is not None,
        "predictors": [_describe(member) for member in members],
    }
    checksum = _checksum(description, content)
    manifest = {"format_version": FORMAT_VERSION, "sha256": checksum, "model": description}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            # Renaming the manifest is the one step that switches from the earlier model to this one.
            for target, payload in (
                (_arrays_file(folder, checksum), content),
                (folder / MANIFEST, json.dumps(manifest, indent=1).encode()),
            ):
                (folder / ".pending").write_bytes(payload)
                (folder / ".pending").replace(target)
            for earlier in set(folder.glob("arrays-*.safetensors")) - {_arrays_file(folder, checksum)}:
                earlier.unlink()
    except OSError as error:
        raise InputError(f"Could not save the model to {folder} ({error.strerror}).") from error


def load_model(folder: Path) -> SavedModel:
    if not (folder / MANIFEST).is_file():
        raise InputError(
            f"There is no trained model in {folder}. Run the train pipeline first, with the same --env and data_dir."
        )
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"The model in {folder} has format version {manifest['format_version']}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade adapt-kedro, or train again."
            )
        description, content = manifest["model"], _arrays_file(folder, manifest["sha256"]).read_bytes()
        if _checksum(description, content) != manifest["sha256"]:
            raise ValueError("its checksum does not match")
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"The model in {folder} is damaged ({error}). Restore it from a copy, or train again."
        ) from error
    arrays = safetensors.numpy.load(content)
    members = [_restore(one, _under(f"{i}/", arrays)) for i, one in enumerate(description["predictors"])]
    latest = members.pop() if description["has_history"] else None
    stack = Stack(tuple(members), latest, tuple(description["weights"]))
    return SavedModel(stack, description["seed"], description["encoder"], description["data"])


def _checksum(description: dict[str, Any], content: bytes) -> str:
    return hashlib.sha256(json.dumps(description).encode() + content).hexdigest()


def _arrays_file(folder: Path, checksum: str) -> Path:
    return folder / f"arrays-{int(checksum[:12], 16):012x}.safetensors"


def _describe(predictor: Predictor) -> dict[str, Any]:
    kernel = predictor.kernel
    return {
        "variances": {"*".join(term): value for term, value in kernel.variances.items()},
        "typical_price": kernel.typical_price,
        "learned_from": kernel.learned_from,
        "products": predictor.embeddings.index.tolist(),
    }


def _arrays(predictor: Predictor) -> dict[str, np.ndarray]:
    configurations = predictor.history.configurations
    return {
        "embeddings": predictor.embeddings.to_numpy(np.float32),
        "product": predictor.embeddings.index.get_indexer(configurations["product"]),
        **{name: configurations[name].to_numpy(float) for name in CONFIGURATION[1:]},
        **{name: getattr(predictor.history, name) for name in TALLY},
        **{f"network/{name}": value.numpy() for name, value in predictor.network.state_dict().items()},
    }


def _restore(description: dict[str, Any], arrays: dict[str, np.ndarray]) -> Predictor:
    products = pd.Index(description["products"], dtype=str, name="product")
    columns = {"product": products[arrays["product"]], **{name: arrays[name] for name in CONFIGURATION[1:]}}
    history = History(pd.DataFrame(columns), *(arrays[name] for name in TALLY))
    variances = {tuple(term.split("*")): value for term, value in description["variances"].items()}
    with seeded(0):
        network = ShapeNetwork()
    network.load_state_dict({name: torch.tensor(value) for name, value in _under("network/", arrays).items()})
    kernel = Kernel(variances, description["typical_price"], description["learned_from"])
    return Predictor(history, pd.DataFrame(arrays["embeddings"], products), kernel, network)


def _under(prefix: str, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {name.removeprefix(prefix): value for name, value in arrays.items() if name.startswith(prefix)}
