"""The base of every group of settings."""

from pydantic import BaseModel, ConfigDict


class Options(BaseModel):
    """Immutable settings in which an unknown name is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True)
