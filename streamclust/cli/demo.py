"""streamclust demo"""

from pathlib import Path
from typing import Any, NamedTuple

import click

from streamclust.cli.help import Sectioned
from streamclust.cli.options import clustering_options
from streamclust.cli.replay import play, rate_option, speed_option
from streamclust.cli.subclusters import subclusters_option


class Sample(NamedTuple):
    speed: float
    """What makes it last about 20 seconds."""
    query: str | None = None


SAMPLES = {"news": Sample(4300), "search": Sample(0.6, "mercury"), "tickets": Sample(2100)}


@click.command(cls=Sectioned, common="speed")
@click.argument("name", type=click.Choice(list(SAMPLES), case_sensitive=False), default="news")
@speed_option
@rate_option
@clustering_options
@subclusters_option()
def demo(name: str, **options: Any) -> None:
    """Replay a sample stream in about 20 seconds.

    The samples are model-written: a day of news with a story that breaks late (the default), the results of
    a search for "mercury", and a day of support tickets.
    """
    from streamclust.sources.files import FieldNames, FileSource

    source = FileSource([str(_recordings() / f"{name}.jsonl")], FieldNames(), in_time_order=True)
    source.name = f"{name} demo"
    play(source, options, usual_speed=SAMPLES[name].speed, query=SAMPLES[name].query)


def _recordings() -> Path:
    """A wheel has them inside the package; a checkout has them beside it."""
    package = Path(__file__).parent.parent
    return (package if (package / "replay_data").is_dir() else package.parent) / "replay_data"
