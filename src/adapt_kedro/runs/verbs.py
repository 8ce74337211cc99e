"""The plain commands of `adapt-kedro`."""

import click

VERBS: list[click.Command] = []
