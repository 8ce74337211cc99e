"""A saved Forecaster: `model.json`, and one safetensors file that it names by checksum. Neither can run code."""

import hashlib
import io
import json
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import safetensors.numpy
from filelock import FileLock

from adapt_kedro.auctions.forecaster.basis import Basis
from adapt_kedro.auctions.forecaster.drift import Drift
from adapt_kedro.auctions.forecaster.features import Encoding
from adapt_kedro.auctions.forecaster.items import Items
from adapt_kedro.auctions.forecaster.kernels import Kernel
from adapt_kedro.auctions.forecaster.ledger import Ledger
from adapt_kedro.auctions.forecaster.posterior import Posterior
from adapt_kedro.auctions.forecaster.process import ExactProcess
from adapt_kedro.auctions.forecaster.regression import ExactRegression
from adapt_kedro.auctions.forecaster.settings import ForecasterSettings
from adapt_kedro.errors import InputError
from adapt_kedro.files.atomic import atomic_write

FORMAT_VERSION = 3
MANIFEST = "model.json"


class Saved(NamedTuple):
    description: dict[str, Any]
    arrays: dict[str, np.ndarray]
    format_version: int = FORMAT_VERSION


def write(saved: Saved, folder: Path) -> None:
    content = safetensors.numpy.save({name: np.ascontiguousarray(value) for name, value in saved.arrays.items()})
    checksum = _checksum(saved.description, content)
    manifest = {"format_version": saved.format_version, "sha256": checksum, "model": saved.description}
    arrays_file = _arrays_file(folder, checksum)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            # Replacing the manifest is the one step that switches from the earlier model to this one.
            for target, payload in (
                (arrays_file, content),
                (folder / MANIFEST, json.dumps(manifest, indent=1).encode()),
            ):
                with atomic_write(target) as file:
                    file.write(payload)
            for earlier in set(folder.glob("arrays-*.safetensors")) - {arrays_file}:
                earlier.unlink()
    except OSError as error:
        raise InputError(f"Could not save the model to {folder} ({error.strerror}).") from error


def read(folder: Path) -> Saved:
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
    return Saved(description, safetensors.numpy.load(content), manifest["format_version"])


def pack(posterior: Posterior, description: dict[str, Any]) -> Saved:
    """Tables go among the arrays as parquet bytes, so that one checksum covers everything."""
    arrays = {name: getattr(posterior, name) for name in ("precision", "weights", "responses")}
    arrays |= {"embeddings": posterior.embeddings.to_numpy(np.float32), "variances": posterior.kernel.variances}
    arrays |= _under("basis", posterior.basis._asdict())
    for prefix, tables in (("ledger", posterior.ledger.tables()), ("items", posterior.items._asdict())):
        arrays |= _under(prefix, {name: _as_bytes(table) for name, table in tables.items()})
    if isinstance(posterior.process, ExactProcess):
        for side, regression in enumerate(posterior.process.regressions):
            single = regression._replace(rotation=regression.rotation.astype(np.float32))
            arrays |= _under(f"regression/{side}", single._asdict())
    drifts = []
    for site, drift in enumerate(posterior.drifts):
        own = {name: value for name, value in drift._asdict().items() if isinstance(value, np.ndarray)}
        arrays |= _under(f"drift/{site}", own)
        drifts.append({name: value for name, value in drift._asdict().items() if name not in own})
    settings = posterior.kernel.settings.model_dump(mode="json")
    return Saved({**description, "settings": settings, "drifts": drifts}, arrays)


def unpack(saved: Saved) -> Posterior:
    arrays, (ledger, embeddings) = saved.arrays, history_of(saved)
    encoding = Encoding.of(ledger.configurations)
    drifts = enumerate(saved.description["drifts"])
    return Posterior(
        ledger,
        embeddings,
        encoding,
        replace(Kernel.prior(settings_of(saved), encoding.covariates), variances=arrays["variances"]),
        Basis(**_within("basis", arrays)),
        arrays["precision"],
        arrays["weights"],
        arrays["responses"],
        tuple(Drift(**scalars | _within(f"drift/{site}", arrays)) for site, scalars in drifts),
        Items(**_tables("items", arrays)),
        [ExactRegression(**parts) for side in (0, 1) if (parts := _within(f"regression/{side}", arrays))],
    )


def settings_of(saved: Saved) -> ForecasterSettings:
    """Format 1 has none. Format 2 lacks the newer ones, and wrote out a default that has since changed."""
    settings = saved.description["settings"] if saved.format_version > 1 else {}
    outdated = [("price_walk", 0.3)] if saved.format_version == 2 else []
    return ForecasterSettings(**{name: value for name, value in settings.items() if (name, value) not in outdated})


def history_of(saved: Saved) -> tuple[Ledger, pd.DataFrame]:
    """The auctions and the embeddings, from which a model of any format can be fitted again."""
    if saved.format_version == 1:
        return _history_of_format_1(saved)
    ledger = Ledger.from_tables(_tables("ledger", saved.arrays))
    products = pd.Index(ledger.configurations["product"].unique(), name="product")
    return ledger, pd.DataFrame(saved.arrays["embeddings"], products)


def _under(prefix: str, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {f"{prefix}/{name}": value for name, value in arrays.items()}


def _within(prefix: str, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {name.removeprefix(f"{prefix}/"): value for name, value in arrays.items() if name.startswith(f"{prefix}/")}


def _as_bytes(table: pd.DataFrame) -> np.ndarray:
    return np.frombuffer(table.to_parquet(index=False), np.uint8)


def _tables(prefix: str, arrays: dict[str, np.ndarray]) -> dict[str, pd.DataFrame]:
    return {name: pd.read_parquet(io.BytesIO(value.tobytes())) for name, value in _within(prefix, arrays).items()}


def _history_of_format_1(saved: Saved) -> tuple[Ledger, pd.DataFrame]:
    """Its last predictor holds the whole history as a tally."""
    if not saved.description["has_history"]:
        return Ledger.empty(()), pd.DataFrame()
    predictors = saved.description["predictors"]
    arrays = {name.removeprefix(f"{len(predictors) - 1}/"): value for name, value in saved.arrays.items()}
    products = pd.Index(predictors[-1]["products"], dtype=str, name="product")
    amounts = {name: arrays[name] for name in ("retail_price", "bid_fee", "bid_increment", "fixed_price")}
    tallied = pd.DataFrame({"product": products[arrays["product"]], **amounts}).iloc[arrays["row"]]
    tallied = tallied.assign(duration=arrays["duration"], finished=arrays["finished"])
    # An update may have discounted the old auctions, which then stay at the weight that it gave them.
    copies = np.ceil(arrays["count"].round(6)).astype(np.int64).clip(min=1)
    records = tallied.assign(count=arrays["count"] / copies).iloc[np.repeat(np.arange(len(copies)), copies)]
    records = records.drop(columns="count") if (records["count"] == 1).all() else records
    return Ledger.empty(()).extended(records, "the saved model"), pd.DataFrame(arrays["embeddings"], products)


def _checksum(description: dict[str, Any], content: bytes) -> str:
    return hashlib.sha256(json.dumps(description).encode() + content).hexdigest()


def _arrays_file(folder: Path, checksum: str) -> Path:
    return folder / f"arrays-{int(checksum[:12], 16):012x}.safetensors"
