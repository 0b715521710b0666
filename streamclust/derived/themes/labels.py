"""A theme's label: what its topics have in common, if anything, and then the names of its largest ones."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from streamclust.core.engine.captions import capitalised
from streamclust.core.kernels.tables import Array
from streamclust.derived.themes import tuning
from streamclust.derived.themes.sample import Sample

_SPELLINGS = 40
_LONGEST = 60
"""Characters, past which no third name is added."""
_STEM, _ENDING = 3, 3
"""The fewest letters that two forms of a word share, and the most that one adds."""


def _words(label: str) -> list[str]:
    return label.casefold().replace(",", " ").split()


def _says(label: str, word: str) -> bool:
    """Whether the label has this word or another form of it. Without spaces, a word is any part of it."""
    if not word.isascii() and word in label.casefold():
        return True
    return any(_are_forms(*sorted([said, word], key=len)) for said in _words(label))


def _are_forms(short: str, long: str) -> bool:
    stem = short[: max(_STEM, len(short) - 1)]
    return short == long or (
        len(stem) >= _STEM and long.startswith(stem) and len(long) - len(short) <= _ENDING
    )


class ThemeLabels:
    def __init__(self, sample: Sample, sizes: Array, labels: Sequence[str], banned: Sequence[str]) -> None:
        self._sample, self._sizes, self._labels = sample, sizes, labels
        self._banned = {" ".join(label.split()).casefold() for label in banned}
        self._entry_topics = sample.topics[sample.owners]
        cells, counts = np.unique(self._entry_topics << 32 | sample.terms, return_counts=True)
        self._topics, self._terms = cells >> 32, cells & 0xFFFFFFFF
        shares = counts / np.bincount(sample.topics)[self._topics]
        self._uses = shares * sizes[self._topics]
        """For each term of each topic: about how many members have it."""
        self._has = (shares >= tuning.MENTIONED) & (counts > 1)
        self._all_uses = np.bincount(self._terms, self._uses)

    def label(self, topics: Array) -> str:
        """Of a theme of these topics, largest first."""
        sizes = self._sizes[topics]
        if sizes[0] >= tuning.DOMINANT * sizes.sum():
            return self._labels[int(topics[0])]
        common, examples = self._common(topics)
        names = self._names(examples)
        if (
            common
            and len(names) > 1
            and not any(_says(name, word) for name in names[:2] for word in _words(common))
        ):
            return f"{common}: {names[0]} · {names[1]}"
        names = self._names(topics)
        shown = names[:3] if len(" · ".join(names[:3])) <= _LONGEST else names[:2]
        return " · ".join(shown + ["…"] * (len(shown) < len(topics)))

    def _names(self, topics: Array) -> list[str]:
        """The first three of the topics' labels that each add a word. A lone word yields to a label that has it."""
        names: list[str] = []
        for topic in topics[topics < len(self._labels)].tolist():
            label = self._labels[topic]
            if len(names) < 3 and not all(_says(" ".join(names), word) for word in _words(label)):
                names = [name for name in names if " " in name or not _says(label, name.casefold())] + [label]
        return names

    def _common(self, topics: Array) -> tuple[str, Array]:
        """The word or pair of words that most of these topics use and few others do, and those that use it.

        If there is none: "" and all the topics.
        """
        sample, sizes = self._sample, self._sizes[topics]
        inside, major = np.zeros((2, len(self._sizes)), bool)
        inside[topics], major[topics] = True, sizes >= tuning.MAJOR * sizes.sum()
        cells = np.flatnonzero(inside[self._topics])
        terms, owners, has = self._terms[cells], self._topics[cells], self._has[cells]
        uses, cover, majors = (
            np.bincount(terms, weights, sample.term_count)
            # By the root of its size, so that one large topic cannot speak for all.
            for weights in (self._uses[cells], has * np.sqrt(self._sizes[owners]), has * major[owners])
        )
        cover, exclusive = cover / np.sqrt(sizes).sum(), uses / self._all_uses
        fit = (cover > tuning.COMMON) & (majors == major.sum()) & (exclusive >= tuning.EXCLUSIVE)
        fit &= uses >= tuning.WIDESPREAD * sizes.sum()
        fit &= np.bincount(terms, has, sample.term_count) > 1
        scores = (fit & sample.can_name) * cover * exclusive * np.sqrt(uses)
        if not scores.any():
            return "", topics
        entries = np.flatnonzero((sample.terms == scores.argmax()) & inside[self._entry_topics])
        phrase = self._spelled(entries[:: len(entries) // _SPELLINGS + 1])
        if len(phrase) < 2 or phrase.casefold() in self._banned:
            return "", topics
        return phrase, owners[has & (terms == scores.argmax())]

    def _spelled(self, entries: Array) -> str:
        """As it is most often written, with the word beside it if that is nearly always the same."""
        sample = self._sample
        spans = [(at, at) for at in entries.tolist()]
        for step in (-1, 0):
            lefts = entries[(entries + step >= 0) & (entries + step + 1 < len(sample.terms))] + step
            touch = sample.starts[lefts + 1] - sample.ends[lefts] == 1
            lefts = lefts[touch & (sample.owners[lefts] == sample.owners[lefts + 1])]
            pairs = sample.terms[lefts] << 32 | sample.terms[lefts + 1]
            for pair, count in Counter(pairs.tolist()).most_common(1):
                if count >= tuning.PHRASE * len(entries):
                    spans = [(at, at + 1) for at in lefts[pairs == pair].tolist()]
        return capitalised(Counter(sample.spelling(*span) for span in spans).most_common(1)[0][0])
