"""Digests of the parameters and input files that each of a pipeline's results depends on."""

import hashlib
from importlib.metadata import version
from pathlib import Path

from kedro.io import DataCatalog
from kedro.pipeline import Pipeline

from adapt_kedro.runs.datasets import PathDataset

# Where fits run does not change their results.
NEUTRAL_INPUTS = {"params:compute"}
# Parameters that name a file or a folder, whose contents can change under the same name.
PATH_PARAMETERS = {"params:auctions", "params:listings", "params:swoopo_dir", "params:games_dir", "params:encoder"}


def lineages(pipeline: Pipeline, catalog: DataCatalog) -> dict[str, str]:
    """A digest for each output of `pipeline`, which changes when anything upstream of it does."""
    known = {name: _describe_input(name, catalog) for name in pipeline.inputs()}
    release = version("adapt-kedro")
    for node in pipeline.nodes:
        ancestry = repr([release, node.name, *(known[name] for name in node.inputs)])
        known |= dict.fromkeys(node.outputs, hashlib.sha256(ancestry.encode()).hexdigest())
    return {name: known[name] for name in pipeline.all_outputs()}


def _describe_input(name: str, catalog: DataCatalog) -> str:
    if name in NEUTRAL_INPUTS:
        return ""
    dataset = catalog.get(name)
    if isinstance(dataset, PathDataset):
        return _describe_files(dataset.path)
    value = catalog.load(name)
    return repr(value) + (_describe_files(Path(str(value))) if name in PATH_PARAMETERS and value else "")


def _describe_files(path: Path) -> str:
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    return repr([(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file()])
