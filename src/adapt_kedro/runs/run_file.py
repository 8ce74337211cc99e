"""`run.yml`: a --config that repeats a run, and what else tells it from another."""

import platform
import subprocess
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml
from kedro.framework.project import pipelines

from adapt_kedro.runs.lineage import Record
from adapt_kedro.runs.origins import shareable
from adapt_kedro.runs.parameters import literal, nested
from adapt_kedro.runs.run import Run
from adapt_kedro.storage.addresses import is_local, local_path

RUN_FILE = "run.yml"
PACKAGES = ("adapt-kedro", "kedro", "kedro-datasets", "numpy", "pandas", "scikit-learn", "scipy", "torch")


def run_files(run: Run, records: dict[str, Record]) -> dict[str, str]:
    """One for the folder of each of the run's pipelines. `records` are those of all that is then stored."""
    names = sorted(run.run_params["pipeline_names"] or ["__default__"])
    outputs = sorted(result.name for result in run.outputs_of(sorted(run.whole.all_outputs())))
    stored = {name: records[name] for name in outputs if name in records}
    env = {} if run.run_params["env"] in (None, "", "local") else {"env": run.run_params["env"]}
    inputs = {name: value for record in stored.values() for name, value in record.origin.inputs.items() if value}
    read = {name: value for record in stored.values() for name, value in record.origin.results.items()}
    content = {
        "run": {"pipelines": names, **env, "params": literal(nested(_parameters(run, stored)))},
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "commit": _commit(),
        "versions": {"python": platform.python_version(), **{name: version(name) for name in PACKAGES}},
        "inputs": inputs | {name: value for name, value in read.items() if name not in stored},
        "results": {name: record.checksum for name, record in stored.items()},
        "code": {
            node.name: stored[result.name].origin.code[:12]
            for node in run.whole.nodes
            for result in run.outputs_of(node.outputs)
            if result.name in stored
        },
    }
    text = yaml.safe_dump(content, sort_keys=False, allow_unicode=True)
    return {f"{name}/{RUN_FILE}": text for name in names if name in pipelines and name != "__default__"}


def _parameters(run: Run, stored: dict[str, Record]) -> dict[str, Any]:
    """Those that made the stored results, which after a run of some nodes need not all be this run's."""
    given, values = shareable(run.parameters), dict[str, Any]()
    for record in sorted(stored.values(), key=lambda record: record.time):
        values |= record.origin.choices | record.origin.parameters
    for name in {name for record in stored.values() for name in record.origin.inputs} & given.keys():
        # So that the file is found from any folder.
        is_path = isinstance(given[name], str) and is_local(given[name]) and local_path(given[name]).exists()
        values[name] = str(local_path(given[name]).absolute()) if is_path else given[name]
    return {"data_dir": given["data_dir"], **dict(sorted(values.items()))}


def _commit() -> str | None:
    """Of the checkout that the package runs from, marked if it has been edited."""
    top = Path(__file__).parents[3]
    if (top / ".git").exists():
        with suppress(OSError, subprocess.CalledProcessError):
            describe = ["git", "describe", "--always", "--abbrev=40", "--dirty=+edits", "--exclude=*"]
            return subprocess.run(describe, cwd=top, capture_output=True, text=True, check=True).stdout.strip()
    return None
