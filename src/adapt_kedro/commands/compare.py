"""The verb that puts two runs side by side."""

import json
from dataclasses import dataclass
from typing import Any, Self

import click
import pandas as pd
import yaml
from kedro.io import DataCatalog

from adapt_kedro.errors import InputError
from adapt_kedro.runs.catalog import open_catalog, open_store
from adapt_kedro.runs.parameters import flat
from adapt_kedro.runs.run_file import RUN_FILE
from adapt_kedro.storage.store import Store

PAIRED_TABLES = ("configurations", "configuration_scores", "period_scores")


@click.command()
@click.argument("first")
@click.argument("second")
@click.option("--env", "-e", metavar="NAME", help="The environment of both runs, such as real.")
@click.option("--pipeline", metavar="NAME", help="Compare this one only.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object, and nothing else.")
def compare(first: str, second: str, env: str | None, pipeline: str | None, as_json: bool) -> None:
    """Show what differs between the runs in two data_dirs, and in their scores.

    Scores are paired on the test rows that the runs share. A difference is SECOND's less FIRST's, with a 95% interval.
    """
    runs = StoredRuns.open(env, first), StoredRuns.open(env, second)
    shared = sorted(runs[0].pipelines & runs[1].pipelines & ({pipeline} if pipeline else runs[0].pipelines))
    if not shared:
        held = "; ".join(f"{run.store.shown()} has {', '.join(sorted(run.pipelines)) or 'none'}" for run in runs)
        raise InputError(f"There is no pipeline to compare: {held}. Runs of an environment need --env.")
    compared = {name: _compare(name, *runs) for name in shared}
    if as_json:
        click.echo(json.dumps({name: _as_json(parts) for name, parts in compared.items()}))
        return
    for name, parts in compared.items():
        click.echo(f"{name}: first is {runs[0].store.shown(name)}, second is {runs[1].store.shown(name)}")
        click.echo("\n\n".join(_in_words(parts)), nl=False)
        click.echo("\n")


VERBS: list[click.Command] = [compare]


@dataclass(frozen=True)
class StoredRuns:
    store: Store
    catalog: DataCatalog

    @classmethod
    def open(cls, env: str | None, data_dir: str) -> Self:
        return cls(open_store(env, data_dir), open_catalog(env, data_dir))

    @property
    def pipelines(self) -> set[str]:
        return {name.partition(".")[0] for name in self.catalog.keys() if "." in name}  # noqa: SIM118 (not a dict)

    def load(self, name: str) -> Any:
        return self.catalog.load(name) if name in self.catalog else None

    def facts(self, pipeline: str) -> dict[str, Any] | None:
        """What its run.yml says, but for where and when it ran. Releases before 0.3.0 stored none."""
        if (content := self.store.read(f"{pipeline}/{RUN_FILE}")) is None:
            return None
        try:
            run = yaml.safe_load(content)
            facts = flat(run["run"]["params"]) | {"commit": run["commit"]}
            for section, label in (("inputs", "checksum of"), ("versions", "version of"), ("code", "code of")):
                facts |= {f"{label} {name}": value for name, value in run[section].items()}
        except (yaml.YAMLError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{self.store.shown(pipeline)}/{RUN_FILE} is not as a run wrote it ({error}).") from error
        return {name: value for name, value in facts.items() if name != "data_dir"}


def _compare(pipeline: str, first: StoredRuns, second: StoredRuns) -> dict[str, Any]:
    from adapt_kedro.auctions.experiments.comparison import compare_runs

    parts: dict[str, Any] = {"differences": _differing(first.facts(pipeline), second.facts(pipeline))}
    tables = [
        {name: table for name in PAIRED_TABLES if (table := run.load(f"{pipeline}.{name}")) is not None}
        for run in (first, second)
    ]
    if all(len(each.get("configuration_scores", ())) for each in tables):
        parts["data"] = [each["configurations"]["data"].iloc[0] for each in tables]
        parts["scores"] = compare_runs(*tables)
    elif (metrics := _differing(*(run.load(f"{pipeline}.metrics_json") for run in (first, second)))) is not None:
        parts["metrics"] = metrics
    return parts


def _differing(first: dict[str, Any] | None, second: dict[str, Any] | None) -> pd.DataFrame | None:
    if first is None or second is None:
        return None
    rows = [(name, first.get(name), second.get(name)) for name in first | second if first.get(name) != second.get(name)]
    return pd.DataFrame(rows, columns=["what", "first", "second"], dtype=object)


def _in_words(parts: dict[str, Any]) -> list[str]:
    if (differences := parts["differences"]) is None:
        lines = [f"One of them has no {RUN_FILE}, so their parameters cannot be compared."]
    elif differences.empty:
        lines = ["They have the same parameters, inputs, code and versions."]
    else:
        lines = [f"  {what}: {_short(first)} -> {_short(second)}" for what, first, second in differences.to_numpy()]
        lines = ["\n".join(lines)]
    if (scores := parts.get("scores")) is not None:
        title = f"NLL on {' and '.join(dict.fromkeys(parts['data']))}. A difference below 0 favours the second."
        table = scores.to_string(index=False, float_format="{:.4f}".format, na_rep="")
        lines.append(f"{title}\n{table}" if len(scores) else "They tested no method on the same rows.")
    if (metrics := parts.get("metrics")) is not None:
        lines.append(metrics.to_string(index=False) if len(metrics) else "Their headline scores are the same.")
    return lines


def _short(value: Any) -> str:
    is_digest = isinstance(value, str) and len(value) >= 40 and value[:40].isalnum()
    return value[:12] + "+edits" * value.endswith("+edits") if is_digest else json.dumps(value, ensure_ascii=False)


def _as_json(parts: dict[str, Any]) -> dict[str, Any]:
    return {
        name: json.loads(part.to_json(orient="records")) if isinstance(part, pd.DataFrame) else part
        for name, part in parts.items()
    }
