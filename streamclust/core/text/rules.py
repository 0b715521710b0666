"""Stems for new words, with the user's own rules for words."""

import re
from typing import Any

import numpy as np

from streamclust.core.config import Settings
from streamclust.core.kernels.jit import load
from streamclust.core.text.characters import characters, fold
from streamclust.core.text.english import stem
from streamclust.core.text.languages import ENGLISH
from streamclust.core.text.markup import plain
from streamclust.core.text.scanner import NEUTRAL, STOP, TOKEN, UNCUT, scan
from streamclust.core.text.stemming import stems, unaccented


def find_cuts(data: bytes) -> bytes:
    """As in `segmenting`, whose patterns are slow to compile and which most streams never need."""
    from streamclust.core.text import segmenting

    return segmenting.find_cuts(data)


def folded_words(text: str) -> list[str]:
    """The words of a text as the stemmer gets them."""
    if not text:
        return []
    data, table = plain(text).encode(errors="replace"), characters()
    tokens = np.zeros(len(data), TOKEN)
    scanner: Any = load(scan, table, data, b"", 0, 0, 0, 0, tokens, 0)
    if (count := scanner(table, data, b"", 0, 0, len(data), 0, tokens, 0)) == UNCUT:
        count = scanner(table, data, find_cuts(data), 0, 0, len(data), 0, tokens, 0)
    spelled = (data[start:end].decode() for start, end in tokens[["start", "end"]][:count].tolist())
    return ["".join(chr(code) for c in word if (code := fold(table, ord(c)))) for word in spelled]


class WordRules:
    """The query, stop words and synonyms, as replacements for stems."""

    def __init__(self, settings: Settings) -> None:
        self._marked = [
            (word, NEUTRAL)
            for word in folded_words("\n".join((settings.query, *settings.common_words)).strip())
        ]
        self._marked += [(word, STOP) for word in folded_words("\n".join(settings.stop_words))]
        self._stemmer = settings.stemmer
        self._pairs: list[list[str]] = []
        self._phrases: dict[str, str] = {}
        for source, target in settings.synonyms.items():
            words = [folded_words(source), folded_words(target)]
            if len(words[0]) == len(words[1]) == 1:
                self._pairs.append(words[0] + words[1])
            else:
                self._phrases[plain(source).strip()] = plain(target)
        self._by_language: dict[int, dict[bytes, bytes]] = {}
        sources = sorted(self._phrases, key=len, reverse=True)
        self._targets = ["", *(self._phrases[source] for source in sources)]
        choices = "|".join(f"({re.escape(source)})" for source in sources)
        self._pattern = re.compile(rf"(?i)(?<![a-z])(?:{choices})(?![a-z])") if sources else None

    @property
    def changes_stems(self) -> bool:
        return bool(self._marked or self._pairs)

    @property
    def rewrites(self) -> bool:
        return self._pattern is not None

    def rewrite(self, text: str) -> str:
        """`plain`, then the synonyms that have several words on either side."""
        assert self._pattern
        return self._pattern.sub(lambda found: self._targets[found.lastindex or 0], plain(text))

    def stems(self, words: bytes, language: int) -> bytes:
        """As `stemming.stems`. A stem that is to carry no weight starts with a byte for its kind."""
        if not self.changes_stems:
            return self._stems(words, language)
        if language not in self._by_language:
            marks = {self._stem(word, language): bytes([kind]) for word, kind in self._marked}
            pairs = [[self._stem(word, language) for word in pair] for pair in self._pairs]
            rules = {source: marks.get(target, b"") + target for source, target in pairs}
            self._by_language[language] = rules | {stem: mark + stem for stem, mark in marks.items()}
        found = self._stems(words, language).split(b" ")
        return b" ".join(map(self._by_language[language].get, found, found))

    def _stems(self, words: bytes, language: int) -> bytes:
        snowball = self._stemmer == "snowball" or (self._stemmer == "light" and language != ENGLISH)
        return stems(words, language) if snowball else unaccented(words)

    def _stem(self, word: str, language: int) -> bytes:
        """What the reader and `_stems` together make of a word."""
        text: Any = bytearray(word.encode())
        if self._stemmer == "light" and language == ENGLISH:
            del text[stem(text, 0, len(text)) :]
        return self._stems(bytes(text), language)
