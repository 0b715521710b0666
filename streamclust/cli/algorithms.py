"""streamclust algorithms"""

import sys

import click

from streamclust.config import DEFAULT_ALGORITHM
from streamclust.online import ALGORITHMS


@click.command()
def algorithms() -> None:
    """List the clustering algorithms."""
    width = max(map(len, ALGORITHMS))
    for name, algorithm in ALGORITHMS.items():
        if sys.stdout.isatty():
            default = " (default)" if name == DEFAULT_ALGORITHM else ""
            click.echo(f"{click.style(name.ljust(width), bold=True)}  {algorithm.summary}{default}")
        else:
            click.echo(name)
