"""Lingo (Osiński, Stefanowski and Weiss, 2004): find good labels first, then the snippets that fit them.

Each of the five phases is a module, and takes only the results of those before it.
"""

import math

from streamclust.core.batch.lingo.assignment import assign
from streamclust.core.batch.lingo.induction import induce_labels
from streamclust.core.batch.lingo.phrases import frequent_phrases
from streamclust.core.batch.lingo.preprocessing import preprocess, shares_a_word
from streamclust.core.batch.lingo.ranking import merge_and_rank
from streamclust.core.batch.problem import Groups, Problem
from streamclust.core.batch.sampling import require_few

_USUAL_CONCEPTS, _MOST_CONCEPTS = 200, 1000
"""The most by default, and the most on request. Time grows with the cube of their number."""


def run(problem: Problem) -> Groups:
    require_few("lingo", problem)
    text = preprocess(problem)
    if not shares_a_word(text):
        return []
    settings = problem.settings
    usual = min(1.2 * math.sqrt(len(problem.slots)), _USUAL_CONCEPTS)
    # Labels are pruned and clusters merge, so it takes more concepts than the clusters asked for.
    wanted = max(min(math.ceil(settings.granularity * usual), _MOST_CONCEPTS), 2 * (problem.clusters or 0))
    labels = induce_labels(text, frequent_phrases(text), wanted, settings.banned_labels)
    return merge_and_rank(labels, assign(text.matrix, labels.vectors))[: problem.clusters]
