"""Run several algorithms on the same snippets, and score what each finds."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any, NamedTuple

from streamclust.core.config import Settings
from streamclust.core.records import Snippet
from streamclust.derived.evaluation import quality
from streamclust.derived.evaluation.forms import excerpts, vectors
from streamclust.derived.evaluation.runs import Clock, Progress, able, run, warm_up

_SAMPLE_LABELS = 5
Figures = dict[str, float | None]


class Case(NamedTuple):
    """Snippets that are clustered together, such as the results of one search."""

    query: str
    snippets: list[Snippet]
    truth: list[str | None] | None
    """Each snippet's true topic, where it has one. None if topics are not known at all."""


def compare(
    cases: Sequence[Case], settings: Settings, *, clock: Clock, progress: Progress
) -> list[dict[str, Any]]:
    """A row for each algorithm, with the first case's best labels.

    Each figure is the mean over the cases in which it is defined, or None if there are none.
    """
    algorithms = able(settings, max(len(case.snippets) for case in cases))
    warm_up(cases[0].snippets, replace(settings, algorithms=tuple(algorithms)), progress)
    scores: dict[str, list[Figures]] = defaultdict(list)
    labels: dict[str, list[str]] = {}
    for number, (query, snippets, truth) in enumerate(cases):
        asked = replace(settings, query=query)
        space, short, count = vectors(snippets, asked), excerpts(snippets), len(snippets)
        for place, algorithm in enumerate(algorithms):
            progress(algorithm, (number + place / len(algorithms)) / len(cases))
            groups, found_labels, total_ms, finish_ms = run(algorithm, snippets, asked, clock)
            labels.setdefault(algorithm, found_labels[:_SAMPLE_LABELS])
            tolerance = None
            if short != snippets:
                both = groups, run(algorithm, short, asked, clock).groups
                tolerance = quality.agreement(*(quality.partition(each, count) for each in both)).ari
            figures: Figures = {
                "clusters": len(groups),
                **(_against(truth, groups) if truth else {}),
                "coverage": quality.coverage(groups, count),
                "overlap": quality.overlap(groups),
                "cohesion": quality.cohesion(groups, space),
                "snippet_tolerance": tolerance,
                "total_ms": total_ms,
                "finish_ms": finish_ms,
            }
            scores[algorithm].append(figures)
    return [{"algorithm": name, **_means(scores[name]), "labels": labels[name]} for name in algorithms]


def _against(truth: Sequence[str | None], groups: quality.Members) -> Figures:
    """Agreement is taken over the snippets that have a topic, and needs two of them."""
    homes = quality.partition(groups, len(truth))
    judged = [(topic, home) for topic, home in zip(truth, homes, strict=True) if topic is not None]
    figures: Figures = dict.fromkeys(quality.Agreement._fields)
    if len(judged) > 1:
        figures |= quality.agreement(*zip(*judged, strict=True))._asdict()
    return figures | {"outlier_f": quality.outlier_f(truth, groups)}


def _means(cases: Sequence[Figures]) -> Figures:
    defined = {name: [value for case in cases if (value := case[name]) is not None] for name in cases[0]}
    return {name: round(fmean(values), 4) if values else None for name, values in defined.items()}
