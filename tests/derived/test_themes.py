"""Themes over invented words, where the true fields are known and word vectors cannot help."""

import random
from itertools import combinations, product

import numpy as np
import pytest

from streamclust import Clusterer
from streamclust.core.config import Settings
from streamclust.core.records import Snippet
from streamclust.derived.themes import Themer, tuning
from streamclust.derived.themes.grouping import communities
from streamclust.derived.themes.kernels import highest, summed
from streamclust.runtime.scale.engine import ShardedEngine
from streamclust.runtime.scale.local import LocalWorkers
from tests.doubles import FIELDS, texts_in_fields

ITEMS = texts_in_fields()


def fed(items=ITEMS, *algorithm, **settings):
    clusterer = Clusterer(*algorithm, **settings)
    clusterer.add_many(items)
    return clusterer


def members_of(themes, clusters):
    members = {cluster.id: cluster.members for cluster in clusters}
    assert sorted(id for theme in themes for id in theme.clusters) == sorted(members), "each is in one theme"
    assert len({theme.id for theme in themes}) == len({theme.label for theme in themes}) == len(themes)
    found = [{member for id in theme.clusters for member in members[id]} for theme in themes]
    assert [theme.size for theme in themes] == list(map(len, found))
    return found


def fields_of(themes, clusters):
    return [sorted({member.split()[0] for member in members}) for members in members_of(themes, clusters)]


@pytest.mark.parametrize(
    ("algorithm", "settings"),
    [
        ("hybrid", {}),
        ("birch", {}),
        ("single-pass", {"granularity": 2}),
        ("stc", {}),
        ("kmeans", {"clusters": 36}),
    ],
)
def test_themes_are_the_fields(algorithm, settings):
    clusterer = fed(ITEMS, algorithm, **settings)
    themes, clusters = clusterer.themes(), clusterer.clusters()
    assert len(clusters) > tuning.MOST
    assert set(map(tuple, fields_of(themes, clusters))) == {(field,) for field in FIELDS}
    assert len(themes) <= len(FIELDS) + (algorithm == "kmeans"), "the halves of a cut topic can be a theme"
    assert [theme.size for theme in themes] == sorted((theme.size for theme in themes), reverse=True)


def test_themes_on_workers():
    engine = ShardedEngine(Settings(), LocalWorkers(2))
    for at in range(0, len(ITEMS), 50):
        engine.feed([Snippet(**item) for item in ITEMS[at : at + 50]])
    clustering = engine.clustering()
    fields = fields_of(Themer(engine, clustering).themes(), clustering.clusters())
    assert len(clustering) > tuning.MOST
    assert sorted(fields) == [[field] for field in sorted(FIELDS)]


def test_sentence_vectors_join_topics_that_share_no_word():
    dice, items = np.random.default_rng(0), texts_in_fields(shared=False)
    parts = [item["id"].rsplit(" ", 1)[0] for item in items]
    directions = {name: dice.normal(size=256) for name in (*FIELDS, *parts)}
    vectors = [directions[part] + 0.6 * directions[part.split()[0]] for part in parts]
    clusterer = fed([item | {"vector": vector} for item, vector in zip(items, vectors, strict=True)])
    assert len(clusterer.clusters()) > tuning.MOST
    assert sorted(fields_of(clusterer.themes(), clusterer.clusters())) == [
        [field] for field in sorted(FIELDS)
    ]


def test_topics_with_nothing_in_common_are_not_forced_together():
    clusterer = fed(texts_in_fields(shared=False))
    *own, other = themes = clusterer.themes()
    members_of(themes, clusterer.clusters())
    assert [len(theme.clusters) for theme in own] == [1] * (tuning.MOST - 1)
    assert (other.id, other.label) == (0, "Other topics")


def test_topics_past_the_leading_ones_join_their_field(monkeypatch):
    monkeypatch.setattr(tuning, "LEADING", 30)
    clusterer = fed()
    assert len(clusterer.clusters()) > 30
    assert sorted(fields_of(clusterer.themes(), clusterer.clusters())) == [
        [field] for field in sorted(FIELDS)
    ]


def test_a_small_result_has_a_theme_for_each_cluster(recordings):
    assert Clusterer().themes() == []
    clusterer = fed([row["text"] for row in recordings["news"][:60]])
    assert clusterer.themes() == [(c.id, c.label, c.size, (c.id,)) for c in clusterer.clusters()] != []


def test_a_label_gives_the_common_word_or_else_the_largest_parts():
    clusterer = fed()
    themes = clusterer.themes()
    for theme, (field,) in zip(themes, fields_of(themes, clusterer.clusters()), strict=True):
        assert theme.label.startswith(f"{field.capitalize()}: ")
    clusterer = fed(banned_labels=FIELDS)
    labels = {cluster.id: cluster.label for cluster in clusterer.clusters()}
    for theme in clusterer.themes():
        *parts, more = theme.label.split(" · ")
        assert more == "…" and len(parts) > 1 and set(parts) <= {labels[id] for id in theme.clusters}


