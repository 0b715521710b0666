"""The columns and cells of the user's rows, given back with their clusters added."""

import csv
import io
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain, count
from typing import TYPE_CHECKING, Any

from streamclust.cli.output import CONTROLS, to_json, write
from streamclust.core.records import Snippet
from streamclust.sources.spreadsheet import inert

if TYPE_CHECKING:
    from streamclust.core.engine import BaseEngine

Row = dict[str, Any]


def own_fields(snippet: Snippet, key: str) -> Mapping[str, Any]:
    """The record that a snippet came from. A plain line has none, so it gets one."""
    if snippet.fields is not None:
        return snippet.fields
    extras = {"title": snippet.title, "url": snippet.url}
    return {"id": key, "text": snippet.text, **{name: value for name, value in extras.items() if value}}


def _prefixes(engine: "BaseEngine") -> list[str]:
    names = engine.settings.algorithms
    return [f"{name.replace('-', '_')}_" for name in names] if len(names) > 1 else [""]


def theme_columns(engine: "BaseEngine") -> list[str]:
    return [f"{prefix}theme" for prefix in _prefixes(engine)]


def cluster_columns(engine: "BaseEngine", *, divided: bool = False) -> list[str]:
    prefixes = _prefixes(engine)
    levels = ("cluster", "subcluster") if divided else ("cluster",)
    return [f"{prefix}{level}_{part}" for prefix in prefixes for level in levels for part in ("id", "label")]


def unused_names(names: Sequence[str], taken: Collection[str]) -> list[str]:
    """The names, all with _2 or a later number added if the user has a column by any of them."""
    folded = {str(name).casefold() for name in taken}
    suffixes = chain([""], (f"_{number}" for number in count(2)))
    suffix = next(suffix for suffix in suffixes if folded.isdisjoint(name + suffix for name in names))
    return [name + suffix for name in names]


def write_csv(rows: Iterable[Iterable[object]]) -> None:
    cell = _terminal_cell if sys.stdout.isatty() else _cell
    text = io.StringIO()
    csv.writer(text).writerows(map(cell, row) for row in rows)
    write(text.getvalue().encode(errors="replace"))


def _cell(value: object) -> object:
    if isinstance(value, str):
        return inert(value)
    return to_json(value).decode() if isinstance(value, (dict, list)) else value


def _terminal_cell(value: object) -> object:
    value = _cell(value)
    return _cell(CONTROLS.sub("", value)) if isinstance(value, str) else value
