"""The default algorithm: an arrival joins the topic that suits it best or starts one, and `upkeep` follows."""

from typing import NamedTuple

from streamclust.core.kernels.tables import DONE, NONE, STALLED
from streamclust.core.labels.labeller import Labeller, new_labeller
from streamclust.core.online.base import driver
from streamclust.core.online.fitting import reweigh
from streamclust.core.online.meaning import by_sentences, use_sentences
from streamclust.core.online.partition import Partition
from streamclust.core.online.topics import Topics, arrival, lacks_room, new_topics, settle, withdraw
from streamclust.core.online.upkeep import Upkeep, choose, maintain, new_upkeep, place
from streamclust.core.text.corpus import Corpus
from streamclust.core.text.word_vectors import WIDTH


class State(NamedTuple):
    topics: Topics
    labeller: Labeller
    upkeep: Upkeep


@arrival
def _add(state: State, corpus: Corpus, slot: int) -> int:
    topics = state.topics
    if topics.members.rows[slot].topic == NONE:
        reweigh(topics, corpus, slot)
        place(topics, state.upkeep, slot, choose(topics, slot))
    return DONE if maintain(topics, state.upkeep, corpus) else STALLED


class Hybrid(Partition):
    _apply = staticmethod(driver(_add, withdraw, settle))
    labelled = True
    reviews_in_turn = True
    """Whether topics are reviewed although they have not grown."""

    def _new_state(self) -> State:
        topics = new_topics(self.corpus, self.settings, WIDTH, self.labelled)
        return State(topics, new_labeller(), new_upkeep(self.reviews_in_turn))

    def take_vectors(self) -> None:
        if not by_sentences(self.topics.meaning):
            use_sentences(self.topics.meaning, self.corpus.width.item())
            if lacks_room(self.topics, 0):
                self._grow()
