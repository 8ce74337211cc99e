"""The base of every group of settings."""

from pydantic import BaseModel, ConfigDict, ValidationError


class Options(BaseModel):
    """Immutable settings in which an unknown name is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True)


def describe_faults(error: ValidationError, block: str = "") -> list[str]:
    """A line for each setting at fault, such as "mdn.epochs: Input should be greater than 0."."""
    lines = []
    for fault in error.errors():
        name = ".".join(str(part) for part in (block, *fault["loc"]) if part != "")
        cause = str(fault["ctx"]["error"]) if fault["type"] == "value_error" else fault["msg"]
        lines.append(f"{name}: {cause.rstrip('.')}.")
    return lines
