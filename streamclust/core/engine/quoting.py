"""A snippet as one line, wherever it stands for its cluster."""

import re

from streamclust.core.records import Snippet
from streamclust.core.text.markup import plain

_READ = 2000
_TAG_AS_A_WORD = re.compile(
    r"""(?<![^\s"'`(])(?:<|&lt;)(?!br\b)(?=(\w+)(?:>|&gt;)(?![\w<&]))""", re.IGNORECASE
)
_WIDE_BRACKET = "\uff1c"
"""It starts no tag, and `plain` ends by folding it to "<"."""


def one_line(snippet: Snippet) -> str:
    """Its title, or else its text, without markup."""
    return " ".join((snippet.title and _words(snippet.title)) or _words(snippet.text))


def _words(text: str) -> list[str]:
    """A tag that stands as a word and is never closed is being talked about, and stays."""

    def bracket(tag: re.Match[str]) -> str:
        return tag[0] if f"/{tag[1]}>" in text or f"/{tag[1]}&gt;" in text else _WIDE_BRACKET

    start = text[:_READ]
    return plain(_TAG_AS_A_WORD.sub(bracket, start) if "<" in start or "&" in start else start).split()
