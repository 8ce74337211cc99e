"""A Kedro session in which a user's mistake ends with its message alone."""

import logging
import re
from typing import Any

import click
from kedro.config import MissingConfigException
from kedro.framework.project import pipelines
from kedro.framework.session import KedroSession
from kedro.validation.exceptions import ParameterValidationError

from adapt_kedro.errors import InputError

MISTAKES = (InputError, ParameterValidationError, MissingConfigException)
PYDANTIC_DETAIL = re.compile(r" \[type=.*\]\n +For further information visit \S+")


class RefusedRun(click.ClickException, InputError):
    """Click prints this one without a traceback and exits with status 1."""


class Session(KedroSession):
    def run(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        # These log every load and save, repeat each error, and advise resuming from files that a failed run discards.
        for chatty in ("kedro.io", "kedro.pipeline", "kedro.runner", "kedro.validation"):
            logging.getLogger(chatty).setLevel(logging.CRITICAL)
        for name in kwargs.get("pipeline_names") or []:
            if name not in pipelines:
                choices = ", ".join(known for known in pipelines if known != "__default__")
                raise RefusedRun(f"There is no pipeline {name}. Choose from: {choices}.")
        try:
            return super().run(*args, **kwargs)
        except Exception as error:
            # Kedro wraps what a dataset raises, more than once.
            cause: BaseException | None = error
            while cause and not isinstance(cause, MISTAKES):
                cause = cause.__cause__
            if cause:
                raise RefusedRun(PYDANTIC_DETAIL.sub("", str(cause))) from error
            raise
