"""The words of a text, and whether a label may be spelled from them."""

import re

LETTER = r"[^\W\u0e00-\u0eff\u2e80-\ud7ff]"
"""Of a script that puts spaces between its words."""


def words_in(text: str) -> set[str]:
    """Case-folded. In a script without spaces, each character is one."""
    if text.isascii() and text.replace(" ", "").isalnum():  # As most labels are.
        return set(text.lower().split())
    return set(re.findall(rf"{LETTER}+|\w", text.casefold()))


class Wording:
    """Of deleted snippets. A phrase may quote them if they have all its words, in whatever order."""

    def __init__(self, text: str) -> None:
        self._text, self._words = text, set[str]()
        self._quotes: dict[str, list[str]] = {}

    def quotes_in(self, label: str) -> list[str]:
        """Those of a label's phrases that may quote the text."""
        if label not in self._quotes:
            self._quotes[label] = list(filter(self._spells, label.split(", ")))
        return self._quotes[label]

    def _spells(self, phrase: str) -> bool:
        """A label may hold just a part of words that underscores join."""
        if not (words := words_in(phrase.replace("_", " "))):
            return bool(phrase) and phrase in self._text
        self._words = self._words or words_in(self._text.replace("_", " "))
        return words <= self._words