@pytest.mark.parametrize("algorithm", ["hybrid", "stc"])
def test_reads_batches_and_restarts_change_nothing(algorithm, tmp_path):
    watched = Clusterer(algorithm, window=300)
    for at, item in enumerate(ITEMS):
        watched.add(**item)
        if at % 40 == 0:
            watched.themes()
        if at == 350:
            watched.save(tmp_path)
            watched = Clusterer.load(tmp_path)
    quiet = fed(ITEMS, algorithm, window=300)
    assert watched.clusters() == quiet.clusters()
    assert watched.themes() == quiet.themes()
    assert len(quiet.themes()) < len(quiet.clusters())


def test_ids_last_as_the_stream_grows():
    clusterer, seen = fed(ITEMS[:250]), []
    for at in range(250, len(ITEMS), 50):
        clusterer.add_many(ITEMS[at : at + 50])
        themes = clusterer.themes()
        fields = fields_of(themes, clusterer.clusters())
        seen.append({theme.id: field for theme, field in zip(themes, fields, strict=True)})
    assert all(each == seen[0] for each in seen)


def test_themes_follow_edits():
    clusterer = fed()
    first, second, *_ = clusterer.themes()
    for id in first.clusters:
        clusterer.rename(id, f"Mine {id}")
    assert "Mine" in clusterer.themes()[0].label
    clusterer.mute(second.clusters[0])
    members_of(clusterer.themes(), clusterer.clusters())
    clusterer.delete(item["id"] for item in ITEMS if item["id"].startswith(FIELDS[0]))
    assert [FIELDS[0]] not in fields_of(clusterer.themes(), clusterer.clusters())
    assert not any(FIELDS[0] in theme.label.lower() for theme in clusterer.themes())


def test_a_label_does_not_start_with_a_lone_character():
    dice = random.Random(0)
    runs = ["".join(chr(dice.randrange(0x4E00, 0x9000)) for _ in range(6)) for _ in range(42)]
    fields, topics = runs[:6], runs[6:]
    clusterer = fed([f"{topics[n % 36]} {fields[n % 6][:3] * (n % 5 < 2)}" for n in range(360)])
    assert len(clusterer.themes()) < len(clusterer.clusters())
    for theme in clusterer.themes():
        common, colon, _ = theme.label.partition(": ")
        assert not colon or common in [field[:3] for field in fields]


def test_labels_quote_a_users_function():
    clusterer = fed(labeller=lambda phrases, snippets: f"On {phrases[0]}")
    assert all(theme.label.count("On ") == 2 for theme in clusterer.themes())


@pytest.mark.parametrize("seed", range(10))
def test_no_move_or_join_raises_the_modularity(seed):
    dice, resolution = np.random.default_rng(seed), random.Random(seed).uniform(0.7, 1.5)
    links = dice.random((14, 14)) ** 8
    links += links.T

    def modularity(groups):
        parts = [groups == each for each in set(groups)]
        total = links.sum()
        return sum(links[p][:, p].sum() / total - resolution * (links[p].sum() / total) ** 2 for p in parts)

    found = communities(links, resolution)
    moves = [np.where(np.arange(14) == item, to, found) for item, to in product(range(14), range(15))]
    joins = [np.where(found == a, b, found) for a, b in combinations(set(found), 2)]
    assert max(map(modularity, moves + joins)) <= modularity(found) + 1e-9


def test_the_kernels_agree_with_numpy():
    dice = np.random.default_rng(0)
    table, weights = dice.normal(size=(9, 7)).astype(np.float32), dice.random(40)
    owners, rows, matrix = dice.integers(5, size=40), dice.integers(9, size=40), np.zeros((5, 9))
    np.add.at(matrix, (owners, rows), weights)
    assert np.allclose(summed(5, owners, table, rows, weights), matrix @ table, atol=1e-5)
    columns, values = highest(table, 4)
    assert (values == np.maximum(-np.sort(-table)[:, :4], 0)).all()
    assert (np.take_along_axis(table, columns, 1) == values)[values > 0].all()


def renamed_theme(*labels):
    """The label of the largest theme, and its common word, once its largest topics have these labels."""
    clusterer = fed()
    theme, sizes = clusterer.themes()[0], {cluster.id: cluster.size for cluster in clusterer.clusters()}
    word = theme.label.partition(":")[0]
    for id, label in zip(sorted(theme.clusters, key=lambda id: (-sizes[id], id)), labels, strict=False):
        clusterer.rename(id, label.format(word))
    return clusterer.themes()[0].label, word


def test_a_label_does_not_repeat_itself():
    label, word = renamed_theme("{}", "{}s lost", "Lost {}", "Late", "Torn")
    assert label == f"{word}s lost · Late · Torn · …"


def test_a_word_that_few_snippets_have_leads_no_label():
    def thinned(item):
        """Only two of each topic's twelve keep the name of their field."""
        field, _, number = item["id"].split()
        return item if int(number) < 4 else item | {"text": item["text"].replace(field, "")}

    assert not any(":" in theme.label for theme in fed(map(thinned, ITEMS)).themes())
