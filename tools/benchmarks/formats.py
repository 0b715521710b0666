"""`streamclust cluster` on each file format."""

import csv
import gzip
import io
from collections.abc import Callable, Sequence
from functools import partial
from html import escape
from pathlib import Path

import msgpack
import openpyxl
import orjson

from benchmarks.measuring import Bench, Table, command

Texts = Sequence[str]


def _records(texts: Texts) -> list[dict[str, str]]:
    return [{"id": str(number), "text": text} for number, text in enumerate(texts, 1)]


def _json_lines(texts: Texts) -> bytes:
    return b"".join(orjson.dumps(record) + b"\n" for record in _records(texts))


def _csv(texts: Texts) -> bytes:
    file = io.StringIO()
    csv.writer(file).writerows([("id", "text"), *enumerate(texts, 1)])
    return file.getvalue().encode()


def _workbook(texts: Texts) -> bytes:
    file, book = io.BytesIO(), openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in [("id", "text"), *enumerate(texts, 1)]:
        sheet.append(row)
    book.save(file)
    return file.getvalue()


def _markup(whole: str, each: str, texts: Texts) -> bytes:
    return whole.format("\n".join(each.format(n, escape(text)) for n, text in enumerate(texts, 1))).encode()


_WRITERS: dict[str, Callable[[Texts], bytes]] = {
    "jsonl": _json_lines,
    "jsonl.gz": lambda texts: gzip.compress(_json_lines(texts), 1),
    "json": lambda texts: orjson.dumps(_records(texts)),
    "csv": _csv,
    "txt": lambda texts: "\n".join(texts).encode(),
    "msgpack": lambda texts: b"".join(map(msgpack.packb, _records(texts))),
    "xlsx": _workbook,
    "xml": partial(
        _markup, "<searchresult>{}</searchresult>", '<document id="{}"><snippet>{}</snippet></document>'
    ),
    "rss": partial(
        _markup,
        '<rss version="2.0"><channel>{}</channel></rss>',
        "<item><guid>{}</guid><description>{}</description></item>",
    ),
}
_PAGE = "<!doctype html><html><body><nav><a href='/'>Home</a></nav><main>{}</main></body></html>"


def write(bench: Bench, texts: Texts, suffix: str = "jsonl") -> Path:
    path = bench.folder / f"{len(texts)}.{suffix}"
    path.write_bytes(_WRITERS[suffix](texts))
    return path


def _pages(bench: Bench, texts: Texts) -> Path:
    (folder := bench.folder / f"{len(texts)}-pages").mkdir(exist_ok=True)
    for number, text in enumerate(texts):
        (folder / f"{number}.html").write_bytes(_markup(_PAGE, "<p>{1}</p>", [text]))
    return folder


def run(bench: Bench) -> None:
    def seconds(path: Path) -> float:
        return bench.once(partial(command, "cluster", path, "--format", "json"))

    seconds(write(bench, bench.streams[0]))  # compiles, if that is due
    table = Table("`streamclust cluster`, by file format", "Seconds, whole process", bench.sizes)
    for suffix in _WRITERS:
        table.row(suffix, [seconds(write(bench, texts, suffix)) for texts in bench.streams])
    table.row("A folder of HTML", [seconds(_pages(bench, texts)) for texts in bench.streams[:2]])
