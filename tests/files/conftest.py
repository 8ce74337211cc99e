import pytest

from adapt_kedro.files import Column, FileOptions, Layout, read_table


@pytest.fixture(scope="session")
def read_column(tmp_path_factory):
    """Reads cells as one column, `value`, of a tab-separated file."""
    path = tmp_path_factory.mktemp("column") / "cells.tsv"

    def read(kind, cells, may_be_empty=False, **options):
        path.write_text("id\tvalue\n" + "".join(f"a\t{cell}\n" for cell in cells), encoding="utf-8")
        layout = Layout([Column("value", kind, may_be_empty=may_be_empty)])
        return read_table(path, layout, FileOptions(**options)).checked()["value"].tolist()

    return read
