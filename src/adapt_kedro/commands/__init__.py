"""The verbs of `adapt-kedro`."""
