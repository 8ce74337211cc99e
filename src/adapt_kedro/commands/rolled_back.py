"""The notice that a rollback puts on the pages of other models."""

import re
from datetime import date
from html import escape
from pathlib import Path

from adapt_kedro.runs.lineage import read_records
from adapt_kedro.storage.models import KeptModels, ModelVersion

# The folders whose pages rest on the trained model, and how each is renewed.
RENEWED_BY = {
    "train": "The next update will replace this page.",
    **{verb: f"Run {verb} again for figures that hold." for verb in ("forecast", "recommend", "plan", "record")},
}
_FOLD, _FOLD_END = "<details><summary>The page as it was written</summary>\n", "</details><!-- rolled back -->\n"
_NOTICE = re.compile(f'<p id="rolled-back".*?{_FOLD}|{_FOLD_END}', re.DOTALL)
_STYLE = "background:#fdecea;border-left:4px solid #b3261e;padding:.7rem 1rem;font-size:1.15rem"


def mark_pages(models: KeptModels, restored: ModelVersion, scratch: Path) -> dict[str, Path | None]:
    """Each page that `restored` did not make says so, and is folded away. One that it did make is current again."""
    changes: dict[str, Path | None] = {}
    for folder, advice in RENEWED_BY.items():
        name = f"{folder}/report.html"
        if (content := models.store.read(name)) is None:
            continue
        page = _NOTICE.sub("", content.decode())
        used = {record.origin.results.get(models.name) for record in read_records(models.store, [name]).values()}
        if used - {None} != {restored.checksum}:
            notice = (
                f'<p id="rolled-back" role="alert" style="{_STYLE}"><strong>Out of date.</strong> This page was '
                f"written before the rollback of {date.today():%Y-%m-%d} to version {restored.number}, of "
                f"{escape(restored.data)}. It does not describe the model in use. {advice}</p>\n"
            )
            page = page.replace("<h1>", f"{notice}{_FOLD}<h1>", 1).replace("</body>", f"{_FOLD_END}</body>")
        changes[name] = copy = scratch / f"{folder}.html"
        copy.write_bytes(page.encode())
    return changes
