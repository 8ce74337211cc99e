"""The settings that say what a file leaves open."""

from typing import ClassVar, Literal

from pydantic import ConfigDict, field_validator

from adapt_kedro.learning.options import Options


class FileOptions(Options):
    """How to read a file. None means: work it out, and stop where the file does not tell."""

    # `--params reading.sheet=2024` arrives as a number.
    model_config = ConfigDict(coerce_numbers_to_str=True)

    parameter: ClassVar[str] = "reading"
    """Where users find these settings, for advice in messages."""

    columns: dict[str, str] = {}  # noqa: RUF012 (pydantic copies it)
    """Our name for a column, and the file's header for it. An empty header means that the file has no such column."""
    decimal: Literal["point", "comma"] | None = None
    day_first: bool | None = None
    sheet: str | None = None
    encoding: str | None = None
    """Of a text file with no byte-order mark. None means UTF-8, with any other byte read as Windows-1252."""

    @field_validator("columns", mode="before")
    @classmethod
    def _take_null_as_no_header(cls, columns: object) -> object:
        if not isinstance(columns, dict):
            return columns
        return {name: "" if header is None else header for name, header in columns.items()}

    @field_validator("decimal", mode="before")
    @classmethod
    def _name_the_mark(cls, mark: object) -> object:
        # The marks have names because `--params` splits at commas.
        return {".": "point", ",": "comma"}.get(mark, mark) if isinstance(mark, str) else mark

    @field_validator("encoding")
    @classmethod
    def _know_the_encoding(cls, encoding: str | None) -> str | None:
        try:
            "a".encode(encoding or "utf-8")
        except LookupError:
            raise ValueError(f"{encoding!r} is not an encoding; examples are cp1251, cp1250 and shift_jis") from None
        return encoding
