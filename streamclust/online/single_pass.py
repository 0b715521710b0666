"""Single pass: each snippet joins the most similar centroid above a threshold, or starts a cluster."""

from typing import NamedTuple

from streamclust.kernels.jit import kernel
from streamclust.kernels.tables import DONE, MAX_ROWS, NONE, STALLED
from streamclust.labels.labeller import Labeller, new_labeller
from streamclust.online.base import driver
from streamclust.online.partition import Partition
from streamclust.online.topics import (
    Topics,
    most_similar,
    new_topic,
    new_topics,
    prepare,
    rehome,
    settle,
    withdraw,
)
from streamclust.text.corpus import Corpus
from streamclust.text.vectors import weigh

THRESHOLD = 0.12


class State(NamedTuple):
    topics: Topics
    labeller: Labeller


@kernel
def _add(state: State, corpus: Corpus, slot: int) -> int:
    topics = state.topics
    if not prepare(topics, corpus, slot):
        return STALLED
    if topics.vectors.vectors.rows[slot].size == 0:
        return DONE
    weigh(topics.vectors, slot)
    topic = most_similar(topics, slot, MAX_ROWS, THRESHOLD)
    topic = new_topic(topics) if topic == NONE else topic
    rehome(topics, slot, topic)
    return DONE


class SinglePass(Partition):
    _apply = staticmethod(driver(_add, withdraw, settle))

    def _new_state(self) -> State:
        return State(new_topics(self.corpus, self.settings), new_labeller())
