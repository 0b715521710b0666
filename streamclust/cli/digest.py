"""streamclust digest"""

import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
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
    ids_option,
    setting_options,
    settings_from,
)
from streamclust.cli.output import CONTROLS, json_lines, printable, warn, write, write_csv
from streamclust.cli.saving import (
    OUTPUT_FILE,
    check_outputs,
    format_of,
    require_suffix,
    require_writable,
    save,
)
from streamclust.errors import InputError
from streamclust.runtime.storage.tables.text import csv_blocks

if TYPE_CHECKING:
    from streamclust.derived.history.digest import Digest
    from streamclust.derived.history.ledger import Ledger

_FORMATS = ("table", "json", "csv", "markdown", "html")
_BY_SUFFIX = {"html": "html", "md": "markdown", "csv": "csv", "json": "json"}
_FOR_A_STATE = {"state", "since", "until", "timezone", "by", "limit", "output_format", "output", "files"}


@click.command(cls=Sectioned, common="since until output format state by")
@click.argument("files", metavar="[FILE...]", nargs=-1)
@click.option(
    "--state", metavar="DIR", type=click.Path(path_type=Path), help="Read a state, even one that is in use."
)
@click.option("--since", metavar="WHEN", help="A date, month or time, a length such as 30d, or yesterday.")
@click.option("--until", metavar="WHEN", help="The same. The span ends just before it.")
@click.option(
    "--timezone", "--tz", metavar="ZONE", help="Such as Asia/Kolkata, +05:30 or local. Default: UTC."
)
@click.option(
    "--by",
    type=click.Choice(["hour", "day", "week", "month", "year"], case_sensitive=False),
    help="Instead, list each topic's count in each such period.",
)
@click.option(
    "--limit", "-n", metavar="N", type=click.IntRange(min=1), help="Topics in a section. Default: 10."
)
@click.option(
    "--format",
    "-f",
    "output_format",
    type=click.Choice(_FORMATS, case_sensitive=False),
    default="table",
    help="A table by default. html is one page with charts.",
)
@click.option(
    "--output",
    "-o",
    metavar="FILE",
    type=OUTPUT_FILE,
    help="Save it as .html (with charts), .md, .csv or .json.",
)
@algorithm_option("The algorithm that clusters the files.")
@setting_options
@ids_option
@field_options
def digest(**options: Any) -> None:
    """Tell which topics were largest, new, growing or ended.

    It compares a span with the one before, by default the latest day or week of the data. Lengths count back
    from now for a state, and from the newest row for files.

    \b
      streamclust digest tickets.csv --since 30d -o digest.html
      streamclust digest tickets.csv --since 2026-03 --until 2026-04
      streamclust digest --state saved/ --since yesterday --until today
      streamclust digest tickets.csv --by week -o weeks.csv
    """
    state, form, by, output = options["state"], options["output_format"], options["by"], options["output"]
    if output:
        require_suffix(output, "--output", _BY_SUFFIX)
        require_writable(output, "--output")
        form = _BY_SUFFIX[format_of(output)]
        check_outputs(options, options["files"], form)
    if bool(state) == bool(options["files"]):
        raise InputError("A digest is of files or of a saved state. Give either FILE or --state DIR.")
    if by and (form in ("markdown", "html") or options["limit"]):
        raise InputError("--by lists all counts, as a table, json or csv. Use one of those, without --limit.")
    asked = checked_span(options)

    from streamclust.derived.history import digest as digests

    span = digests.Span(*asked)
    with _saved(options) if state else nullcontext(_clustered(options)) as ledger:
        if by:
            counts = digests.topic_counts(ledger, by, span)
        else:
            result = digests.digest(ledger, span, options["limit"] or digests.LIMIT)
    if by:
        _write_counts(counts, by, form, output)
    else:
        _write_digest(result, form, output)


def _saved(options: Options) -> AbstractContextManager["Ledger"]:
    if flag := first_given(digest, options, but=_FOR_A_STATE):
        raise InputError(f"A digest reads a state with the settings that it has. Leave out {flag}.")
    from streamclust.runtime.storage import state

    return state.reading_history(options["state"])


def _clustered(options: Options) -> "Ledger":
    from streamclust.cli.run import Run
    from streamclust.derived.history import History

    source = file_source(options, in_time_order=False)
    settings = settings_from(options, query=source.query, window=None, recorded=source.settings)
    if len(settings.algorithms) > 1 and options["algorithms"]:
        raise InputError("A digest is of the topics of one algorithm. Name only one.")
    run = Run(settings, options)
    history = History.of(run.consumer.engine).keep("all")
    run.consume([source], view="progress")
    run.require_whole_input()
    return history.ledger()


def _write_digest(result: "Digest", form: str, output: Path | None) -> None:
    if form == "json":
        _deliver(json_lines([result.as_dict()]), output)
    elif form == "csv":
        _deliver_rows(result.rows(), output)
        for note in result.notes:
            warn(note)
    elif form == "table":
        click.echo("\n".join(_table(result, shutil.get_terminal_size((100, 24)).columns)))
    else:
        _deliver(CONTROLS.sub("", result.html() if form == "html" else result.markdown()).encode(), output)


def _deliver(data: bytes, output: Path | None) -> None:
    if output:
        save(output, [data])
    else:
        write(data)


def _deliver_rows(rows: Iterator[list[object]], output: Path | None) -> None:
    if output:
        save(output, csv_blocks(rows, bom=True))
    else:
        write_csv(rows)


def _table(result: "Digest", width: int) -> Iterator[str]:
    from textwrap import fill

    from streamclust.cli.drawing import clip
    from streamclust.derived.history.forms import difference, heading, sections, summary

    yield click.style(heading(result), bold=True)
    yield from (fill(text, width) for text in (summary(result), *result.notes))
    for title, topics in sections(result):
        yield "\n" + click.style(title, bold=True)
        yield click.style(f"{'Count':>8} {'Before':>8} {'Change':>8}  Topic", dim=True)
        for topic in topics:
            counts = f"{topic.count:>8,} {topic.previous:>8,} {difference(topic):>8}  "
            room = max(width - len(counts), 20)
            label = click.style(clip(topic.label, room - len(str(topic.id)) - 2), bold=True)
            yield f"{counts}{label} #{topic.id}"
            for sample in topic.samples[:1]:
                yield " " * len(counts) + click.style(clip(sample.text, room), dim=True)


def _write_counts(counts: list[dict[str, Any]], by: str, form: str, output: Path | None) -> None:
    from streamclust.derived.history.digest import count_rows

    if form == "json":
        _deliver(json_lines([{"by": by, "counts": counts}]), output)
    elif form == "csv":
        _deliver_rows(count_rows(counts), output)
    else:
        start = "%Y-%m-%d %H:%M%z" if by == "hour" else "%Y-%m-%d"
        lines = [f"{by.title():<{21 if by == 'hour' else 10}} {'Count':>8}  Topic"]
        for row in counts:
            topic = f"{printable(row['label'])} #{row['id']}" if row["id"] else "(in no topic)"
            lines.append(f"{row['start']:{start}} {row['count']:>8,}  {topic}")
        click.echo("\n".join(lines))
