"""streamclust sources"""

import click

from streamclust.sources.live import KINDS


@click.command()
def sources() -> None:
    """List what `tail` can follow, with an example each."""
    names, summaries = max(map(len, KINDS)), max(len(kind.summary) for kind in KINDS.values())
    for name, kind in KINDS.items():
        click.echo(f"{name:{names}}  {kind.summary:{summaries}}  {kind.example}")
