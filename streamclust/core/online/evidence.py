"""How strongly a run of arrivals speaks for a burst."""

from math import log

from streamclust.core.kernels.jit import kernel
from streamclust.core.kernels.tables import NONE, Array
from streamclust.core.text.vectors import Vectors, entries_of

LIFT = 4.0
"""How many times better its odds must be than before. Lower lets in a topic's daily ebb and flow."""
BASELINE = 3
"""A burst is compared with a stretch at least this many times as long."""
MEMORY = 3000
"""A past of more arrivals adds no certainty. More finds slower bursts, and mistakes rare subjects for news."""
STRETCH, STRETCH_EACH = 400, 25
"""A burst lies within so many arrivals, and so many more for each snippet. Clusters that drift give sparser."""


@kernel
def _fit(some: float, total: float) -> float:
    rest = total - some
    return some * log(max(some, 1e-9)) + rest * log(max(rest, 1e-9)) - total * log(max(total, 1e-9))


@kernel
def evidence(count: int, among: int, earlier: int, before: int) -> float:
    """The log-likelihood ratio for two shares against one: `count` in `among` arrivals, and `earlier` in `before`.

    It is 0 unless the odds have risen by `LIFT`.
    """
    if count * (before - earlier) <= LIFT * earlier * (among - count):
        return 0.0
    weight = min(max(MEMORY, BASELINE * among) / max(before, 1), 1.0)
    some, total = weight * earlier, weight * before
    return _fit(count, among) + _fit(some, total) - _fit(count + some, among + total)


def weigh_runs(
    ages: Array, total: int, extent: int, fewest: int, sensitivity: float, strengths: Array
) -> None:
    """Set the evidence that the latest `fewest`, and each larger number, of `total` snippets are a burst."""
    for count in range(fewest, len(ages) + 1):
        age = ages[count - 1]
        if extent - age >= BASELINE * age and age <= (STRETCH + STRETCH_EACH * count) * sensitivity:
            strengths[count - 1] = evidence(count, age, total - count, extent - age)


def find_words(vectors: Vectors, burst: Array, least: int, latest: Array, found: Array) -> int:
    """List each use among the `latest` slots, as its term and slot, of a term that `least` of a burst's have."""
    terms, count = vectors.terms.rows, 0
    for slot in burst:
        for entry in entries_of(vectors, slot):
            terms[entry.term].entry += 1
    for slot in latest:
        for entry in entries_of(vectors, slot):
            if terms[entry.term].entry >= least:
                found[count, 0], found[count, 1], count = entry.term, slot, count + 1
    for slot in burst:
        for entry in entries_of(vectors, slot):
            terms[entry.term].entry = NONE
    return count
