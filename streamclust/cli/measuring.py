"""What trial and compare share: their options, input, progress bar and output."""

import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from streamclust.cli.options import (
    Command,
    algorithm_option,
    file_options,
    format_option,
    setting_options,
    together,
)
from streamclust.cli.output import warn, write_csv, write_json
from streamclust.core.records import Snippet
from streamclust.errors import InputError

if TYPE_CHECKING:
    from streamclust.derived.evaluation.runs import Progress
    from streamclust.sources.files import FileSource
    from streamclust.sources.protocol import Rejected

_REDRAW_SECONDS = 0.1


def measuring_options(default_algorithms: str) -> Callable[[Command], Command]:
    return together(
        format_option("A table (the default), or the same figures as JSON, JSON Lines or CSV."),
        algorithm_option(
            f"One that `streamclust algorithms` lists, or all. Repeatable. Default: {default_algorithms}."
        ),
        click.option(
            "--plot",
            metavar="FILE.svg",
            type=click.Path(dir_okay=False, writable=True, path_type=Path),
            callback=_check_plot,
            help="Also draw the result as an SVG image.",
        ),
        click.option(
            "--cpu-time",
            "clock",
            is_flag=True,
            callback=lambda _context, _option, cpu: time.process_time if cpu else time.perf_counter,
            help="Count processor time, not elapsed time. Use it on a busy machine.",
        ),
        setting_options,
        file_options,
    )


def _check_plot(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
    if path and path.suffix.lower() != ".svg":
        raise InputError(f"--plot {path}: plots are SVG images. Give a name that ends in .svg.")
    if path and not path.parent.is_dir():
        raise InputError(f"--plot {path}: there is no folder {path.parent}. Make it, or give another path.")
    return path


def read_all(source: "FileSource") -> list[Snippet]:
    """Read the input before any clock starts."""
    import asyncio

    async def read() -> list[Snippet]:
        snippets: list[Snippet] = []
        rejected: list[Rejected] = []
        async for batch in source.batches():
            snippets += batch.snippets
            rejected += batch.rejected
            for note in batch.notes:
                warn(note)
        if rejected:
            place, reason = rejected[0]
            warn(f"Records left out: {len(rejected):,}. The first is {place}: {reason}")
        return snippets

    snippets = asyncio.run(read())
    if len(snippets) < 2:
        raise InputError(f"{source.name} has fewer than two snippets. Give a file with more.")
    return snippets


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    """Drawn on a terminal, and only between runs: a thread that redrew it would add to their times."""
    from rich import progress
    from rich.console import Console

    from streamclust.cli.signals import quitting_on_signal

    columns = progress.BarColumn(), progress.TaskProgressColumn(), "{task.description}"
    console = Console(stderr=True)
    bar = progress.Progress(
        *columns, console=console, auto_refresh=False, transient=True, disable=not sys.stderr.isatty()
    )
    task, drawn = bar.add_task("", total=1), 0.0

    def advance(doing: str, share: float) -> None:
        nonlocal drawn
        if not share or time.monotonic() - drawn > _REDRAW_SECONDS:
            bar.update(task, description=doing, completed=share, refresh=True)
            drawn = time.monotonic()

    with quitting_on_signal(), bar:
        console.show_cursor()  # A signal quits at once, and would leave it hidden.
        yield advance


def write_figures(rows: Sequence[Mapping[str, Any]], output_format: str) -> None:
    """As json, jsonl or csv."""
    if output_format == "csv":
        flat = [dict(_cells(row)) for row in rows]
        write_csv([flat[0], *(row.values() for row in flat)])
    else:
        write_json(*([rows] if output_format == "json" else rows))


def _cells(row: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in row.items():
        if isinstance(value, dict):
            yield from ((f"{name}_{part}", figure) for part, figure in value.items())
        else:
            yield name, value


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Names on the left, then figures. None of it is users' text."""
    first, *widths = (max(map(len, column)) for column in zip(header, *rows, strict=True))
    for name, *cells in (header, *rows):
        line = "  ".join([name.ljust(first), *map(str.rjust, cells, widths)])
        click.secho(line, bold=name == header[0] or None)
    click.echo()
