"""Fetching the pages that links lead to, politely and from public addresses only."""

from streamclust.core.records import Snippet

STATUS = "snippet_page"
"""The field that says "fetched", or why the page was not."""
ORIGINAL = "snippet_original"
"""The field that holds the title and text which a page took the place of."""


def original(snippet: Snippet) -> tuple[str, str]:
    """The title and text as the source gave them."""
    match snippet.fields and snippet.fields.get(ORIGINAL):
        case [str(title), str(text)]:
            return title, text
    return snippet.title, snippet.text
