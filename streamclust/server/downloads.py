"""Files to download. A function that returns a call has copied the window, so the call suits another thread."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any

from aiohttp import web

from streamclust.core.engine import BaseEngine, Clustering
from streamclust.derived.tables import topic_table, window_rows
from streamclust.derived.themes import Themer
from streamclust.errors import InputError
from streamclust.runtime.storage.tables.text import csv_blocks, to_json
from streamclust.server.parameters import flag, format_of

_ITEMS_A_PART = 50
_TYPES = {
    "json": "application/json",
    "csv": "text/csv; charset=utf-8",
    "html": "text/html; charset=utf-8",
    "markdown": "text/markdown; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


def wanted(request: web.Request) -> tuple[str, str]:
    """The format, and the table if that is CSV."""
    form, table = format_of(request, "json", "csv", "xlsx"), request.query.get("table", "rows").lower()
    if table != "rows" and (table, form) != ("topics", "csv"):
        raise InputError(f"There is no table {table[:40]!r} as {form}. Use table=topics with format=csv.")
    return form, table


def csv_body(request: web.Request, rows: Iterable[Iterable[object]]) -> bytes:
    return b"".join(csv_blocks(rows, bom=flag(request, "bom", False)))


def tables(
    request: web.Request, engine: BaseEngine, clustering: Clustering, themer: Themer
) -> Callable[[], bytes]:
    form, table = wanted(request)
    if table == "topics":
        main = topic_table(engine, [clustering], [themer])
    else:
        main = window_rows(engine, clustering, themer, with_ids=flag(request, "snippet_ids", False))
    topics = topic_table(engine, [clustering], [themer]) if form == "xlsx" else None

    def body() -> bytes:
        made = main()
        if not topics:
            return csv_body(request, chain([made.columns], made.cells()))
        from streamclust.runtime.storage.tables.xlsx import workbook

        return workbook(made, topics())

    return body


def json_parts(report: dict[str, Any]) -> Iterator[bytes]:
    """In one call, a report's long lists would hold the interpreter's lock throughout."""
    for at, (name, value) in enumerate(report.items()):
        yield b"%b%b:" % (b"," if at else b"{", to_json(name))
        if name in ("clusters", "snippets"):
            rest = iter(value)
            yield to_json(list(islice(rest, _ITEMS_A_PART)))[:-1]
            while items := list(islice(rest, _ITEMS_A_PART)):
                yield b"," + to_json(items)[1:-1]
            yield b"]"
        else:
            yield to_json(value)
    yield b"}"


def with_snippets(engine: BaseEngine) -> Callable[[dict[str, Any]], bytes]:
    """The call takes the report of this moment."""
    snippets = engine.snippets()

    def body(report: dict[str, Any]) -> bytes:
        listed = (
            {"id": id, "title": s.title, "text": s.text, "url": s.url, "time": s.time, "fields": s.fields}
            for id, s in snippets
        )
        return b"".join(json_parts(report | {"snippets": listed}))

    return body


def attachment(body: bytes, name: str, form: str) -> web.Response:
    disposition = f'attachment; filename="{name}.{"md" if form == "markdown" else form}"'
    return web.Response(body=body, headers={"Content-Type": _TYPES[form], "Content-Disposition": disposition})
