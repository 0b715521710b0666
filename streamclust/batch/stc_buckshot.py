"""Buckshot seeded by the suffix tree's clusters instead of a random sample."""

from array import array

from streamclust.batch.problem import OUT, Groups, Problem, as_groups, members_of
from streamclust.batch.refining import grow
from streamclust.config import Settings
from streamclust.kernels.tables import NONE
from streamclust.online.stc import Stc
from streamclust.text.corpus import Corpus


def run(problem: Problem) -> Groups:
    stc, slots = Stc(problem.corpus, problem.settings), problem.slots.tolist()
    stc.apply(array("i", slots))
    homes = stc.homes(slots)
    homes[homes == NONE] = OUT
    return as_groups(grow(problem, members_of(homes)))


def load_kernels(corpus: Corpus, settings: Settings) -> None:
    Stc(corpus, settings).homes([])
