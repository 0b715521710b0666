"""What a fetched page says, links to, and asks of robots."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser
from yarl import URL

from streamclust.sources.formats.html import main_fields
from streamclust.sources.pages.addresses import as_link
from streamclust.sources.pages.robots import PRODUCT

TYPES = ("text/html", "application/xhtml+xml", "text/plain")
MOST_CHARACTERS = 20_000
"""Of a page's text. The window holds it in memory, and its topic is plain long before."""
_LONGEST_TITLE = 500
_MOST_TAGS = 60_000
"""Parsing takes time quadratic in the depth of nesting."""
_ADDRESSEE = re.compile(r"\s*(?!max-|unavailable_after)([\w-]+)\s*:")


class Unavailable(Exception):
    """Why a page cannot be had."""


class Page(NamedTuple):
    url: URL
    """Where it was found, after redirects."""
    title: str
    text: str
    links: list[str]
    """As written, and relative to `base`. Those marked nofollow are left out."""
    base: URL
    indexable: bool

    def urls(self) -> list[URL]:
        return [url for link in dict.fromkeys(self.links) if (url := as_link(link, self.base))]

    def require_text(self) -> None:
        if not self.indexable:
            raise Unavailable("it is marked noindex")
        if not self.text:
            raise Unavailable("it has no main text")


def read_page(url: URL, body: bytes, kind: str, charset: str | None, robots_headers: Iterable[str]) -> Page:
    asked = [
        value
        for value in map(str.lower, robots_headers)
        if not (addressee := _ADDRESSEE.match(value)) or addressee[1] == PRODUCT
    ]
    try:
        # To the web, ISO-8859-1 means its superset.
        document = (
            body.decode(charset.lower().replace("iso-8859-1", "cp1252"), "replace") if charset else body
        )
    except (LookupError, ValueError):
        raise Unavailable("its character encoding is unknown") from None
    title, links, base = "", [], url
    if kind == "text/plain":
        text = (document.encode(errors="replace") if isinstance(document, str) else document).decode(
            "utf-8-sig", "replace"
        )
    elif body.count(b"<") - body.count(b"</") > _MOST_TAGS:
        raise Unavailable(f"it is over the limit of {_MOST_TAGS:,} tags")
    else:
        tree = LexborHTMLParser(
            document.lstrip("\ufeff") if isinstance(document, str) else body, encoding=True
        )
        metas = tree.css(f"meta[name=robots i], meta[name={PRODUCT} i]")
        asked += [(meta.attributes.get("content") or "").lower() for meta in metas]
        links = [a.attributes["href"] or "" for a in tree.css("a[href]:not([rel~=nofollow i])")]
        if given := tree.css_first("base[href]"):
            base = as_link(given.attributes["href"] or "", url) or url
        fields = main_fields(tree)
        title, text = fields["title"], fields["text"]
    # In "max-image-preview: none", none is a value and no directive.
    words = set(re.findall(r"[\w-]+", re.sub(r"max-[\w-]+\s*:\s*\w+", "", ",".join(asked))))
    links = links if words.isdisjoint(("nofollow", "none")) else []
    indexable = words.isdisjoint(("noindex", "none"))
    return Page(url, title[:_LONGEST_TITLE], text.strip()[:MOST_CHARACTERS], links, base, indexable)
