"""The speed trial: how long each algorithm takes in all, and how long after the last arrival."""

import random
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import TypedDict

from streamclust.core.config import Settings
from streamclust.core.records import Snippet
from streamclust.derived.evaluation.forms import excerpts, keywords
from streamclust.derived.evaluation.runs import Clock, Progress, able, run, warm_up


class TrialResult(TypedDict):
    algorithm: str
    form: str
    documents: int
    trials: int
    total_ms: dict[str, float]
    finish_ms: dict[str, float]


def trial(
    snippets: Sequence[Snippet],
    settings: Settings,
    *,
    sizes: Sequence[int],
    trials: int,
    clock: Clock,
    progress: Progress,
) -> list[TrialResult]:
    """Each trial draws a seeded sample, in random order, and gives it to every algorithm in every form.

    The algorithms take turns, so that a busy spell of the machine falls on all of them.
    """
    algorithms = {size: able(settings, size) for size in sizes}
    warm_up(snippets, settings, progress)
    times: dict[tuple[int, str, str], list[tuple[float, float]]] = defaultdict(list)
    done, work = 0, trials * sum(size * len(names) for size, names in algorithms.items())
    for size in sizes:
        for number in range(trials):
            sample = random.Random(number).sample(snippets, size)
            forms = {"whole": sample, "excerpts": excerpts(sample), "keywords": keywords(sample, settings)}
            for form, documents in forms.items():
                for algorithm in algorithms[size]:
                    progress(f"Trial {number + 1} of {trials}: {algorithm}", done / (work * len(forms)))
                    outcome = run(algorithm, documents, settings, clock)
                    times[size, form, algorithm].append((outcome.total_ms, outcome.finish_ms))
                    done += size
    return [
        TrialResult(
            algorithm=algorithm,
            form=form,
            documents=size,
            trials=trials,
            total_ms=summary([total for total, _ in pairs]),
            finish_ms=summary([finish for _, finish in pairs]),
        )
        for (size, form, algorithm), pairs in times.items()
    ]


def summary(times: Sequence[float]) -> dict[str, float]:
    least, most = min(times), max(times)
    figures = {"mean": fmean(times), "min": least, "max": most}
    figures |= {"range": most - least, "mid_range": (least + most) / 2}
    return {name: round(value, 3) for name, value in figures.items()}
