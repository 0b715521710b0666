"""Turn a snippet as delivered into plain text in one Unicode form.

A snippet is rarely a document, and `List<String>` or `a<b` in one is text. So only tags that HTML
defines are removed, where an HTML parser would swallow all of them.
"""

import functools
import html
import re
import unicodedata

_INLINE = (
    "a|abbr|b|bdi|big|cite|code|del|em|font|i|img|ins|kbd|mark|q|s|samp|small|span|strike|strong|sub|sup|"
    "time|tt|u|var|wbr"
)
_BLOCK = (
    "article|aside|audio|blockquote|body|br|button|caption|center|dd|details|div|dl|dt|figcaption|figure|footer|"
    "form|h[1-6]|head|header|hr|html|iframe|input|label|li|link|main|meta|nav|noscript|ol|p|picture|pre|section|"
    "source|summary|table|tbody|td|tfoot|th|thead|title|tr|ul|video"
)
_MARKUP = re.compile(
    rf"<(?:/?(?:({_INLINE})|{_BLOCK})(?:\s[^<>=]*=[^<>]*|\s*/?)>"
    r"|(script|style)(?:\s[^<>]*)?>(?:(?!</?\2).)*+</\2>|!--(?:(?!<!--|-->).)*+-->|!doctype[^<>]*>"
    r"|(?-i:[@#][!&]?[A-Z\d]{6,}(?:\|[^<>]*)?|!here|!channel|!everyone)>)",  # mentions in Slack and Discord
    re.IGNORECASE | re.DOTALL,
)
_ENTITY = re.compile(r"&(?:amp;)*+(#?\w{1,32};)?")
_TERMINAL_CODE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[()][0-B])")
# It starts with the colon, so that the search skips to one. `12:30:45` and `std::map::at` are no names.
_EMOJI_NAMES = re.compile(r":(?<![A-Za-z\d:/]:)(?:(?:[a-z][a-z\d_+-]*+|[+-]1|100)::?)+(?!\w)")
_BEFORE_NFKC = {"™": "", "\xa0": " ", "…": "..."}
"""Without its two commonest changes, most text passes NFKC's quick check and is not rewritten."""
_AFTER_NFKC = {"\u0e4d\u0e32": "\u0e33", "\u0ecd\u0eb2": "\u0eb3"}
"""NFKC splits the Thai and Lao vowel "am" in two, as no writer or dictionary does."""


@functools.lru_cache(1024)
def _character(name: str | None) -> str:
    return html.unescape("&" + name) if name else "&"


def plain(text: str) -> str:
    """Decode entities, however often they were escaped; drop markup; fold width and accent forms (NFKC).

    Markup is tags, a terminal's colour codes and `:emoji:` names.
    """
    if "\x1b" in text:
        text = _TERMINAL_CODE.sub("", text)
    if "&" in text and ";" in text:
        text = _ENTITY.sub(lambda entity: _character(entity[1]), text)
    if "<" in text:
        text = _MARKUP.sub(lambda tag: "" if tag[1] else "\n", text)
    if ":" in text:
        text = _EMOJI_NAMES.sub(" ", text)
    if text.isascii():
        return text
    return _replaced(unicodedata.normalize("NFKC", _replaced(text, _BEFORE_NFKC)), _AFTER_NFKC)


def _replaced(text: str, changes: dict[str, str]) -> str:
    for old, new in changes.items():
        if old[0] in text:  # Far quicker than a `replace` that finds nothing.
            text = text.replace(old, new)
    return text
