"""An HTML page, as one record of its title and main text."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from streamclust.sources.decoding import decode
from streamclust.sources.fields import Row
from streamclust.sources.formats.part import Head, Part
from streamclust.sources.hints import NO_HINTS, Hints

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser

_START = re.compile(r"(?:<\?xml[^>]*>\s*)?<(?:!doctype\s+)?html", re.IGNORECASE)
_FURNITURE = (
    "script, style, noscript, template, svg, iframe, nav, aside, footer, button, select, body > header, "
    "dialog, [hidden], [role=navigation], [role=banner], [role=contentinfo], [role=complementary], [role=dialog]"
)
_BLOCKS = "p, div, br, li, dt, dd, td, th, h1, h2, h3, h4, h5, h6, pre, blockquote, section, article"
_BREAK = "\u2029"
_LINK_EDGE = "\ufdd0"
_WORD_CHARACTER = re.compile(r"\w")
_LEAST_UNLINKED = 0.2


def matches(head: Head) -> bool:
    return head.suffix in (".html", ".htm") or bool(_START.match(head.text))


def read(chunks: Iterator[bytes], name: str, hints: Hints = NO_HINTS) -> Iterator[Part]:
    yield Part([page_fields("".join(decode(chunks, name, hints.encoding)))])


def page_fields(html: str) -> Row:
    from selectolax.lexbor import LexborHTMLParser

    return main_fields(LexborHTMLParser(html))


def main_fields(page: "LexborHTMLParser") -> Row:
    """Take the title and the main text, one line for each block. Menus, scripts and footers are cut out."""
    heading = page.css_first("head > title") or page.css_first("h1")
    title = " ".join(heading.text().split()) if heading else ""
    for node in reversed(page.css(_FURNITURE)):  # inner ones first
        node.decompose()
    for node in page.css(_BLOCKS):
        node.insert_before(_BREAK)
        node.insert_after(_BREAK)
    for node in page.css("a[href]"):
        node.insert_before(_LINK_EDGE)
        node.insert_after(_LINK_EDGE)
    articles = page.css("article")
    main = page.css_first("main, [role=main]") or (articles[0] if len(articles) == 1 else page.body)
    lines = _prose(main.text() if main else "")
    return {"title": title, "text": "\n".join(line for line in lines if line and line != title)}


def _prose(text: str) -> Iterator[str]:
    """The blocks, without those that are nearly all links: a menu need not be marked as one."""
    in_link = False
    for block in text.split(_BREAK):
        pieces = block.split(_LINK_EDGE)
        line, unlinked = "".join(pieces), "".join(pieces[in_link::2])
        in_link ^= len(pieces) % 2 == 0
        if line == unlinked or _letters(unlinked) > _LEAST_UNLINKED * _letters(line):
            yield " ".join(line.split())


def _letters(text: str) -> int:
    return len(_WORD_CHARACTER.findall(text))
