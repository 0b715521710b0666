"""streamclust search"""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from streamclust.cli.help import Sectioned
from streamclust.cli.options import (
    Options,
    algorithm_option,
    checked_span,
    field_options,
    file_source,
    first_given,
    format_option,
    ids_option,
    setting_options,
    settings_from,
)
from streamclust.cli.output import warn
from streamclust.cli.subclusters import subclusters_option
from streamclust.errors import InputError

if TYPE_CHECKING:
    from streamclust.core.engine import BaseEngine, Clustering
    from streamclust.derived.explore import Period

_PER_CLUSTER = 3
_WITH_WORDS = ("related", "similar", "like", "unlike")
_WITHOUT_WORDS = ("outliers", "subtopics", "gather")
_WAYS = (*_WITH_WORDS, *_WITHOUT_WORDS)
_PERIOD = ("since", "until", "timezone")
_FOR_A_STATE = {*_WAYS, *_PERIOD, "state", "algorithms", "subclusters", "limit", "output_format", "arguments"}


def _steps(_: click.Context, __: click.Parameter, steps: Sequence[str]) -> list[list[int]]:
    for step in steps:
        if not re.fullmatch(r"#?\d{1,18}([, ]+#?\d{1,18})*", step.strip()):
            raise InputError(f"--gather {step} is not a list of cluster ids. Write it as --gather 3,7.")
    return [[int(id) for id in re.findall(r"\d+", step)] for step in steps]


@click.command(cls=Sectioned, common="state limit since format")
@click.argument("arguments", metavar="[WORDS] FILE...", nargs=-1)
@click.option(
    "--state", metavar="DIR", type=click.Path(path_type=Path), help="Read a saved state instead of files."
)
@click.option("--since", metavar="WHEN", help="Find only snippets from then on: 2026-03-01, 1d or yesterday.")
@click.option("--until", metavar="WHEN", help="Find only snippets from before then.")
@click.option(
    "--timezone", "--tz", metavar="ZONE", help="For those two: Asia/Kolkata, +05:30 or local. Default: UTC."
)
@click.option("--related", is_flag=True, help="List the words that go with WORDS.")
@click.option("--similar", is_flag=True, help="Take WORDS as an example text, and find the nearest.")
@click.option("--like", metavar="ID", multiple=True, help="Find more like this snippet. Repeatable.")
@click.option("--unlike", metavar="ID", multiple=True, help="And less like this one. Repeatable.")
@click.option("--outliers", is_flag=True, help="List the snippets furthest from every cluster.")
@click.option("--subtopics", metavar="ID", type=click.IntRange(min=1), help="Divide this cluster.")
@click.option(
    "--gather",
    metavar="ID,ID",
    multiple=True,
    callback=_steps,
    help="Cluster these clusters' snippets afresh. Repeat it to pick from the result.",
)
@subclusters_option("The algorithm for --subtopics and --gather.")
@click.option("--limit", "-n", metavar="N", type=click.IntRange(min=1), help="How many results. Default: 10.")
@format_option("A table (the default), one JSON object, or a row for each result.")
@algorithm_option("The algorithm whose clusters are searched.")
@setting_options
@ids_option
@field_options
def search(**options: Any) -> None:
    """Search and explore the clusters of files or a state.

    \b
      streamclust search news.jsonl                  list clusters, with ids
      streamclust search ferry fire news.jsonl       clusters, then snippets
      streamclust search ferry --state saved/        the same, in a saved state
      streamclust search ferry news.jsonl --related  words to try next
      streamclust search news.jsonl --like 12        more like a snippet
      streamclust search news.jsonl --subtopics 3    the parts of a cluster
    """
    words, options["files"] = _words_and_files(options["arguments"], options["state"])
    _require_one_way(words, options)
    from streamclust.derived.explore import Period

    period = Period(*checked_span(options))
    engine = _saved(options) if options["state"] else _clustered(options)
    clustering = engine.clustering(*map(str.lower, options["algorithms"]))
    _explore(engine, clustering, words, period, options)


def _exists(name: str) -> bool:
    return name == "-" or os.path.exists(name)  # noqa: PTH110  Path raises if a pasted text is too long a name


