"""Settings and limits."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from numbers import Integral, Real
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from streamclust.errors import InputError

MAX_SNIPPET_BYTES = 1_000_000
SURELY_SHORT = MAX_SNIPPET_BYTES // 4
"""So many characters are within the limit, whichever they are."""
MAX_DOCUMENT_BYTES = 64_000_000
"""A reply, request or file that has to be parsed whole, after decompression."""
MAX_JSON_DEPTH = 64
MAX_PHRASE_WORDS = 6
MAX_SIDE_FIELDS = 8

DEFAULT_ALGORITHM = "hybrid"
SIMILARITIES = ("cosine", "dice", "jaccard")
STEMMERS = ("light", "snowball", "ngrams", "none")
MAX_WORKERS = 4096
STREAM_WINDOW = 100_000
"""The window of the commands that follow a stream."""

_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_LENGTH = r"(?a)(\d{1,8}(?:\.\d+)?) ?([smhdw]|(?:second|minute|hour|day|week)s?)"


def too_large(text: str) -> bool:
    """Whether the text is over the limit for a snippet or record, in UTF-8."""
    return len(text) > SURELY_SHORT and len(text.encode(errors="replace")) > MAX_SNIPPET_BYTES


def is_count(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) > 0


def seconds_in(length: str) -> float | None:
    """Of "36h" or "2 weeks", or None if it is not a length of time."""
    found = re.fullmatch(_LENGTH, length.strip().lower())
    return float(found[1]) * _UNIT_SECONDS[found[2][0]] if found else None


def parse_window(window: int | str | timedelta | None) -> int | timedelta | None:
    """Read a count (5000, "5,000"), a span ("6h") or "all"."""
    size: Any = window
    if isinstance(window, str):
        spelled = window.strip().lower()
        if spelled == "all":
            return None
        if re.fullmatch(r"\d{1,3}([,_]?\d{3}){0,4}", spelled):
            size = int(re.sub(r"\D", "", spelled))
        elif seconds := seconds_in(spelled):
            size = timedelta(seconds=seconds)
    if size is None or (isinstance(size, timedelta) and size > timedelta()):
        return size
    if is_count(size):
        return int(size)
    raise InputError(
        f"The window {window!r} is not a positive count or span. "
        "Use a count such as 5000, a span such as 90s, 30m, 6h or 7d, or 'all'."
    )


def parse_model(model: str | PathLike[str] | None) -> str | None:
    """A folder becomes its full path, so that a saved state finds it from any directory."""
    if model is None:
        return None
    name = fspath(model) if isinstance(model, PathLike) else model
    if not isinstance(name, str) or not name.strip():
        raise InputError(
            f"The model is {model!r:.60}. Give its name on Hugging Face or its folder, or leave it out."
        )
    with suppress(OSError, RuntimeError):  # The name is too long for a path, or of no user's home.
        if (folder := Path(name).expanduser()).is_dir() or isinstance(model, PathLike):
            return str(folder.resolve())
    return name


@dataclass(frozen=True)
class Settings:
    """Everything that decides which clusters a stream gives."""

    algorithms: tuple[str, ...] = (DEFAULT_ALGORITHM,)
    query: str = ""
    """The search that the snippets answer. Its words neither join snippets nor name a cluster alone."""
    window: int | timedelta | None = None
    """How many snippets are kept, or for how long by their own times. None keeps all."""
    language: str | None = None
    """A name or ISO 639-1 code. None detects it for each snippet."""
    stop_words: tuple[str, ...] = ()
    common_words: tuple[str, ...] = ()
    """Treated like the query's, without making the snippets the results of a search."""
    banned_labels: tuple[str, ...] = ()
    synonyms: Mapping[str, str] = field(default_factory=dict)
    """Each word counts as the word it maps to."""
    granularity: float = 1.0
    """Above 1 for more and narrower topics, below 1 for fewer and broader ones."""
    phrase_words: int = 4
    """The longest phrase in the suffix tree."""
    clusters: int | None = None
    """How many a batch method makes. None lets it choose."""
    similarity: str = SIMILARITIES[0]
    """How the linkage methods compare two snippets."""
    stemmer: str = STEMMERS[0]
    """How the forms of a word meet: by their stem, by runs of letters that they share, or not at all."""
    side_fields: tuple[str, ...] = ()
    """Fields, such as the author, that count as far as they agree with the clusters of the text."""
    semantic: bool = False
    """Whether a model gives each snippet a sentence vector."""
    model: str | None = None
    """The hub name or folder of another model than the default. It implies `semantic`."""

    def __post_init__(self) -> None:
        self._require_strings()
        if self.model:
            object.__setattr__(self, "semantic", True)
        if self.clusters is not None and not is_count(self.clusters):
            raise InputError(f"clusters is {self.clusters!r}. Use a whole number from 1 up, or leave it out.")
        if self.similarity not in SIMILARITIES:
            raise InputError(f"There is no similarity {self.similarity!r}. Use {', '.join(SIMILARITIES)}.")
        if self.stemmer not in STEMMERS:
            raise InputError(f"There is no stemmer {self.stemmer!r}. Use {', '.join(STEMMERS)}.")
        if len(self.side_fields) > MAX_SIDE_FIELDS:
            raise InputError(f"There are {len(self.side_fields)} side fields. Use at most {MAX_SIDE_FIELDS}.")
        if not (isinstance(self.granularity, (float, Real)) and 0.1 <= self.granularity <= 10):
            raise InputError(f"The granularity is {self.granularity!r}. Use 0.1 (coarse) to 10 (fine).")
        if not (is_count(self.phrase_words) and self.phrase_words <= MAX_PHRASE_WORDS):
            raise InputError(f"phrase_words is {self.phrase_words!r}. Use 1 to {MAX_PHRASE_WORDS}.")
        if any(not word.strip() for word in self.synonyms):
            raise InputError("A synonym is given for an empty word. Name the word, or leave it out.")

    @property
    def uses_word_vectors(self) -> bool:
        return "birch" in self.algorithms or ("hybrid" in self.algorithms and not self.semantic)

    def _require_strings(self) -> None:
        words: dict[str, Iterable[object]] = {
            "algorithm": self.algorithms,
            "query": [self.query],
            "language": [self.language or ""],
            "model": [self.model or ""],
            "stop_words": self.stop_words,
            "banned_labels": self.banned_labels,
            "synonyms": [*self.synonyms, *self.synonyms.values()],
            "side_fields": self.side_fields,
        }
        for name, values in words.items():
            for value in values:
                if not isinstance(value, str):
                    raise InputError(
                        f"{name} has {value!r:.60} where a string belongs. Give one string there."
                    )
