"""What an explorer carries over from read to read agrees with what is listed afresh."""

from streamclust.core.config import Settings
from streamclust.core.engine import Engine
from streamclust.core.records import Edit, Snippet
from streamclust.derived.explore import Explorer
from streamclust.derived.themes import Themer


def test_counts_and_themes_of_overlapping_clusters(recordings):
    engine = Engine(Settings(algorithms=("stc",), window=300))
    clustering, rows = engine.clustering(), [row for each in recordings.values() for row in each][:700]
    explorer, muted = Explorer(engine, clustering), 0
    assert explorer.carries_members and explorer.counts() == clustering.counts()
    for start in range(0, len(rows), 70):
        engine.feed([Snippet(row["text"]) for row in rows[start : start + 70]])
        engine.edit(Edit("mute", clustering.clusters(1)[0].id))
        assert list(explorer.counts().items()) == list(clustering.counts().items())
        assert Themer(engine, clustering, explorer.members_of).themes() == Themer(engine, clustering).themes()
        muted += explorer.counts()["muted"]
    assert muted
