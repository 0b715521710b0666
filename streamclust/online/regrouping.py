"""Put snippets where a user, or a saved state, says they belong."""

from streamclust.kernels.maps import crowded
from streamclust.kernels.tables import NONE, STALLED, USED, Array, lacks, wide
from streamclust.labels.board import lacks_clusters
from streamclust.labels.labeller import Labeller
from streamclust.online.meaning import lacks_meanings
from streamclust.online.side import lacks_tallies
from streamclust.online.topics import Topics, move, open_topic, relabel
from streamclust.text.corpus import Corpus


def regroup(state: Topics, labeller: Labeller, corpus: Corpus, slots: Array, topic: int, id: int) -> int:
    """Move clustered snippets to `topic`, or if that is NONE to a new one with `id`; return its row."""
    rows, terms = state.board.clusters.head[USED] + 1, 0
    for slot in slots:
        terms += state.vectors.vectors.rows[slot].size
    if (
        lacks_clusters(state.board, len(slots) + 1)
        | lacks(state.topics, rows)
        | lacks(state.timing.moments, rows)
        | (state.meaning.control[0].count > 0 and lacks_meanings(state.meaning, corpus, rows))
        | lacks(state.features.clusters, rows)
        | crowded(state.features.places, terms)
        | lacks_tallies(state.side, len(slots))
    ):
        return STALLED
    if topic == NONE:
        topic = open_topic(state, id)
    for slot in slots:
        if state.members.rows[slot].topic != topic:
            move(state, wide(slot), topic)
    relabel(state, labeller, corpus)
    return topic
