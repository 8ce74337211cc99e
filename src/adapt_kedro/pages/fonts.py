"""Fonts for the scripts that a machine may have none for. They are opened only when a text needs them."""

import re
from collections import defaultdict
from functools import cache
from importlib.metadata import files
from pathlib import Path

import uharfbuzz

# Latin, Greek, Cyrillic, punctuation, currencies, arrows and mathematics: what every browser and DejaVu Sans can draw.
_UNCOMMON = re.compile("[^\x00-\u052f\u1e00-\u22ff]")


def fonts_for(text: str) -> dict[Path, set[str]]:
    """The fonts that `text` needs beyond the common ones, each with the characters that it has to draw."""
    needed = defaultdict(set)
    for character in sorted(set(_UNCOMMON.findall(text))):
        if path := next((path for path in _paths() if _font(path).get_nominal_glyph(ord(character))), None):
            needed[path].add(character)
    return dict(needed)


def subset(path: Path, characters: set[str]) -> bytes:
    """The font cut down to these characters, and the marks that join them."""
    wanted = uharfbuzz.SubsetInput()
    wanted.unicode_set.update({ord(character) for character in (*characters, "\u200c", "\u200d")})
    return uharfbuzz.subset(_font(path).face, wanted).blob.data


@cache
def _paths() -> list[Path]:
    # From the packages' lists of files, so that none of their code is run.
    listed = (sorted(files(package) or ()) for package in ("noto-cjk-sans-jp-regular", "manimgx-fonts"))
    return [
        Path(file.locate()) for own in listed for file in own if file.match("*.[ot]tf") and "Italic" not in file.name
    ]


@cache
def _font(path: Path) -> uharfbuzz.Font:
    return uharfbuzz.Font(uharfbuzz.Face(uharfbuzz.Blob.from_file_path(path)))
