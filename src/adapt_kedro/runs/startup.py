"""What a command's process does so that a short run is not mostly waiting."""

import atexit
import gc


def collect_garbage_seldom() -> None:
    """Imports make a great many objects and no garbage. Searching them, then and at exit, is a fifth of a forecast."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
