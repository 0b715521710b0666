"""A shard's cluster in bounded space: its clustering feature, times and a few members to label it by."""

import math
from typing import NamedTuple

import numpy as np

from streamclust.core.kernels.jit import kernel, load
from streamclust.core.kernels.tables import NONE, Array, record
from streamclust.core.online.meaning import row_of
from streamclust.core.online.topics import Topics
from streamclust.core.text.corpus import Corpus
from streamclust.core.text.vectors import UNIT, chance, entries_of

VOICES = 8
"""The most members whose text goes with a summary."""
_MEMBERS = 64
"""A larger cluster's feature is estimated from this many."""
_FEWEST_TERMS, _MOST_TERMS = 32, 256
"""A summary keeps the heaviest terms: twice as many as a member has, within these limits."""

SUMMARY = record(
    id="i8",  # on its shard
    ticks="u8",  # the members' times, summed as in `timing`
    tick_squares="u8",
    dense_squares="i8",  # SS of the dense parts
    row="i4",
    count="i4",  # N
    terms="i4",
    voices="i4",
    squares="f4",  # SS, over the terms that are kept
    rest="f4",  # the sum of LS over those that are not
    chance="f4",  # the members' mean
)
TERM = record(
    key="i8",  # a hash of the stem, which is the same in every process
    holders="i4",
    emphasis="f4",  # its component of LS, but for its rarity, which only the coordinator knows
    share="f4",  # of that component's square, the part that belongs to SS
)
_TALLY = record(term="i4", holders="i4", weight="f8", square="f8", emphasis="f8", squares="f8")


class Summaries(NamedTuple):
    """The terms and the voices of each follow those of the one before."""

    heads: Array
    terms: Array
    voices: Array
    dense: Array
    """A row for each: the mean of its dense parts."""


@kernel
def _tally(topics: Topics, slot: int, tallies: Array, found: int) -> int:
    terms = topics.vectors.terms.rows
    entries = entries_of(topics.vectors, slot)
    scale = 1 / math.sqrt(len(entries))
    for entry in entries:
        term = terms[entry.term]
        if term.entry == NONE and found < len(tallies):
            fresh, found = tallies[found], found + 1
            term.entry, fresh.term, fresh.holders = found, entry.term, 0
            fresh.weight = fresh.square = fresh.emphasis = fresh.squares = 0
        if term.entry != NONE:
            tally = tallies[term.entry - 1]
            tally.holders, tally.weight = tally.holders + 1, tally.weight + entry.weight
            tally.square += entry.weight * entry.weight
            emphasis = entry.emphasis * (1 - term.doubt) * scale
            tally.emphasis, tally.squares = tally.emphasis + emphasis, tally.squares + emphasis**2
    return found


@kernel
def _heaviest(tallies: Array, ranked: Array) -> int:
    """Fill `ranked` with positions in `tallies`; return how many."""
    kept = 0
    for i in range(len(tallies)):
        at, kept = kept, min(kept + 1, len(ranked))
        while at > 0 and tallies[ranked[at - 1]].weight < tallies[i].weight:
            if at < kept:
                ranked[at] = ranked[at - 1]
            at -= 1
        if at < kept:
            ranked[at] = i
    return kept


def _summarise(topics: Topics, corpus: Corpus, out: Summaries, tallies: Array, ranked: Array) -> None:
    terms = voices = 0
    for at in range(len(out.heads)):
        head = out.heads[at]
        moments, slot = topics.timing.moments.rows[head.row], topics.topics.rows[head.row].first
        head.id, head.count = topics.board.clusters.rows[head.row].id, moments.count
        head.ticks, head.tick_squares = moments.sum, moments.squares
        head.dense_squares = topics.meaning.features.rows[head.row].squares
        dense = row_of(topics.meaning, topics.meaning.sums, head.row)
        for i in range(len(dense)):
            out.dense[at * len(dense) + i] = np.int32(np.rint(dense[i] / head.count))
        members, found, length = min(head.count, _MEMBERS), 0, 0
        wanted = min(1 + int(math.log2(head.count)), VOICES)
        for member in range(members):
            slot = topics.members.rows[slot].previous
            found = _tally(topics, slot, tallies, found)
            length += len(entries_of(topics.vectors, slot))
            head.chance += chance(topics.vectors, slot) / members
            if member * wanted >= head.voices * members:
                out.voices[voices], voices, head.voices = slot, voices + 1, head.voices + 1
        scale, most = head.count / members, min(max(2 * length // members, _FEWEST_TERMS), _MOST_TERMS)
        head.terms = _heaviest(tallies[:found], ranked[:most])
        for position in ranked[: head.terms]:
            tally, term, terms = tallies[position], out.terms[terms], terms + 1
            term.key, term.holders = corpus.terms.rows[tally.term].key, int(tally.holders * scale)
            term.emphasis, term.share, tally.weight = tally.emphasis, tally.squares / tally.emphasis**2, 0
            head.squares += tally.square * scale * scale
        for tally in tallies[:found]:
            head.rest += int(tally.weight * scale * UNIT) / UNIT
            topics.vectors.terms.rows[tally.term].entry = NONE


def summarise(topics: Topics, corpus: Corpus, rows: Array) -> Summaries:
    """Of clusters that have members. O(1) for each."""
    heads = np.zeros(len(rows), SUMMARY)
    heads["row"] = rows
    width, terms = topics.meaning.control["width"].item(), np.empty(len(rows) * _MOST_TERMS, TERM)
    out = Summaries(
        heads, terms, np.empty(len(rows) * VOICES, np.int32), np.empty(len(rows) * width, np.int8)
    )
    arguments = topics, corpus, out, np.empty(1 << 14, _TALLY), np.empty(_MOST_TERMS, np.int32)
    load(_summarise, *arguments)(*arguments)
    voices, dense = out.voices[: heads["voices"].sum()], out.dense.reshape(-1, width)
    return Summaries(heads, terms[: heads["terms"].sum()], voices, dense)
