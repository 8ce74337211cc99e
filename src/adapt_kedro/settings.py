"""Kedro's project settings."""

import os

from adapt_kedro.runs.catalog import CONFIG_LOADER_ARGS, conf_source
from adapt_kedro.runs.hooks import AllOrNothing, ParameterNames, Progress
from adapt_kedro.runs.session import Session

__all__ = ["CONFIG_LOADER_ARGS", "CONF_SOURCE", "DISABLE_HOOKS_FOR_PLUGINS", "HOOKS", "SESSION_CLASS"]

# Threads that spin while they wait make a run ten times slower on a busy machine. Read when torch is imported.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

CONF_SOURCE = str(conf_source())
# Outside a checkout, kedro-viz's hooks only warn that they find no project.
_IS_CHECKOUT = conf_source().with_name("pyproject.toml").exists()
DISABLE_HOOKS_FOR_PLUGINS = ("kedro-telemetry",) if _IS_CHECKOUT else ("kedro-telemetry", "kedro-viz")
HOOKS = (ParameterNames(), Progress(), AllOrNothing())
SESSION_CLASS = Session
