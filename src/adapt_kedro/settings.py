"""Kedro's project settings."""

import os
from pathlib import Path

from kedro.utils import find_kedro_project

from adapt_kedro.runs.config import CONFIG_LOADER_ARGS, ConfigLoader, conf_source
from adapt_kedro.runs.hooks import AllOrNothing, ParameterNames, Progress, SafeConsole
from adapt_kedro.runs.session import Session, SessionStore

__all__ = ["CONFIG_LOADER_ARGS"]

# Threads that spin while they wait make a run ten times slower on a busy machine. Read when torch is imported.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

CONF_SOURCE = str(conf_source())
CONFIG_LOADER_CLASS = ConfigLoader
# kedro-viz's hooks write to the project around the working folder, and warn if there is none or it is read-only.
_project = find_kedro_project(Path.cwd())
_IS_IN_CHECKOUT = _project == conf_source().parent and os.access(conf_source().parent, os.W_OK)
DISABLE_HOOKS_FOR_PLUGINS = ("kedro-telemetry",) if _IS_IN_CHECKOUT else ("kedro-telemetry", "kedro-viz")
HOOKS = (SafeConsole(), ParameterNames(), Progress(), AllOrNothing())
SESSION_CLASS = Session
SESSION_STORE_CLASS = SessionStore
