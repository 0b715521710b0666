"""Fit a text to the topics without adding it."""

from streamclust.core.kernels.jit import load
from streamclust.core.kernels.tables import NONE, new_table, wide
from streamclust.core.online.features import forget_search
from streamclust.core.online.fitting import best_topic, compare, fit_scale, settle_contest
from streamclust.core.online.meaning import row_of, weigh_meaning
from streamclust.core.online.topics import Topics
from streamclust.core.text.corpus import Corpus
from streamclust.core.text.pipeline import PROBED, Probe
from streamclust.core.text.vectors import chance, weigh
from streamclust.core.tuning import JOIN_FIT


def _nearest(topics: Topics, corpus: Corpus, least_size: int) -> int:
    weigh(topics.vectors, PROBED)
    weigh_meaning(topics.meaning, corpus, topics.vectors, PROBED)
    slot = wide(PROBED)
    results = settle_contest(topics, slot, compare(topics, slot, chance(topics.vectors, slot)))
    topic = best_topic(topics, results, NONE, JOIN_FIT * fit_scale(topics), least_size)
    forget_search(topics.features, results.found)
    return topic


def nearest(topics: Topics, probe: Probe, least_size: int) -> int:
    """The topic of at least this size that an arrival with these words and this meaning would join, or NONE."""
    if not (probe.emphases and topics.vectors.totals[0]["count"]):
        return NONE
    size, meaning = len(probe.emphases), topics.meaning
    vectors = topics.vectors._replace(
        vectors=new_table(topics.vectors.vectors.rows.dtype),
        entries=new_table(topics.vectors.entries.rows.dtype, size),
    )
    vectors.vectors.rows[PROBED] = 0, size
    vectors.entries.rows[:] = [(term, emphasis, 0) for term, emphasis in probe.emphases.items()]
    arguments = topics._replace(vectors=vectors), probe.corpus, least_size
    run, borrowed = load(_nearest, *arguments), row_of(meaning, meaning.parts, PROBED)
    saved = borrowed.copy()
    try:
        return run(*arguments)
    finally:
        borrowed[:] = saved
