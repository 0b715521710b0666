"""Ids that keep distinct records apart, since the engine takes a repeated id for a new version."""

import re
from collections.abc import Mapping, Sequence
from itertools import repeat

from streamclust.records import Snippet
from streamclust.sources.pages import original

Entry = tuple[str, str, str, int | None]
"""The id given out, the title, the text, and the input whose own id it was, if any."""

_WORD = re.compile(r"\w+")
_MOST_VERSIONS = 3
_EARLIER_RUN = -1


class IdLedger:
    """Gives each record its own id if that is safe, and otherwise one made from its position.

    It remembers between `window` and twice `window` records, or all if `window` is None: a record
    that has left the engine's window cannot be replaced. Every step is O(1) a record.
    """

    def __init__(
        self, window: int | None = None, earlier: Mapping[str, Snippet] | None = None, tag: str = ""
    ) -> None:
        """`earlier` are the snippets, by id, that other runs left in the same state or recording.

        `tag` goes before a position that serves as an id.
        """
        self._spell = f"{tag}{{}}".format if tag else str
        self._earlier = earlier or {}
        self._window = window
        self._recent: dict[object, Entry] = {}
        self._older: dict[object, Entry] = {}
        self._input = 0
        self._trusted = True
        self._renumbered = self._final = False
        self._fresh = self._rewritten = 0
        self.renamed: tuple[str, str] | None = None
        """The latest id that another record already had, and the id given in its place."""

    def begin(
        self, keys: Sequence[str], titles: Sequence[str], texts: Sequence[str], *, final: bool = False
    ) -> bool:
        """Start on a new input, given its first records. Return whether its ids identify records.

        `final` ids, as in a recording, do so within their input, and yield only to those of other inputs.
        """
        versions = [v for v in dict.fromkeys(zip(keys, titles, texts, strict=True)) if v[0]]
        latest: dict[str, tuple[str, str]] = {}
        retitled = unrelated = 0
        for key, title, text in versions:
            if old := latest.get(key):
                retitled += not title or title != old[0]
                unrelated += not _related(*old, title, text)
            latest[key] = (title, text)
        self._input += 1
        self._fresh = self._rewritten = 0
        self._trusted = unrelated <= max(1, _rewrites_allowed(len(latest)))
        self._trusted &= retitled < _MOST_VERSIONS * max(1, len(latest))
        self._trusted |= final
        self._final = final
        repeated = sum((self._find(v[0]) or self._inherited(v[0]) or ())[1:3] == v[1:] for v in versions)
        self._renumbered = not latest.keys().isdisjoint(("0", "1")) and repeated * 2 < len(versions)
        return self._trusted

    def assign(
        self, keys: Sequence[str], positions: Sequence[int], titles: Sequence[str], texts: Sequence[str]
    ) -> list[str]:
        """Return an id for each record. Its key is its own id, or empty if it has none."""
        if self._window and len(self._recent) >= self._window:
            self._older, self._recent = self._recent, {}
        keyed = any(keys)
        ids = list(keys) if keyed else list(map(self._spell, positions))
        if (
            (not keyed or (self._trusted and all(ids) and len(set(ids)) == len(ids)))
            and self._recent.keys().isdisjoint(ids)
            and self._older.keys().isdisjoint(ids)
            and self._earlier.keys().isdisjoint(ids)
        ):
            entries = zip(ids, titles, texts, repeat(self._input if keyed else None), strict=False)
            self._recent.update(zip(ids, entries, strict=True))
            self._fresh += len(ids) * keyed
            return ids
        own = set(keys) if self._trusted else set()
        return [
            self._by_key(key, position, title, text, own) if key else self._make(position, title, text, own)
            for key, position, title, text in zip(keys, positions, titles, texts, strict=True)
        ]

    def _find(self, key: object) -> Entry | None:
        return self._recent.get(key) or self._older.get(key)

    def _inherited(self, key: str) -> Entry | None:
        """A number that none of the record's fields holds was a position."""
        if (snippet := self._earlier.get(key)) is None:
            return None
        made = key.lstrip("#").isdecimal() and key not in map(str, (snippet.fields or {}).values())
        return key, *original(snippet), None if made else _EARLIER_RUN

    def _make(self, position: int, title: str, text: str, own: set[str]) -> str:
        made = self._spell(position)
        while made in own or self._find(made) or is_taken(self._earlier, made, title, text):
            made = f"#{made}"
        self._recent[made] = (made, title, text, None)
        return made

    def _by_key(self, key: str, position: int, title: str, text: str, own: set[str]) -> str:
        version = (key, title, text)
        inherited = self._inherited(key)
        old = self._find(key) or inherited
        if self._trusted and inherited and inherited[1:3] == (title, text):
            self._fresh += old is inherited
            self._recent[key] = (key, title, text, self._input)
        elif old and old[3] and old[1:3] == (title, text):
            self._recent[key] = old
        elif old_version := self._find(version):
            self._recent[version] = old_version
            return old_version[0]
        elif not self._trusted:
            made = self._make(position, title, text, own)
            self._recent[version] = self._recent[made]
            return made
        elif old is None:
            self._fresh += 1
            self._recent[key] = (key, title, text, self._input)
        elif self._is_update(old, title, text):
            self._recent[key] = (old[0], title, text, self._input)
        else:
            if old[3]:
                self._recent[key, old[1], old[2]] = old
            given = f"{key}#{position}"
            while is_taken(self._earlier, given, title, text):
                given += "#"
            self.renamed = (key, given)
            self._recent[key] = (given, title, text, self._input)
        return self._recent[key][0]

    def _is_update(self, old: Entry, title: str, text: str) -> bool:
        _, old_title, old_text, origin = old
        if origin is None:
            return False
        related = _related(old_title, old_text, title, text)
        if origin != self._input:
            return related and not self._renumbered
        if related or self._final:
            return True
        # Wholly new text is an update only if the rest of the input shows its ids to be unique.
        self._rewritten += 1
        if title and old_title and _words(title, text).isdisjoint(_words(old_title, old_text)):
            return False
        return self._rewritten <= _rewrites_allowed(self._fresh)


def is_taken(earlier: Mapping[str, Snippet], id: str, title: str, text: str) -> bool:
    """Whether an earlier run gave this id to another text."""
    return id in earlier and original(earlier[id]) != (title, text)


def _rewrites_allowed(ids: int) -> float:
    """An edit seldom changes most of a text. More such changes than this mean that ids are shared."""
    return min(ids / 2, 10 + ids / 100)


def _words(title: str, text: str) -> set[str]:
    return set(_WORD.findall(f"{title} {text}".casefold()))


def _related(old_title: str, old_text: str, title: str, text: str) -> bool:
    """Whether two records look like versions of one: the same title, or mostly the same words."""
    if title and title == old_title:
        return True
    old, new = _words(old_title, old_text), _words(title, text)
    return len(old & new) * 2 >= max(len(old), len(new)) or old <= new
