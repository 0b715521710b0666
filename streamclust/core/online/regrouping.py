"""Put snippets where a user, or a saved state, says they belong."""

from streamclust.core.kernels.tables import NONE, STALLED, Array, wide
from streamclust.core.labels.board import SPLIT, lacks_clusters, note
from streamclust.core.labels.labeller import Labeller
from streamclust.core.online.topics import Topics, lacks_room, move, open_topic, relabel
from streamclust.core.text.corpus import Corpus


def regroup(state: Topics, labeller: Labeller, corpus: Corpus, slots: Array, topic: int, id: int) -> int:
    """Move clustered snippets to `topic`, or if that is NONE to a new one with `id`; return its row."""
    if lacks_room(state, len(slots)) | lacks_clusters(state.board, len(slots) + 1):
        return STALLED
    if topic == NONE:
        topic = open_topic(state, id)
        note(state.board, SPLIT, state.members.rows[slots[0]].topic, topic, len(slots))
    for slot in slots:
        if state.members.rows[slot].topic != topic:
            move(state, wide(slot), topic)
    relabel(state, labeller, corpus)
    return topic
