"""-o and --topics: a run's result as files, each of which is replaced whole or not at all."""

import os
import re
import secrets
import shutil
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import click

from streamclust.cli.options import Options, together
from streamclust.cli.output import json_lines, warn
from streamclust.cli.signals import raising_on_signal
from streamclust.errors import InputError, StreamclustError
from streamclust.runtime.storage.disk import sync
from streamclust.runtime.storage.tables.text import csv_blocks, in_blocks

if TYPE_CHECKING:
    from streamclust.derived.tables import Table

_FORMATS = ("csv", "xlsx", "parquet", "jsonl", "json")
_WRITTEN = {"output": "--output", "topics": "--topics", "html": "--html"}


def format_of(path: Path) -> str:
    return path.suffix.lower().removeprefix(".")


def require_writable(path: Path, option: str) -> None:
    """Refuse now what would fail only after a long run."""
    target = Path(os.path.realpath(path))
    if not (target.parent.is_dir() and os.access(target.parent, os.W_OK)):
        raise InputError(
            f"{option} {path}: {target.parent} is not a folder that you can write to. Use another."
        )
    if target.exists() and not target.is_file():
        raise InputError(f"{option} {path} is not an ordinary file. Use another name.")


def require_suffix(path: Path, option: str, suffixes: Collection[str]) -> None:
    if format_of(path) not in suffixes:
        raise InputError(
            f"{option} {path}: the suffix picks the format. Use a name that ends in .{', .'.join(suffixes)}."
        )


def _checked(_: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    if path is None:
        return None
    name = f"--{option.name}"
    require_suffix(path, name, _FORMATS)
    if format_of(path) == "parquet" and not find_spec("pyarrow"):
        raise InputError(
            f"{name} {path}: Parquet needs an extra. In the checkout, run: pip install '.[parquet]'"
        )
    require_writable(path, name)
    return path


OUTPUT_FILE = click.Path(dir_okay=False, writable=True, readable=False, path_type=Path)
saving_options = together(
    click.option(
        "--output",
        "-o",
        metavar="FILE",
        type=OUTPUT_FILE,
        callback=_checked,
        help="Save your rows as .csv, .xlsx (with a sheet of topics), .parquet or .jsonl, or the report as .json.",
    ),
    click.option(
        "--topics",
        metavar="FILE",
        type=OUTPUT_FILE,
        callback=_checked,
        help="Also save a table of the topics, in one of the same formats.",
    ),
)


def check_outputs(options: Options, inputs: Sequence[str], form: str | None = None) -> None:
    """Call it before the run. No file that it reads or writes otherwise may be replaced.

    `form` is the format of --output, if that is not spelled as its suffix.
    """
    output, asked = options.get("output"), options["output_format"]
    if output and asked not in ("table", form or format_of(output)):
        raise InputError(
            f"--format {asked} and --output {output} name different formats. Leave out --format."
        )
    others = (options.get(name) for name in ("settings_file", "record"))
    taken: list[str | Path] = [*inputs, *filter(None, others)]
    for name, option in _WRITTEN.items():
        if path := options.get(name):
            if any(_same_file(path, other) or _is_share(other, path) for other in taken):
                raise InputError(
                    f"{path} is both read and written by {option}, or written twice. Save under another name."
                )
            taken.append(path)


def _is_share(file: str | Path, pattern: Path) -> bool:
    """Whether a worker may save its rows to this file, by putting its number for the * in the name."""
    real, name = Path(file).resolve(), re.escape(pattern.name).replace(r"\*", r"\d+")
    return real.parent == pattern.parent.resolve() and bool(re.fullmatch(name, real.name))


def _same_file(path: Path, other: str | Path) -> bool:
    """Also by way of a link, or of standard input."""
    with suppress(OSError, ValueError):  # One of them does not exist.
        return os.path.samestat(path.stat(), os.fstat(0) if other == "-" else Path(other).stat())
    return os.path.realpath(path) == os.path.realpath(other)


def saves(options: Options) -> bool:
    return bool(options.get("output") or options.get("topics"))


def save_table(path: Path, table: "Table", topics: "Table | None" = None) -> None:
    """With `topics`, which only a workbook has room for, `table` is the rows."""

    def blocks() -> Iterable[bytes]:
        match format_of(path):
            case "csv":
                yield from csv_blocks(chain([table.columns], table.cells()), bom=True)
            case "jsonl":
                yield from map(json_lines, in_blocks(table.rows))
            case "json":
                yield json_lines([list(table.rows)])
            case "xlsx":
                from streamclust.runtime.storage.tables.xlsx import workbook

                yield workbook(table, topics) if topics else workbook(None, table)
            case "parquet":
                from streamclust.runtime.storage.tables.parquet import parquet

                yield parquet(table)

    save(path, blocks())


def save(path: Path, blocks: Iterable[bytes], remark: str = "") -> None:
    """A link keeps pointing at the file, and the file keeps its permissions."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".streamclust-{secrets.token_hex(6)}.part")
    try:
        with raising_on_signal(), draft.open("xb") as file:
            with suppress(OSError):  # It is new, or its file system has no permissions.
                shutil.copymode(target, draft)
            file.writelines(blocks)
            file.flush()
            sync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise StreamclustError(
            f"Cannot write {path} ({error.strerror}), so it is unchanged. "
            "Make room, close it in other programs, or write elsewhere."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()
    warn(f"Saved {path}. {remark}")
