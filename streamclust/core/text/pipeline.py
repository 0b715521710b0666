"""The Python half of the pipeline: markup, stems, and the user's own word rules."""

import functools
import math
from array import array
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from streamclust.core.config import Settings
from streamclust.core.kernels.jit import load
from streamclust.core.kernels.maps import get
from streamclust.core.kernels.state import Grower
from streamclust.core.kernels.tables import FIRST, LIVE, STALLED, lacks
from streamclust.core.records import Snippet, SnippetValues, from_values
from streamclust.core.text.corpus import KIND, Corpus, new_corpus, parts_of
from streamclust.core.text.embedding import STORED
from streamclust.core.text.languages import find_language
from streamclust.core.text.markup import plain
from streamclust.core.text.reader import new_reader, read
from streamclust.core.text.rules import WordRules, find_cuts
from streamclust.core.text.scanner import END, UNCUT, WEAK
from streamclust.core.text.side import SideFields
from streamclust.core.text.vectors import emphasis_of
from streamclust.core.text.vocabulary import LANGUAGE_BASE
from streamclust.core.text.word_vectors import NO_WORD_VECTORS, word_vectors
from streamclust.errors import InputError

_END = bytes([END])
_NO_STEPS: Any = array("i")
PROBED = 1


class Probe(NamedTuple):
    """A text that is not in the window, in the window's terms. NONE stands for any that the window lacks."""

    emphases: dict[int, float]
    corpus: Corpus
    """Has it in the slot PROBED, until the next probe."""


class Pipeline:
    """Keeps `corpus` in step with the window."""

    def __init__(self, settings: Settings) -> None:
        language = find_language(settings.language) if settings.language else None
        self._settings = settings
        self.corpus = new_corpus(word_vectors() if settings.uses_word_vectors else NO_WORD_VECTORS)
        self._rules = WordRules(settings)
        self.reader = new_reader(language, settings.stemmer, self._rules.changes_stems)
        self.sides = SideFields(settings.side_fields) if settings.side_fields else None
        self.width = 0
        """`corpus.width`, where Python reads it faster."""
        self._plain = self._rules.rewrite if self._rules.rewrites else plain
        self.grow = Grower((self.corpus, self.reader))
        self._read: Any = load(read, self.reader, self.corpus, _NO_STEPS, b"", b"", b"", nogil=True)

    def feed(
        self, steps: "array[int]", arrivals: Sequence[SnippetValues], grow: Callable[[], None] | None = None
    ) -> None:
        """Take a batch of steps, as `reader.read` does, with a snippet for each that arrives.

        `grow` is called in place of `self.grow`.
        """
        clean, texts, grow = self._plain, [], grow or self.grow
        for snippet in arrivals:
            texts.append(clean(snippet[2]).encode("utf-8", "replace") if snippet[2] else b"")
            texts.append(clean(snippet[0]).encode("utf-8", "replace"))
        texts.append(b"")
        data, cuts, stems = _END.join(texts), b"", b""
        while end := self._read(self.reader, self.corpus, steps, data, cuts, stems):
            if end == STALLED:
                grow()
            elif end == UNCUT:
                cuts = find_cuts(data)
            else:
                stems = self._new_stems(end)
        if self.sides and arrivals:
            slots = [slot for slot in steps if slot > 0]
            if lacks(self.corpus.sides, max(slots)):
                grow()
            self.corpus.sides.rows["values"][slots] = [
                self.sides.keys(from_values(Snippet, values)) for values in arrivals
            ]
        if self.width and arrivals:
            self._store_vectors([slot for slot in steps if slot > 0], arrivals, grow)

    def require_vectors(self, snippets: Sequence[SnippetValues]) -> None:
        """Refuse vectors of another width than the first. Call it before `feed`, if there may be any."""
        usual = self.width
        for width in (len(vector) // 2 for snippet in snippets if (vector := snippet[6])):
            usual = usual or width
            if width != usual:
                raise InputError(
                    f"A vector has {width} numbers, and those before it had {usual}. Use one embedding throughout."
                )
        self.corpus.width[0] = self.width = usual

    def _store_vectors(
        self, slots: list[int], arrivals: Sequence[SnippetValues], grow: Callable[[], None]
    ) -> None:
        meanings, none = self.corpus.meanings, bytes(2 * self.width)
        if lacks(meanings, len(self.corpus.snippets.rows) * self.width):
            grow()
        given = np.frombuffer(b"".join(snippet[6] or none for snippet in arrivals), STORED)
        rows = meanings.rows[: len(self.corpus.snippets.rows) * self.width].reshape(-1, self.width)
        rows[slots] = given.reshape(-1, self.width)

    def probe(self, snippet: Snippet) -> Probe:
        """Read a snippet through a spare pipeline, so that this one learns nothing from it."""
        spare = self._spare
        spare.reader.detector[:], spare.reader.memory[:] = self.reader.detector, self.reader.memory
        spare.reader.familiarity[:] = self.reader.familiarity
        if self.width or snippet.vector:
            spare.corpus.width[0] = spare.width = self.width
            spare.require_vectors([snippet])
        spare.feed(array("i", [PROBED, -PROBED]), [snippet])
        index, words = self.reader.vocabulary.term_index, spare.corpus.words.rows.copy()
        corpus = spare.corpus._replace(words=spare.corpus.words._replace(rows=words))
        lookup, keys, own = load(get, index, 0), corpus.terms.rows["key"], parts_of(corpus, PROBED)
        own["term"] = [lookup(index, keys.item(term)) for term in own["term"].tolist()]
        squares: Counter[int] = Counter()
        for term, flags in own[["term", "flags"]].tolist():
            if flags & KIND >= WEAK:
                squares[term] += emphasis_of(flags) ** 2  # type: ignore[assignment]
        return Probe({term: math.sqrt(square) for term, square in squares.items()}, corpus)

    @functools.cached_property
    def _spare(self) -> "Pipeline":
        return Pipeline(replace(self._settings, side_fields=()))

    def check_invariants(self, slots: list[int]) -> None:
        """Assert that exactly the words of these snippets, and of those that have just left, are known."""
        leaving = self.reader.leaving.rows[: self.reader.progress[0].leaving].tolist()
        uses = Counter(
            term for slot in slots + leaving for term in parts_of(self.corpus, slot)["term"].tolist()
        )
        terms, vocabulary = self.corpus.terms, self.reader.vocabulary
        assert all(terms.rows[term].uses == count for term, count in uses.items())
        assert len(uses) == terms.head[LIVE] == vocabulary.term_index.head[LIVE], "dead words are freed"
        assert vocabulary.forms.head[LIVE] == vocabulary.form_index.head[LIVE]

    def _new_stems(self, end: int) -> bytes:
        lines = self.reader.vocabulary.new_text.rows[FIRST + 1 : end].tobytes().split(b"\n")
        return b" ".join([self._rules.stems(line[2:], line[0] - LANGUAGE_BASE) for line in lines]) + b" "
