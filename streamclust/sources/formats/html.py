"""An HTML page, as one record of its title and main text."""

import re
from collections.abc import Iterator

from streamclust.sources.decoding import decode
from streamclust.sources.fields import Row
from streamclust.sources.formats.part import Head, Part

_START = re.compile(r"(?:<\?xml[^>]*>\s*)?<(?:!doctype\s+)?html", re.IGNORECASE)
_FURNITURE = (
    "script, style, noscript, template, svg, iframe, nav, aside, footer, button, select, body > header, "
    "[hidden], [role=navigation], [role=banner], [role=contentinfo]"
)
_BLOCKS = "p, div, br, li, dt, dd, td, th, h1, h2, h3, h4, h5, h6, pre, blockquote, section, article"
_BREAK = "\u2029"


def matches(head: Head) -> bool:
    return head.suffix in (".html", ".htm") or bool(_START.match(head.text))


def read(chunks: Iterator[bytes], name: str) -> Iterator[Part]:
    yield Part([page_fields("".join(decode(chunks, name)))])


def page_fields(html: str) -> Row:
    """Take the title and the main text, one line for each block, without menus, scripts and footers."""
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(html)
    heading = page.css_first("head > title") or page.css_first("h1")
    title = " ".join(heading.text().split()) if heading else ""
    for node in reversed(page.css(_FURNITURE)):  # inner ones first
        node.decompose()
    for node in page.css(_BLOCKS):
        node.insert_before(_BREAK)
        node.insert_after(_BREAK)
    articles = page.css("article")
    main = page.css_first("main, [role=main]") or (articles[0] if len(articles) == 1 else page.body)
    lines = (" ".join(block.split()) for block in (main.text() if main else "").split(_BREAK))
    return {"title": title, "text": "\n".join(line for line in lines if line and line != title)}
