"""streamclust algorithms"""

import sys

import click

from streamclust.core.batch import ALL_ALGORITHMS, METHODS
from streamclust.core.config import DEFAULT_ALGORITHM


@click.command()
def algorithms() -> None:
    """List the algorithms, the incremental ones first."""
    width = max(map(len, ALL_ALGORITHMS))
    for name, algorithm in ALL_ALGORITHMS.items():
        if sys.stdout.isatty():
            note = " (default)" if name == DEFAULT_ALGORITHM else " (batch)" if name in METHODS else ""
            click.echo(f"{click.style(name.ljust(width), bold=True)}  {algorithm.summary}{note}")
        else:
            click.echo(name)
