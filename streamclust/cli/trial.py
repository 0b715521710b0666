"""streamclust trial"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

from streamclust.cli.help import Sectioned
from streamclust.cli.measuring import measuring_options, print_table, progress_bar, read_all, write_figures
from streamclust.cli.options import file_source, settings_from
from streamclust.cli.output import warn
from streamclust.cli.saving import save
from streamclust.core.batch import ALL_ALGORITHMS
from streamclust.derived.evaluation.charts import Bars, Curves, svg
from streamclust.errors import InputError

if TYPE_CHECKING:
    from streamclust.derived.evaluation.trial import TrialResult

_ALGORITHMS = ("kmeans", "single-pass", "fractionation", "buckshot", "stc", "birch", "hybrid")
_FORMS = {"whole": "Whole text", "excerpts": "50-word excerpts", "keywords": "Keywords only"}
_TIMES: dict[Literal["total_ms", "finish_ms"], str] = {"total_ms": "total", "finish_ms": "after last"}


@click.command(cls=Sectioned, common="sizes trials algorithm")
@click.option(
    "--sizes",
    metavar="N,N...",
    default=["1000"],
    multiple=True,
    help="How many documents to draw. Several sizes show growth. Default: 1000.",
)
@click.option("--trials", metavar="N", type=click.IntRange(1), default=10, help="Default: 10.")
@measuring_options(", ".join(_ALGORITHMS))
def trial(
    sizes: Sequence[str],
    trials: int,
    output_format: str,
    plot: Path | None,
    clock: Callable[[], float],
    **options: Any,
) -> None:
    """Time batch and incremental algorithms side by side.

    Each trial draws documents from FILE and clusters them as whole texts, as 50-word excerpts and as
    keywords. It takes the total time, and the time from the last arrival to labelled clusters.
    """
    wanted = _parse_sizes(sizes)
    source = file_source(options, in_time_order=False)
    settings = settings_from(
        options, query=source.query, window=None, default=_ALGORITHMS, every=ALL_ALGORITHMS
    )
    snippets = read_all(source)
    if max(wanted) > len(snippets):
        warn(
            f"{source.name} has {len(snippets):,} documents, so that is the largest size, not {max(wanted):,}."
        )
    drawn = sorted({min(size, len(snippets)) for size in wanted})
    with progress_bar() as progress:
        from streamclust.derived.evaluation.trial import trial

        timings = trial(snippets, settings, sizes=drawn, trials=trials, clock=clock, progress=progress)
    if output_format == "table":
        _print(timings)
    else:
        write_figures(timings, output_format)
    if plot:
        save(plot, [svg(_charts(timings)).encode()])


def _parse_sizes(values: Sequence[str]) -> list[int]:
    parts = " ".join(values).replace(",", " ").split()
    if not parts or not all(part.isdecimal() and len(part) < 12 and int(part) > 1 for part in parts):
        raise InputError(
            f"--sizes {','.join(values)!r} is not a list of counts of 2 or more. Write it as 100,1000,10000."
        )
    return list(map(int, parts))


def _print(timings: Sequence["TrialResult"]) -> None:
    header = [
        "Algorithm",
        *(cell for time in _TIMES.values() for cell in (time.capitalize(), "range", "mid")),
    ]
    for (size, form), rows in groupby(timings, lambda timing: (timing["documents"], timing["form"])):
        click.echo(f"{_FORMS[form]}, {size:,} documents")
        ranked = sorted(rows, key=lambda row: row["total_ms"]["mean"])
        print_table(
            header, [[r["algorithm"], *_cells(r["total_ms"]), *_cells(r["finish_ms"])] for r in ranked]
        )
    click.echo(f"Milliseconds: mean, range and mid-range. Trials: {timings[0]['trials']}.")
    click.echo("'After last' runs from the last arrival to labelled clusters.")


def _cells(times: Mapping[str, float]) -> list[str]:
    digits = 2 if times["mean"] < 10 else 1 if times["mean"] < 100 else 0
    mean, least, most, middle = (f"{times[name]:,.{digits}f}" for name in ("mean", "min", "max", "mid_range"))
    return [mean, f"{least}–{most}", middle]


def _charts(timings: Sequence["TrialResult"]) -> list[Bars] | list[Curves]:
    means: dict[str, dict[str, dict[int, float]]] = defaultdict(lambda: defaultdict(dict))
    for timing in timings:
        for key, time in _TIMES.items():
            title = f"{_FORMS[timing['form']]}: {time}, ms"
            means[title][timing["algorithm"]][timing["documents"]] = timing[key]["mean"]
    size = timings[0]["documents"]
    if size != timings[-1]["documents"]:
        return [Curves(f"{title} by documents", points) for title, points in means.items()]
    return [
        Bars(f"{title} for {size:,} documents", {name: by_size[size] for name, by_size in points.items()})
        for title, points in means.items()
    ]
