"""--subclusters: a run's result as a directory of two levels."""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

import click

from streamclust.cli.options import Command, Options
from streamclust.core.batch import require_known
from streamclust.core.records import Cluster
from streamclust.errors import InputError

if TYPE_CHECKING:
    from streamclust.core.engine import BaseEngine, Clustering

Parts = Callable[["Clustering", int], list[Cluster]]
"""The subclusters of the cluster with an id. Call it once the input has ended."""


def _known(_: click.Context, __: click.Parameter, name: str | None) -> str | None:
    if name is not None:
        require_known(name := name.lower())
    return name


def subclusters_option(
    help: str = "Divide each cluster into subtopics with this algorithm, such as hybrid or kmeans.",
) -> Callable[[Command], Command]:
    return click.option("--subclusters", metavar="NAME", callback=_known, help=help)


def parts_from(engine: "BaseEngine", options: Options) -> Parts | None:
    if not (algorithm := options.get("subclusters")):
        return None
    for other in ("events", "alerts", "explain"):
        if options.get(other):
            raise InputError(
                f"--subclusters divides the clusters that --{other} does not print. Use one of them."
            )
    from streamclust.derived.explore import Explorer

    return cache(lambda clustering, id: Explorer(engine, clustering).subtopics(id, algorithm))
