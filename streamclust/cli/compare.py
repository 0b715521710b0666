"""streamclust compare"""

import shutil
import sys
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import click

from streamclust.cli.help import Sectioned
from streamclust.cli.measuring import measuring_options, print_table, progress_bar, read_all, write_figures
from streamclust.cli.options import file_source, settings_from
from streamclust.cli.output import printable, warn
from streamclust.cli.saving import save
from streamclust.core.batch import ALL_ALGORITHMS
from streamclust.core.records import Snippet
from streamclust.derived.evaluation.charts import Bars, svg
from streamclust.errors import InputError

_AGAINST_TRUTH = {
    "ari": "ARI",
    "nmi": "NMI",
    "purity": "Purity",
    "pairwise_f": "Pairwise F",
    "bcubed_f": "B-cubed F",
    "outlier_f": "Outlier F",
}
_ALWAYS = {
    "clusters": "Clusters",
    "coverage": "Coverage",
    "overlap": "Overlap",
    "cohesion": "Cohesion",
    "snippet_tolerance": "Tolerance",
    "total_ms": "Total ms",
}
_VARIED = {
    name: name for name in ("granularity", "similarity", "stemmer", "language", "window", "model", "query")
} | {"clusters": "clusters_asked"}
"""The settings that may be given several values, each with its name among the figures."""
_STYLES = {"clusters": ",.0f", "total_ms": ",.1f"}


@click.command(cls=Sectioned, common="truth algorithm group-by")
@click.option("--truth", metavar="FIELD", help="The column or dotted path of each row's true topic.")
@click.option(
    "--group-by",
    metavar="FIELD",
    help="Cluster the rows of each value apart, with the value as their query, and average the figures.",
)
@measuring_options("all")
def compare(
    truth: str | None,
    group_by: str | None,
    output_format: str,
    plot: Path | None,
    clock: Callable[[], float],
    **options: Any,
) -> None:
    """Score the clusters of several algorithms or settings.

    It gives coverage, overlap, cohesion, time, sample labels, and tolerance: how well the clusters of 50-word
    excerpts agree with those of whole texts. With --truth it also scores them against the true topics.

    Repeat a setting, as in --granularity 1 --granularity 3, to get a row for each value.
    """
    source = file_source(options, in_time_order=False)
    given = {name: list(dict.fromkeys(options[name])) or [None] for name in _VARIED}
    choices = [dict(zip(given, values, strict=True)) for values in product(*given.values())]
    varied = [name for name, values in given.items() if len(values) > 1]
    query = None if group_by else source.query
    variants = [
        settings_from(options | choice, query=query, window=None, default=["all"], every=ALL_ALGORITHMS)
        for choice in choices
    ]
    snippets = read_all(source)
    topics = None if truth is None else _values(snippets, truth, "--truth", source.name)
    groups: dict[str | None, list[int]] = defaultdict(list)
    keys = (
        [None] * len(snippets) if group_by is None else _values(snippets, group_by, "--group-by", source.name)
    )
    for position, key in enumerate(keys):
        groups[key].append(position)
    if group_by and None in groups:
        warn(f"Rows with no {group_by!r} are a group of their own: {len(groups[None]):,}.")
    if len(groups) == len(snippets):
        raise InputError(
            f"--group-by: no two rows have the same {group_by!r}. Name a field such as the query."
        )

    with progress_bar() as progress:
        from streamclust.derived.evaluation.comparison import Case, compare

        scores: list[dict[str, Any]] = []
        for done, (choice, settings) in enumerate(zip(choices, variants, strict=True)):
            cases = [
                Case(
                    settings.query or key or "",
                    [snippets[n] for n in rows],
                    topics and [topics[n] for n in rows],
                )
                for key, rows in groups.items()
            ]

            def advance(doing: str, share: float, done: int = done) -> None:
                progress(doing, (done + share) / len(variants))

            shown = {_VARIED[name]: choice[name] for name in varied}
            found = compare(cases, settings, clock=clock, progress=advance)
            scores += [{"algorithm": row["algorithm"]} | shown | row for row in found]
    algorithms = variants[0].algorithms
    scores.sort(key=lambda row: algorithms.index(row["algorithm"]))
    named = [row | {"algorithm": _name(row, varied)} for row in scores]
    if output_format == "table":
        _print(named, len(groups))
    else:
        write_figures(scores, output_format)
    if plot:
        save(plot, [svg(_charts(named)).encode()])


for _option in compare.params:
    _option.multiple |= _option.name in _VARIED


def _name(row: Mapping[str, Any], varied: Sequence[str]) -> str:
    """Such as "hybrid, granularity 3"."""
    values = {name: row[_VARIED[name]] for name in varied}
    parts = (f"{name} {value:{'g' if isinstance(value, float) else ''}}" for name, value in values.items())
    return printable(", ".join([row["algorithm"], *parts]))


def _values(snippets: Sequence[Snippet], field: str, option: str, name: str) -> list[str | None]:
    """Each row's value, or None for an empty one. Values that differ only in case or spacing are one."""
    from streamclust.sources.fields import as_text, column, list_fields

    rows = [dict(snippet.fields or {}) for snippet in snippets]
    spellings = {key: None for row in rows for key in row if key.casefold() == field.casefold()}
    found = column(rows, [field] if field in spellings else [field, *spellings])
    values = [" ".join(as_text(value).lower().split()) or None for value in found]
    if not any(values):
        raise InputError(
            f"{name}: no row has a value for {field!r} (fields: {list_fields(rows) or 'none'}). "
            f"Give {option} a field that is filled in."
        )
    return values


def _print(scores: Sequence[Mapping[str, Any]], cases: int) -> None:
    from streamclust.cli.drawing import clip

    def cell(row: Mapping[str, Any], name: str) -> str:
        return "-" if row[name] is None else format(row[name], _STYLES.get(name, ".3f"))

    judged = "ari" in scores[0]
    if judged:
        scores = sorted(scores, key=lambda row: -(row["ari"] or 0))
    for columns in (_AGAINST_TRUTH, _ALWAYS) if judged else (_ALWAYS,):
        rows = [[row["algorithm"], *(cell(row, name) for name in columns)] for row in scores]
        print_table(["Algorithm", *columns.values()], rows)
    indent = max(len("Algorithm"), *(len(row["algorithm"]) for row in scores)) + 2
    width = shutil.get_terminal_size().columns - indent if sys.stdout.isatty() else 1000
    click.secho("Algorithm".ljust(indent) + "Best labels", bold=True)
    for row in scores:
        click.echo(row["algorithm"].ljust(indent) + clip(" · ".join(row["labels"]) or "-", width))
    if cases > 1:
        click.echo(f"\nFigures are means over {cases:,} groups. The labels are the first group's.")
    if scores[0]["snippet_tolerance"] is None:
        click.echo("\nTolerance is not measured, since no text is longer than an excerpt.")


def _charts(scores: Sequence[Mapping[str, Any]]) -> list[Bars]:
    charts = [
        Bars(title, {row["algorithm"]: row[name] for row in scores if row.get(name) is not None})
        for name, title in (_AGAINST_TRUTH | _ALWAYS).items()
    ]
    return [chart for chart in charts if chart.values]
