import pytest

from adapt_kedro import InputError
from adapt_kedro.files.atomic import atomic_write


def test_a_file_is_replaced_whole_or_not_at_all(tmp_path):
    def fail_halfway():
        with atomic_write(path) as file:
            file.write(b"ne")
            raise KeyboardInterrupt

    path = tmp_path / "new folder" / "table.csv"
    with atomic_write(path) as file:
        file.write(b"old")
    with pytest.raises(KeyboardInterrupt):
        fail_halfway()
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == {path: b"old"}


def test_a_path_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises(InputError, match="folder cannot be written"), atomic_write(tmp_path / "folder") as file:
        file.write(b"new")
    assert [path.name for path in tmp_path.iterdir()] == ["folder"]
