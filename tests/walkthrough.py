"""Follows a page of the manual in a copy of the project, as a reader would."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
NUMBER = r"[-+]?\d[\d,]*(?:\.\d+)?"


def copy_project(folder):
    """Returns the environment in which commands use that copy."""
    for name in ("src", "conf", "examples"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("local"))
    for name in ("pyproject.toml", ".telemetry"):
        shutil.copy(ROOT / name, folder)
    (folder / "conf/local").mkdir()
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return os.environ | {"PYTHONPATH": str(folder / "src"), "PATH": path, "PYTHONUNBUFFERED": "1"}


def follow(page, folder):
    """Yields each step, what the page shows for it, and what it printed."""
    environment = copy_project(folder)

    def run(command, **options):
        done = subprocess.run(
            command, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
        )
        assert done.returncode == 0, done.stdout
        return done.stdout.replace(f"{folder}/", "")

    for language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "console":
            for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                command, _, shown = step.partition("\n")
                yield command, shown, run(command, shell=True)
        elif language == "pycon":
            examples = doctest.DocTestParser().get_examples(text)
            script = "".join(f"exec(compile({each.source!r}, '', 'single'))\n" for each in examples)
            yield text, "".join(each.want for each in examples), run([sys.executable, "-c", script])
        else:
            # A file, under the name in its first line.
            (folder / text.partition("\n")[0].removeprefix("# ")).write_text(text, encoding="utf-8")


def assert_shows(shown, printed):
    """`...` stands for any text. Numbers need only be close, as machines round differently."""
    parts = re.split(f"({NUMBER}|\\.\\.\\.|\\s+)", shown.strip())
    pattern = "".join(
        ".*?"
        if part == "..."
        else r"\s*"
        if part.isspace()
        else f"({NUMBER})"
        if re.fullmatch(NUMBER, part)
        else re.escape(part)
        for part in parts
    )
    found = re.search(pattern, printed, re.DOTALL)
    assert found, f"The page shows:\n{shown}\nThe command printed:\n{printed}"
    expected, actual = (
        [float(each.replace(",", "")) for each in side] for side in (re.findall(NUMBER, shown), found.groups())
    )
    assert actual == pytest.approx(expected, rel=0.03, abs=0.1), printed
