"""Alerts, the rules that a user sets for them, and those that an engine has raised."""

import re
from collections import deque
from collections.abc import Callable, Container, Iterable
from dataclasses import astuple, dataclass
from functools import cached_property
from numbers import Real
from typing import Any, Literal, NamedTuple

from streamclust.core.config import is_count
from streamclust.core.engine.captions import stand_in
from streamclust.core.engine.wording import LETTER, Wording
from streamclust.errors import InputError

FEWEST = 3
"""Fewer snippets are no burst under any rules."""
KEPT = 1000
"""So many of the latest alerts."""


class Sample(NamedTuple):
    id: str
    text: str
    """Its title, or else its text, as one short line."""
    url: str | None
    time: float | None


class Alert(NamedTuple):
    """A burst in one cluster, as it stood at the arrival that raised the alert."""

    id: int
    """Counts the stream's alerts from 1."""
    kind: Literal["new", "rising"]
    cluster_id: int
    label: str
    time: float | None
    """That arrival's own time."""
    since: float | None
    """That of the burst's first snippet."""
    count: int  # type: ignore[assignment]
    """The burst's snippets. Near-copies, and one author's, count once."""
    before: float
    """How many the cluster used to get in as long a stretch."""
    among: int
    """The length of that stretch, in arrivals."""
    size: int
    score: float
    snippets: tuple[str, ...]
    """The ids of the burst's snippets, oldest first."""
    samples: tuple[Sample, ...]
    phrases: tuple[str, ...]
    arrival: int
    """How many snippets had entered the window by then."""

    @property
    def comparison(self) -> str:
        return f"{self.count} of the latest {self.among:,} snippets, against {self.before:g} before"

    def as_dict(self) -> dict[str, Any]:
        """For JSON."""
        return self._asdict() | {"samples": [sample._asdict() for sample in self.samples]}


def _finder(words: Iterable[str]) -> Callable[[str], object]:
    """Finds any of these words or phrases, or a plural of it, in case-folded text."""
    options = "|".join(r"\s+".join(map(re.escape, word.casefold().split())) for word in words)
    start, end = rf"(?:(?<!{LETTER})|(?!{LETTER}))", rf"(?:(?!{LETTER})|(?<!{LETTER}))"
    return re.compile(rf"{start}(?:{options})(?:e?s)?{end}").search if options else lambda _: None


@dataclass(frozen=True)
class AlertRules:
    """Unlike `Settings`, they change no cluster, so they may change at any time."""

    least_size: int = 5
    """The fewest snippets that make a burst."""
    sensitivity: float = 1.0
    """At 2, half the evidence is enough."""
    watch: tuple[str, ...] = ()
    """A burst in which most snippets have one of these words needs half the evidence, and fewer snippets."""
    ignore: tuple[str, ...] = ()
    """Snippets with one of these words do not count, and a label with one raises nothing."""

    def __post_init__(self) -> None:
        if not (is_count(self.least_size) and self.least_size >= FEWEST):
            raise InputError(
                f"The least size of an alert is {self.least_size!r}. Use a whole number from {FEWEST}."
            )
        if not (isinstance(self.sensitivity, (float, Real)) and 0.1 <= self.sensitivity <= 4):
            raise InputError(f"The sensitivity is {self.sensitivity!r}. Use 0.1 (few alerts) to 4 (many).")
        object.__setattr__(self, "least_size", int(self.least_size))
        object.__setattr__(self, "sensitivity", float(self.sensitivity))
        for name in ("watch", "ignore"):
            words = tuple(getattr(self, name))
            for word in words:
                if not isinstance(word, str) or not word.strip():
                    raise InputError(f"A word to {name} is {word!r:.60}. Give a word or phrase there.")
            object.__setattr__(self, name, words)

    @cached_property
    def watches(self) -> Callable[[str], object]:
        return _finder(self.watch)

    @cached_property
    def ignores(self) -> Callable[[str], object]:
        return _finder(self.ignore)


class Alerts:
    """The latest alerts, and how far each reader has got. Hold the engine's lock."""

    def __init__(self) -> None:
        self.kept: deque[Alert] = deque(maxlen=KEPT)
        self.last_id = 0
        self.delivered: dict[str, int] = {}
        """By reader: the id of the last alert that it has had."""
        self.version = 0
        """Changes whenever `saved()` does."""
        self.by_snippet: dict[str, Alert] = {}
        """The latest alert that names each snippet."""
        self.on_rules: Callable[[AlertRules], None] = lambda _: None
        self._rules = AlertRules()

    @property
    def rules(self) -> AlertRules:
        return self._rules

    @rules.setter
    def rules(self, rules: AlertRules) -> None:
        self.version += rules != self._rules
        self._rules = rules
        self.on_rules(rules)

    def add(self, alert: Alert) -> None:
        if len(self.kept) == KEPT:
            for id in self.kept[0].snippets:
                if self.by_snippet.get(id) is self.kept[0]:
                    del self.by_snippet[id]
        self.kept.append(alert)
        self.by_snippet |= dict.fromkeys(alert.snippets, alert)
        self.last_id, self.version = alert.id, self.version + 1

    def after(self, id: int) -> list[Alert]:
        return list(self.kept)[id - self.last_id :] if id < self.last_id else []

    def take(self, reader: str) -> list[Alert]:
        """Those that the reader has not had."""
        alerts = self.after(self.delivered.get(reader, 0))
        self.delivered[reader] = self.last_id
        return alerts

    def find(self, ids: Iterable[str]) -> dict[str, str]:
        """Those of these snippets that an alert names, each with the text of its sample, if there is one."""
        if not (named := [id for id in ids if id in self.by_snippet]):
            return {}
        texts = {sample.id: sample.text for alert in self.kept for sample in alert.samples}
        return {id: texts.get(id, "") for id in named}

    def erase(
        self, ids: set[str], wording: Wording, held: Container[str], label: Callable[[int], str | None]
    ) -> None:
        """Forget deleted snippets, and labels that may be spelled from their `wording`.

        Samples that are no longer `held` go too, as all text that has left the window does at a deletion.
        """

        def erased(alert: Alert) -> Alert:
            if ids.intersection(alert.snippets) or any(map(wording.quotes_in, (alert.label, *alert.phrases))):
                name = label(alert.cluster_id) or stand_in(alert.cluster_id)
                alert = alert._replace(label=name, phrases=())
            return alert._replace(
                snippets=tuple(id for id in alert.snippets if id not in ids),
                samples=tuple(sample for sample in alert.samples if sample.id in held),
            )

        self._replace(list(map(erased, self.kept)))

    def saved(self) -> dict[str, Any]:
        """As plain data, without `delivered`."""
        return {"rules": astuple(self.rules), "kept": list(self.kept)}

    def restore(self, saved: dict[str, Any] | None, last_id: int) -> None:
        """Go back to what `saved` gave, up to the alert with this id."""
        self.rules = AlertRules(*saved["rules"]) if saved else AlertRules()
        alerts = (Alert(*values) for values in (saved["kept"] if saved else ()))
        self._replace(
            alert._replace(
                snippets=tuple(alert.snippets),
                samples=tuple(Sample(*sample) for sample in alert.samples),
                phrases=tuple(alert.phrases),
            )
            for alert in alerts
            if alert.id <= last_id
        )
        self.last_id = last_id

    def _replace(self, alerts: Iterable[Alert]) -> None:
        self.kept.clear()
        self.by_snippet.clear()
        for alert in alerts:
            self.add(alert)
