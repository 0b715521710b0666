"""A snippet as one line, wherever it stands for its cluster."""

import re

from streamclust.core.records import Snippet
from streamclust.core.text.markup import plain

_READ = 2000
_CURT_WORDS, _CURT_BYTES = 3, 24
"""The most in a title such as "Help" or "Re: Your order". Bytes are the measure for scripts without spaces."""
_TAG_AS_A_WORD = re.compile(
    r"""(?<![^\s"'`(])(?:<|&lt;)(?!br\b)(?=(\w+)(?:>|&gt;)(?![\w<&]))""", re.IGNORECASE
)
_WIDE_BRACKET = "\uff1c"
"""It starts no tag, and `plain` ends by folding it to "<"."""


def one_line(snippet: Snippet) -> str:
    """Its title, or else its text, without markup. The text follows a title that is too short to say much."""
    words = _words(snippet.title) if snippet.title else []
    title = " ".join(words)
    if len(words) > _CURT_WORDS or len(title.encode(errors="replace")) > _CURT_BYTES:
        return title
    text = " ".join(_words(snippet.text))
    return text if text.startswith(title) else f"{title} – {text}" if text else title


def _words(text: str) -> list[str]:
    """A tag that stands as a word and is never closed is being talked about, and stays."""

    def bracket(tag: re.Match[str]) -> str:
        return tag[0] if f"/{tag[1]}>" in text or f"/{tag[1]}&gt;" in text else _WIDE_BRACKET

    start = text[:_READ]
    return plain(_TAG_AS_A_WORD.sub(bracket, start) if "<" in start or "&" in start else start).split()
