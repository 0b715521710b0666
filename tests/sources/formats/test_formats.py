"""The same records in every format, with or without a telling name, give the same snippets."""

import csv
import gzip
import io
import json
from xml.sax.saxutils import escape

import msgpack
import openpyxl
import pytest

from streamclust.errors import InputError

ROWS = [
    {
        "id": "a",
        "title": "Café opens",
        "text": 'At last, the "big" day; cake',
        "url": "https://example.org/a",
    },
    {"id": "b", "title": "Rain due", "text": "Wet\nweekend", "url": "https://example.org/b"},
]
TABLE = [list(ROWS[0]), *(list(row.values()) for row in ROWS)]


def delimited(separator, above=()):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([*above, *TABLE])
    return text.getvalue()


def workbook():
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in TABLE:
        book.active.append(row)
    book.save(data)
    return data.getvalue()


def markup(outer, inner):
    return outer % "".join(inner.format(**{k: escape(v) for k, v in row.items()}) for row in ROWS)


HITS = [{"_id": row["id"], "_source": {k: v for k, v in row.items() if k != "id"}} for row in ROWS]
FILES = {
    "lines.jsonl": "\n".join(map(json.dumps, ROWS)),
    "array.json": json.dumps(ROWS),
    "pandas.json": json.dumps({key: dict(enumerate(row[key] for row in ROWS)) for key in ROWS[0]}),
    "by-id.json": json.dumps({hit["_id"]: hit["_source"] for hit in HITS}),
    "jq.json": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "elasticsearch.json": json.dumps({"took": 1, "hits": {"hits": HITS}}, indent=1),
    "pages.jsonl": "".join(json.dumps({"hits": {"hits": [hit]}}) + "\n" for hit in HITS),
    "solr.json": json.dumps({"response": {"docs": [row | {"title": [row["title"]]} for row in ROWS]}}),
    "query-searxng.json": json.dumps({"query": "news", "results": ROWS, "answers": []}) + "\n",
    "query-carrot2.json": json.dumps({"parameters": {"queryHint": "news"}, "documents": ROWS}, indent=1),
    "feed.json": json.dumps({"version": "https://jsonfeed.org/version/1.1", "title": "N", "items": ROWS}),
    "comma.csv": delimited(","),
    "bar.csv": delimited("|"),
    "titled.csv": delimited(";", [["Report, March"], ["Date:", "2024-03-01"], []]).encode("cp1252"),
    "unicode.txt": delimited("\t").encode("utf-16"),
    "book.xlsx": workbook(),
    "maps.msgpack": b"".join(map(msgpack.packb, ROWS)),
    "array.msgpack": msgpack.packb(ROWS),
    "query-carrot2.xml": markup(
        "<searchresult><query>news</query>%s</searchresult>",
        '<document id="{id}"><title>{title}</title><snippet>{text}</snippet><url>{url}</url></document>',
    ),
    "rss.xml": markup(
        '<?xml version="1.0" encoding="ISO-8859-1"?><rss version="2.0"><channel>%s</channel></rss>',
        "<item><guid>{id}</guid><title>{title}</title><description>{text}</description><link>{url}</link></item>",
    ).encode("latin-1"),
    "atom.xml": markup(
        '<feed xmlns="http://www.w3.org/2005/Atom">%s</feed>',
        '<entry><id>{id}</id><title>{title}</title><content>{text}</content><link href="{url}"/></entry>',
    ),
}


def content(name):
    return FILES[name].encode() if isinstance(FILES[name], str) else FILES[name]


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("packed", [False, True])
def test_every_format_gives_the_same_snippets(read, write, name, packed):
    result = read(write("data", gzip.compress(content(name))) if packed else write(name, content(name)))
    assert [s[:4] for s in result.snippets] == [(r["text"], r["id"], r["title"], r["url"]) for r in ROWS]
    assert result.source.query == ("news" if name.startswith("query") else None)
    assert not result.rejected


@pytest.mark.parametrize("name", FILES)
def test_a_file_cut_anywhere_is_read_or_refused(read, write, name):
    data = content(name)
    for end in range(1, len(data), len(data) // 25):
        try:
            assert read(write(name, data[:end])).snippets
        except InputError as error:
            assert name in str(error)


@pytest.mark.parametrize(
    "text",
    [
        "[ERROR] disk full\n[WARN] disk slow",
        "First thought\nSubject, date, place\nAnother thought\nAnd one more\nThe last",
        "Hello, world\nGoodbye, all",
        "<b>Bold</b> claim\n{braces} too",
        "Time, gentlemen, please\nThe bar has closed",
        "Sorry, the printer on the third floor is jammed, message\nNo, it works, thanks",
    ],
)
def test_plain_lines_are_not_taken_for_more(read, write, text):
    assert read(write("a.txt", text)).texts == text.split("\n")
