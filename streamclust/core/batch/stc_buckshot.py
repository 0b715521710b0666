"""Buckshot seeded by the suffix tree's clusters instead of a random sample."""

from array import array

import numpy as np

from streamclust.core.batch.problem import OUT, Groups, Problem, as_groups, members_of
from streamclust.core.batch.refining import grow
from streamclust.core.config import Settings
from streamclust.core.kernels.tables import NONE
from streamclust.core.online.stc import Stc
from streamclust.core.text.corpus import Corpus


def run(problem: Problem) -> Groups:
    stc = Stc(problem.corpus, problem.settings)
    stc.apply(array("i", problem.slots.tolist()))
    homes = stc.homes(problem.slots)
    homes[homes == NONE] = OUT
    return as_groups(grow(problem, members_of(homes)))


def load_kernels(corpus: Corpus, settings: Settings) -> None:
    Stc(corpus, settings).homes(np.zeros(0, int))
