import hashlib
from pathlib import Path

import pytest

from adapt_kedro import Forecaster
from adapt_kedro.files.given import GivenTable
from adapt_kedro.pipelines.provenance import Provenance


def file(content, name="week.csv"):
    return GivenTable(name, Path(name), hashlib.sha256(content.encode()).hexdigest())


def test_a_file_is_known_by_its_content_alone(tmp_path):
    model, other = Forecaster().fit(), file("b")
    seen = file("a", name=other.label)
    Provenance().extended(seen.label, seen, {}).write_to(model)
    model.save(tmp_path)
    provenance = Provenance.of(Forecaster.load(tmp_path))
    assert provenance.sheets_seen(file("a", "renamed.csv"))
    assert not provenance.sheets_seen(other)


@pytest.mark.parametrize("first", ["synthetic market", "Swoopo, real auctions", "synthetic market.csv [0123abcd]"])
def test_the_files_of_a_model_from_release_0_1_0_are_recognised(first):
    provenance = Provenance.of(Forecaster(data=f"{first} + {file('a', 'a + b.csv').label} + {file('b').label}"))
    assert [bool(provenance.sheets_seen(file(content))) for content in "abc"] == [True, True, False]
    assert provenance.is_synthetic == (first == "synthetic market")


def test_a_year_of_updates_keeps_a_short_label_and_every_checksum():
    provenance = Provenance()
    for week in map(str, range(52)):
        provenance = provenance.extended(f"{week}.csv", file(week), {})
    assert provenance.label == "0.csv + 50 more + 51.csv"
    assert provenance.sheets_seen(file("25"))
