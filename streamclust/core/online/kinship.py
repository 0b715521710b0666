"""Recognise what belongs to a part of a cluster that was merged by hand.

The mean of unlike parts suits none of them well, least of all the smallest. So each part keeps its latest members
as *exemplars*, and a snippet or topic is weighed against those by the affinity and bar of `merging`.
"""

import math

from streamclust.core.kernels.jit import kernel, subroutine
from streamclust.core.kernels.tables import NONE, Array, record, wide
from streamclust.core.online.meaning import by_sentences, likeness
from streamclust.core.online.merging import bar, base_bar, cohesion_with_meaning, mean_cohesion
from streamclust.core.online.topics import Topics, sample, usual_cohesion
from streamclust.core.text.vectors import chance, entries_of
from streamclust.core.tuning import HIGHEST_BAR, LEAST_WORD_AFFINITY

EXEMPLARS = 24
PART = record(
    key="i8",  # the id that it had as a cluster
    cluster="i8",  # the id of the one that it is in
    last_id="i8",  # when it was merged. The user saw the clusters up to this one, and left them apart.
    slots=("i4", EXEMPLARS),  # oldest first, then NONE
    orders=("i8", EXEMPLARS),  # by which to tell that a slot has been given to another snippet
)
NO_PART = -1
NOTHING, AT_HOME, SNIPPET, TOPIC = range(4)
"""What a part claims: an arrival that is in its cluster already, one that is elsewhere, or that one's whole topic."""
_AT_HOME_BAR = 0.5
"""The share of the bar from which a snippet that joined the cluster by itself becomes an exemplar."""


@kernel
def _is_held(state: Topics, parts: Array, part: int, at: int) -> bool:
    member = state.members.rows[parts[part].slots[at]]
    return member.topic != NONE and member.order == parts[part].orders[at]


@subroutine
def _exemplars(state: Topics, parts: Array, part: int, slots: Array) -> int:
    """List those that are still in the part's cluster; return how many there are."""
    count = 0
    for at in range(EXEMPLARS):
        slot = parts[part].slots[at]
        home = state.members.rows[slot].topic
        if _is_held(state, parts, part, at) and state.board.clusters.rows[home].id == parts[part].cluster:
            slots[count], count = slot, count + 1
    return count


@subroutine
def _similarity(state: Topics, slot: int, others: Array, count: int) -> tuple[float, float]:
    """A snippet's mean similarity to the others: by words, less chance, and by meaning."""
    vectors, words, dense, compared = state.vectors, 0.0, 0.0, 0
    for entry in entries_of(vectors, slot):
        vectors.terms.rows[entry.term].lean = entry.weight
    for i in range(count):
        if others[i] != slot:
            compared += 1
            dense += likeness(state.meaning, slot, wide(others[i]))
            for entry in entries_of(vectors, wide(others[i])):
                words += entry.weight * vectors.terms.rows[entry.term].lean
    for entry in entries_of(vectors, slot):
        vectors.terms.rows[entry.term].lean = 0
    return max(words / max(compared, 1) - chance(vectors, slot), 0.0), dense / max(compared, 1)


@subroutine
def _mean(state: Topics, slots: Array, count: int, others: Array, other_count: int) -> float:
    total = 0.0
    for i in range(count):
        words, dense = _similarity(state, wide(slots[i]), others, other_count)
        total += words + dense
    return total / max(count, 1)


@kernel
def _cohesion(state: Topics, slots: Array, count: int, usual: float) -> float:
    return mean_cohesion(_mean(state, slots, count, slots, count) * (count - 1), count, usual)


@kernel
def nearest_part(state: Topics, parts: Array, scratch: Array, slot: int, cluster: int) -> int:
    """The part of this cluster, or for 0 of any, that a snippet is most like; or NO_PART."""
    best, most = wide(NO_PART), 0.0
    for part in range(len(parts)):
        if cluster == 0 or parts[part].cluster == cluster:
            words, dense = _similarity(state, slot, scratch[0], _exemplars(state, parts, part, scratch[0]))
            linked = words > LEAST_WORD_AFFINITY * usual_cohesion(state.totals) or by_sentences(state.meaning)
            if linked and words + dense > most:
                best, most = part, words + dense
    return best


@kernel
def _keep(state: Topics, parts: Array, part: int, slot: int) -> None:
    """Make a snippet the newest exemplar, in place of those that have left, or else of the oldest."""
    slots, orders, held, count = parts[part].slots, parts[part].orders, 0, 0
    for at in range(EXEMPLARS):
        held += _is_held(state, parts, part, at)
    for at in range(held == EXEMPLARS, EXEMPLARS):
        if _is_held(state, parts, part, at):
            slots[count], orders[count], count = slots[at], orders[at], count + 1
    slots[count], orders[count] = slot, state.members.rows[slot].order
    for at in range(count + 1, EXEMPLARS):
        slots[at] = NONE


def claim(state: Topics, parts: Array, scratch: Array, slot: int) -> tuple[int, int]:
    """What a part claims of an arrival that has been placed, and for which row. The caller moves it there."""
    home, rows = wide(state.members.rows[slot].topic), state.board.clusters.rows
    edited = state.topics.rows[home].edited != 0
    part = NO_PART if home == NONE else nearest_part(state, parts, scratch, slot, rows[home].id * edited)
    if part == NO_PART:
        return wide(NOTHING), wide(NONE)
    theirs, own = scratch[0], scratch[1]
    count = _exemplars(state, parts, part, theirs)
    row = wide(state.members.rows[theirs[0]].topic)
    usual, base = cohesion_with_meaning(state, row)[1], base_bar(state, row)
    spread, size = math.sqrt(_cohesion(state, theirs, count, usual)), rows[row].size / 2
    words, dense = _similarity(state, slot, theirs, count)
    fit, least = (words + dense) / spread, bar(state, base, 1.0, size) * math.sqrt(usual)
    if home == row:
        claimed = AT_HOME if fit > _AT_HOME_BAR * least else NOTHING
    elif rows[home].size == 1:
        claimed = SNIPPET if fit > least else NOTHING
    else:
        sampled = wide(sample(state, home, own))
        own_spread = math.sqrt(_cohesion(state, own, sampled, usual))
        words, dense = _similarity(state, slot, own, sampled)
        seen = rows[home].id <= parts[part].last_id
        needed = HIGHEST_BAR if seen else bar(state, base, float(rows[home].size), size)
        if _mean(state, own, sampled, theirs, count) > needed * spread * own_spread:
            claimed = TOPIC
        else:
            claimed = SNIPPET if fit > max(least, (words + dense) / own_spread) else NOTHING
    if claimed != NOTHING:
        _keep(state, parts, part, slot)
    return wide(claimed), row
