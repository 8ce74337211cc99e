"""One run's hold on its folders, from before its first node to its commit."""

import json
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from kedro.io import DataCatalog
from kedro.pipeline import Pipeline

from adapt_kedro.runs.commit import Changes
from adapt_kedro.runs.datasets import ResultDataset
from adapt_kedro.runs.lineage import Lineage, records_name
from adapt_kedro.runs.models import ForecasterDataset
from adapt_kedro.runs.store import Store


class Run:
    """`reuses` says whether stored results stand in for some of the nodes of `whole`."""

    def __init__(self, whole: Pipeline, catalog: DataCatalog, reuses: bool) -> None:
        results = [item for name in whole.all_outputs() if isinstance(item := catalog.get(name), ResultDataset)]
        with ExitStack() as held:
            self._pending: dict[tuple[Store, str], Path] = {}
            for result in sorted(results, key=lambda result: result.name):
                if (place := (result.store, result.folder)) not in self._pending:
                    self._pending[place] = held.enter_context(result.store.writing(result.folder))
                result.pending = self._pending[place] / result.name.replace("/", " ")
                held.callback(_release, result)
            self._lineage = Lineage(whole, catalog)
            for name in self._lineage.stale() if reuses else ():
                self._lineage.results[name].is_stale = True
            self._held = held.pop_all()

    def commit(self) -> tuple[list[ResultDataset], list[ResultDataset]]:
        """Returns the results that were saved, and those that were removed because they came from earlier ones."""
        results = self._lineage.results
        saved = [result for _, result in sorted(results.items()) if result.is_pending]
        outdated = (results[name] for name in sorted(self._lineage.note_pending()))
        removed = [
            result for result in outdated if not isinstance(result, ForecasterDataset) and result.checksum() is not None
        ]
        for store in {result.store for result in saved + removed}:
            store.commit(partial(self._changes, store, saved, removed))
        return saved, removed

    def close(self) -> None:
        self._held.close()

    def _changes(self, store: Store, saved: list[ResultDataset], removed: list[ResultDataset]) -> Changes:
        changes: dict[str, Path | None] = {result.name: None for result in removed if result.store == store}
        for result in saved:
            if result.store == store and result.pending:
                changes |= result.changes(result.pending)
                changes[records_name(result.folder)] = file = self._pending[store, result.folder] / ".lineage.json"
                file.write_text(json.dumps(self._lineage.records[store, result.folder], indent=1, sort_keys=True))
        return changes


def _release(result: ResultDataset) -> None:
    result.pending, result.is_stale = None, False
