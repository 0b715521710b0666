"""Learn which words recur whatever a snippet is about: a template, a form's labels, a company's name.

Each arrival gets a *witness*: the last snippet that had its rarest word. If the two share a second rare word,
they are probably about the same thing, and each commoner word of the arrival is put to a test. Does the
witness have it more often than any snippet would? A subject's words pass, however much of the stream it
fills. Shared wording does not, and comes to be doubted. No cluster has a say, so none can prove itself.

Function words fail in the same way, but slowly. So in a language that has no list of them, the burden of proof is
reversed for short words: they are *suspects*, doubted until they have passed.
"""

import math

from streamclust.core.kernels.jit import kernel
from streamclust.core.kernels.tables import NONE, Array, Row
from streamclust.core.text.characters import decode, fold
from streamclust.core.tuning import (
    BENEFIT_OF_DOUBT,
    HEADING_TRUST,
    LEAST_TRUST,
    RARER_BY,
    SUSPECT_TRIALS,
    SUSPICION_BY_LETTERS,
    TRIALS_FOR_ANY_WORD,
    TRIALS_FOR_RARE_WORD,
    TRIALS_REMEMBERED,
    TRUSTED_EXCESS,
)

EVIDENCE = {
    "last": "i4",  # the slot of its latest holder, if that is still in the window
    "in_prose": "i4",  # whether it has stood outside a heading
    "trials": "f4",
    "excess": "f4",  # how many more of them it passed than chance would
    "suspicion": "f4",  # scratch: its least doubt until it has passed
    "doubt": "f4",  # the share of its weight that it has lost
}
"""Fields of a term."""


@kernel
def _telling(entry: Row) -> bool:
    return entry.emphasis >= 1


@kernel
def find_witness(terms: Array, entries: Array) -> int:
    witness, fewest = NONE, math.inf
    for entry in entries:
        term = terms[entry.term]
        if (term.last != NONE) & _telling(entry) & (term.holders < fewest):
            witness, fewest = term.last, term.holders
    return witness


@kernel
def suspicion(characters: Array, text: Array, at: int, end: int) -> float:
    """That the word in text[at:end] is a function word, by its length. Names and codes are none."""
    letters = code = 0
    while at < end:
        code, at = decode(text, at)
        letters += 1
        if ord("0") <= code <= ord("9"):
            return 0.0
    if letters >= len(SUSPICION_BY_LETTERS) or fold(characters, code) != code:
        return 0.0
    return SUSPICION_BY_LETTERS[letters]


@kernel
def _trust(term: Row, share: float) -> float:
    """The rarer a word, the more trials it takes to doubt it; but a heading is under suspicion from the start."""
    prior = TRIALS_FOR_ANY_WORD + TRIALS_FOR_RARE_WORD * (1 - share) ** 2 * term.in_prose
    trust = min(max(term.excess + prior, 0.0) / (term.trials + prior) / TRUSTED_EXCESS, 1.0) ** 2
    if term.suspicion:
        proof = max(term.excess - 1, 0.0) / (term.trials + SUSPECT_TRIALS) / TRUSTED_EXCESS
        trust = min(trust, max(1 - term.suspicion, proof * proof))
    return max(trust if term.in_prose else trust * HEADING_TRUST, LEAST_TRUST)


@kernel
def try_words(terms: Array, entries: Array, witness: Array, slot: int, count: int) -> tuple[float, float]:
    """Test the words of an arrival that is counted among `count`.

    Returns the doubt that is new, for each snippet; and the holders of the second word shared with the witness.
    """
    for entry in witness:
        terms[entry.term].entry = True
    rarest = second = math.inf
    for entry in entries:
        term = terms[entry.term]
        if (term.entry != NONE) & _telling(entry):
            rarest, second = min(rarest, term.holders), min(second, max(rarest, term.holders))
    gained, per_other = 0.0, 1 / max(count - 1, 1)
    for entry in entries:
        term = terms[entry.term]
        term.last, share = slot, (term.holders - 1) * per_other
        if term.holders > (second * RARER_BY if term.in_prose else second):
            kept = 1 - 1 / TRIALS_REMEMBERED
            term.trials, term.excess = kept * term.trials + 1, kept * term.excess + term.entry - share
        elif term.trials:
            term.excess += BENEFIT_OF_DOUBT * (1 - share)
        elif term.in_prose and not term.doubt and not term.suspicion:
            continue
        doubt, term.suspicion = 1 - _trust(term, share), 0
        term.doubt, gained = doubt, gained + share * max(doubt - term.doubt, 0.0)
    for entry in witness:
        terms[entry.term].entry = NONE
    return gained, second


@kernel
def forget_holder(term: Row, slot: int) -> None:
    """Call it once the snippet is no longer counted."""
    if term.last == slot:
        term.last = NONE
    if term.holders == 0:
        term.in_prose = term.trials = term.excess = term.doubt = 0
