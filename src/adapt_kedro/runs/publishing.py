"""The end of a successful run: its results replace the earlier ones in one commit."""

import json
from pathlib import Path
from typing import NamedTuple

from adapt_kedro.datasets import ForecasterDataset
from adapt_kedro.errors import InputError
from adapt_kedro.runs.lineage import Record, checksum_of, lineage_file, read_lineage, read_records
from adapt_kedro.runs.results import Result
from adapt_kedro.runs.run import Run
from adapt_kedro.runs.run_file import run_files
from adapt_kedro.runs.work import WorkFolder
from adapt_kedro.storage.commit import Changes
from adapt_kedro.storage.models import KeptModels


class Published(NamedTuple):
    saved: list[str]
    removed: list[str]
    """Results that came from those which were replaced."""


def publish(run: Run) -> Published:
    saved, store = run.work.records(), run.store
    if not saved:
        return Published([], [])
    results = {result.name: result for result in run.results.values()}
    with store.locked():
        stored = read_records(store, results)  # again, as another run may have published since
        outdated = _outdated(run, saved, stored)
        _check_unmixed(run, saved, stored, outdated)
        removed = [name for name in outdated if not results[name].is_kept and store.files(name)]
        # An earlier release may have made results that the pipeline no longer does.
        removed += sorted(read_lineage(store, saved).keys() - stored.keys() - results.keys())
        records = {name: record for name, record in (stored | saved).items() if name not in removed}
        changes: dict[str, Path | None] = {file: None for name in removed for file in store.files(name)}
        for name, record in saved.items():
            changes |= _storing(results[name], record, run)
        for name, text in (_lineage_files([*saved, *removed], records) | run_files(run, records)).items():
            changes[name] = file = run.work.path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, encoding="utf-8")
        store.commit(changes)
    run.clear_abandoned(set(saved))
    run.work.remove()
    return Published([name for name, record in saved.items() if record.files], removed)


def _outdated(run: Run, saved: dict[str, Record], stored: dict[str, Record]) -> list[str]:
    """The results that follow from one which has changed, and that the run has not made again."""
    differing = {name for name, new in saved.items() if name not in stored or stored[name].checksum != new.checksum}
    changed = {dataset for dataset, result in run.results.items() if result.name in differing}
    outdated = []
    for node in run.whole.nodes:
        outputs = run.outputs_of(node.outputs)
        if changed.intersection(node.inputs) and not any(result.name in saved for result in outputs):
            changed.update(node.outputs)
            outdated += [result.name for result in outputs]
    return outdated


def _check_unmixed(run: Run, saved: dict[str, Record], stored: dict[str, Record], outdated: list[str]) -> None:
    read = {name for record in saved.values() for name in record.origin.results} - saved.keys()
    if skipped := sorted(read.intersection(outdated)):
        raise InputError(f"{skipped[0]} came from a result that this run replaces. Run the node that makes it too.")
    made_here = {result.name for result in run.outputs_of(sorted(run.whole.all_outputs()))}
    replaced = [name for name in sorted(read & made_here) if _files(stored, name) != _files(run.published, name)]
    now = WorkFolder(run.work.path / ".now")
    for dataset, checksum in run.earlier.items():
        run.store.fetch(name := run.results[dataset].name, now.path, only_to_read=True)
        if checksum_of(now.files(name)) != checksum:
            replaced.append(name)
    if replaced:
        raise InputError(
            f"{run.store.shown(replaced[0])} was changed while this run was using it, so nothing was saved. Run again."
        )


def _files(records: dict[str, Record], name: str) -> dict[str, str] | None:
    return records[name].files if name in records else None


def _storing(result: Result, record: Record, run: Run) -> Changes:
    earlier = run.store.files(result.name)
    if earlier and record.files and (earlier == [result.name]) != (result.name in record.files):
        raise InputError(
            f"{run.store.shown(result.name)} was saved with{'out' * result.is_versioned} versions. Move or delete it, "
            "and resume with --only-missing-outputs."
        )
    if isinstance(result.under(run.work.path), ForecasterDataset) and not result.is_versioned:
        return KeptModels(run.store, result.name).adding(run.work.path / result.name, run.work.path)
    removed = dict.fromkeys([] if result.only_grows else earlier)
    return removed | {file: run.work.path / file for file in record.files}


def _lineage_files(touched: list[str], records: dict[str, Record]) -> dict[str, str]:
    return {
        file: json.dumps({name: record.model_dump() for name, record in records.items() if lineage_file(name) == file})
        for file in set(map(lineage_file, touched))
    }
