import importlib
import itertools
import os
import sys

import pandas as pd
import pytest

from adapt_kedro.learning.fingerprint import fingerprint

FILES = {
    "__init__.py": "",
    "nodes.py": """
from pathlib import Path

from lab import parts
from .scales import SCALE as FACTOR

def fit(x):
    from lab.late import shift

    return parts.double(x) * FACTOR + shift() + Path(__file__).with_name("page.html").read_text()

def unrelated():
    return 1
""",
    "parts.py": "def double(x):\n    return 2 * x\n",
    "scales.py": "SCALE = 3\nOTHER = 4\n",
    "late.py": "class Base:\n    size = 5\nclass Shift(Base): ...\ndef shift():\n    return Shift.size\n",
    "page.html": "include style.css",
    "style.css": "red",
    "other.csv": "6",
}
clock = itertools.count(1)


@pytest.fixture
def lab(tmp_path, monkeypatch):
    (tmp_path / "lab").mkdir()
    for name, text in FILES.items():
        (tmp_path / "lab" / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("lab.nodes")
    for name in [name for name in sys.modules if name.partition(".")[0] == "lab"]:
        del sys.modules[name]


@pytest.mark.parametrize(
    ("file", "old", "new", "counts"),
    [
        ("nodes.py", "* FACTOR", "/ FACTOR", True),
        ("parts.py", "2 * x", "3 * x", True),
        ("scales.py", "3", "7", True),
        ("late.py", "5", "7", True),
        ("page.html", "include", "use", True),
        ("style.css", "red", "blue", True),
        ("nodes.py", "return 1", "return 2", False),
        ("nodes.py", "def fit(x):", "\n\ndef fit( x ):  # a comment", False),
        ("scales.py", "4", "7", False),
        ("other.csv", "6", "7", False),
    ],
)
def test_an_edit_counts_only_if_the_function_can_reach_it(file, old, new, counts, lab, tmp_path):
    before, path = fingerprint(lab.fit), tmp_path / "lab" / file
    path.write_text(FILES[file].replace(old, new))
    os.utime(path, (next(clock),) * 2)
    assert (fingerprint(lab.fit) != before) == counts


def test_values_are_known_by_their_content():
    class Plain:
        def __init__(self, value):
            self.value = value

    def values(x):
        return [pd.DataFrame({"a": [1, x]}), pd.DataFrame({"a": [[x]]}), {"b": {x, 9}, "a": 1}, Plain(x)]

    assert list(map(fingerprint, values(2))) == list(map(fingerprint, values(2)))
    assert len(set(map(fingerprint, [*values(2), *values(3)]))) == 8
