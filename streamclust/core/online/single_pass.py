"""Single pass: each snippet joins the most similar centroid above a threshold, or starts a cluster."""

from typing import NamedTuple

from streamclust.core.kernels.jit import kernel
from streamclust.core.kernels.tables import DONE, MAX_ROWS, NONE
from streamclust.core.labels.labeller import Labeller, new_labeller
from streamclust.core.online.base import driver
from streamclust.core.online.features import forget_search, length, search
from streamclust.core.online.partition import Partition
from streamclust.core.online.side import weigh_side_fields
from streamclust.core.online.topics import (
    Topics,
    arrival,
    new_topic,
    new_topics,
    rehome,
    settle,
    withdraw,
)
from streamclust.core.text.corpus import Corpus
from streamclust.core.text.vectors import chance, weigh
from streamclust.core.tuning import SINGLE_PASS_JOIN, SINGLE_PASS_SIZE


class State(NamedTuple):
    topics: Topics
    labeller: Labeller


@kernel
def _most_similar(topics: Topics, slot: int) -> int:
    """The best topic of those whose centroid has a cosine, less chance, above the threshold; or NONE.

    Size counts a little. Two topics on one story can never merge, but the smaller then starves, and expires.
    """
    features, ids, expected = topics.features, topics.board.clusters.rows, chance(topics.vectors, slot)
    found, best = search(features, topics.vectors, slot, MAX_ROWS), NONE
    weigh_side_fields(topics.side, features, found, slot, NONE, topics.vectors.totals[0].count - 1)
    threshold, most = SINGLE_PASS_JOIN * topics.totals[0].strictness, 0.0
    for topic in features.found.rows[:found]:
        feature = features.clusters.rows[topic]
        cosine = (feature.dot - expected * feature.count) / length(feature)
        if cosine > threshold:
            score = cosine * feature.count**SINGLE_PASS_SIZE
            if score > most or (score == most and ids[topic].id < ids[best].id):
                best, most = topic, score
    forget_search(features, found)
    return best


@arrival
def _add(state: State, corpus: Corpus, slot: int) -> int:
    topics = state.topics
    weigh(topics.vectors, slot)
    topic = _most_similar(topics, slot)
    topic = new_topic(topics) if topic == NONE else topic
    rehome(topics, slot, topic)
    return DONE


class SinglePass(Partition):
    _apply = staticmethod(driver(_add, withdraw, settle))

    def _new_state(self) -> State:
        return State(new_topics(self.corpus, self.settings, 0), new_labeller())