def _words_and_files(arguments: Sequence[str], state: Path | None) -> tuple[str, Sequence[str]]:
    """The files are the last argument, and the paths that stand before it."""

    def is_path(at: int) -> bool:
        """A first word stays a word, though a folder may have its name."""
        return _exists(arguments[at]) and (at > 0 or not arguments[at].isalnum())

    if state:
        if arguments and is_path(len(arguments) - 1) and not arguments[-1].isalnum():
            raise InputError(f"Both {arguments[-1]} and --state were given. Search one of them.")
        return " ".join(arguments), ()
    if not arguments or not _exists(arguments[-1]):
        missing = f"There is no file {arguments[-1]!r}" if arguments else "There is nothing to search"
        raise InputError(f"{missing}. Give the words and then a file, or give --state DIR.")
    first = len(arguments) - 1
    while first and is_path(first - 1):
        first -= 1
    return " ".join(arguments[:first]), arguments[first:]


def _require_one_way(words: str, options: Options) -> None:
    ways = [way for way in _WAYS if options[way]]
    if len(ways) > 1 and ways != ["like", "unlike"]:
        raise InputError(f"--{ways[0]} and --{ways[-1]} are different searches. Use one at a time.")
    way = ways[0] if ways else None
    if words and way in _WITHOUT_WORDS:
        raise InputError(f"--{way} takes no words, and {words!r} is not a file. Leave it out.")
    if not words and way in ("related", "similar", "unlike"):
        raise InputError(f'--{way} needs words. Put them first, as in: search "ferry fire" FILE --{way} ...')
    if not words and not way and options["query"]:
        raise InputError(
            "--query names the search that the snippets answer. To search them, put the words before the file."
        )
    if (options["since"] or options["until"]) and (way in ("related", *_WITHOUT_WORDS) or not (way or words)):
        raise InputError(
            "--since and --until narrow a search for words, --similar or --like. "
            "For the topics of a span of time, use: streamclust digest"
        )
    if options["subclusters"] and way not in ("subtopics", "gather"):
        raise InputError("--subclusters names the algorithm for --subtopics or --gather. Add one of those.")
    if len(options["algorithms"]) > 1 or "all" in map(str.lower, options["algorithms"]):
        raise InputError("search reads the clusters of one algorithm. Name only one.")


def _saved(options: Options) -> "BaseEngine":
    if flag := first_given(search, options, but=_FOR_A_STATE):
        raise InputError(
            f"A search does not change a saved state. Leave out {flag}, "
            f"or first give it to: streamclust cluster --state {options['state']}"
        )
    from streamclust.runtime.storage import state

    return state.load(options["state"])[0]


def _clustered(options: Options) -> "BaseEngine":
    from streamclust.cli.run import Run

    source = file_source(options, in_time_order=False)
    run = Run(settings_from(options, query=source.query, window=None, recorded=source.settings), options)
    run.consume([source], view="progress")
    run.require_whole_input()
    return run.consumer.engine


def _explore(
    engine: "BaseEngine", clustering: "Clustering", words: str, period: "Period", options: Options
) -> None:
    from streamclust.cli.findings import Findings
    from streamclust.derived.explore import LIMIT, Explorer
    from streamclust.derived.spans import parse_zone, spelled

    explorer, show = Explorer(engine, clustering), Findings(engine, clustering, options["output_format"])
    limit, algorithm = options["limit"] or LIMIT, options["subclusters"]
    bounds, zone = zip(("from", "before"), explorer.bounds(period), strict=True), parse_zone(period.timezone)
    if span := [f"{word} {spelled(bound, zone)}" for word, bound in bounds if bound is not None]:
        warn(f"Searching the snippets {' and '.join(span)}.")
    if options["related"]:
        show.words(explorer.related(words, limit))
    elif options["similar"]:
        show.nearest(explorer.similar(words, limit=limit, period=period))
    elif options["like"] or options["unlike"]:
        show.nearest(explorer.feedback(options["like"], options["unlike"], words, limit, period))
    elif options["outliers"]:
        show.outliers(explorer.outliers(limit))
    elif options["subtopics"]:
        show.subtopics(
            options["subtopics"], explorer.subtopics(options["subtopics"], algorithm)[: options["limit"]]
        )
    elif options["gather"]:
        first, *later = options["gather"]
        view = explorer.gather(first, algorithm)
        for ids in later:
            view = view.gather(ids, algorithm)
        show.view(view.clusters[: options["limit"]], view.unclustered)
    elif words:
        show.matches(explorer.search(words, limit, _PER_CLUSTER, period))
    else:
        show.overview(clustering.clusters(limit))
