import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import adapt_kedro

# Prints how many computers a factory builds when asked for 400, which take 1,600 cycles.
BUILD = """
import numpy as np
from adapt_kedro.supply_chain.market.maker import _produce
built = np.zeros(16, np.int64)
_produce(400 * np.eye(16, dtype=np.int64)[0], np.full(10, 1000), built.copy(), built)
print(built[0], sum(_produce.stats.cache_hits.values()))
"""


@pytest.fixture
def package(tmp_path):
    ignore = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(Path(adapt_kedro.__file__).parent, tmp_path / "adapt_kedro", ignore=ignore)


def built_and_cache_hits(package, home):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA", "XDG"))}
    environment |= {"PYTHONPATH": str(package.parent), "HOME": str(home)}
    return subprocess.check_output([sys.executable, "-c", BUILD], env=environment, text=True).split()


def test_an_edit_to_the_rules_reaches_code_that_is_already_compiled(package, tmp_path):
    assert [built_and_cache_hits(package, tmp_path) for _ in range(2)] == [["400", "0"], ["400", "1"]]
    rules = package / "supply_chain" / "rules.py"
    rules.write_text(rules.read_text().replace("FACTORY_CYCLES = 2000", "FACTORY_CYCLES = 999"))
    assert built_and_cache_hits(package, tmp_path) == ["0", "0"]


def test_the_game_runs_with_nowhere_to_keep_compiled_code(package, tmp_path):
    # A file in a folder's place stops even root, whom permissions do not.
    for blocked in (package / "supply_chain" / "market" / "__pycache__", tmp_path / "home"):
        blocked.touch()
    assert built_and_cache_hits(package, tmp_path / "home") == ["400", "0"]
    assert not list(tmp_path.rglob("*.nbi"))
