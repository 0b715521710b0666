"""Each index against a slow, plain count. Few words force repeats; ids that come back force removals."""

import math
import random
from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamclust import Clusterer
from streamclust.core.kernels.jit import load
from streamclust.core.kernels.tables import LIVE, ring
from streamclust.core.online import features, suffix_tree
from streamclust.core.text.corpus import spelling, words_of
from streamclust.core.text.vectors import entries_of
from streamclust.core.tuning import CHANCE_LENGTH, SINGLE_PASS_JOIN, SINGLE_PASS_SIZE

WORDS = st.sampled_from(["ant", "bee", "cat", "dog", "of"])
SENTENCES = st.lists(st.lists(WORDS, max_size=7), min_size=1, max_size=2)
CHANGES = st.lists(st.tuples(st.integers(0, 9), SENTENCES), max_size=30)


def algorithm_of(clusterer):
    return clusterer.engine.clusterings[0].algorithm


def random_texts(seed, count, vocabulary, length=6):
    rng = random.Random(seed)
    words = [f"w{n}x" for n in range(vocabulary)]
    weights = [1 / (rank + 3) for rank in range(vocabulary)]
    return [" ".join(rng.choices(words, weights, k=rng.randint(1, length))) for _ in range(count)]


def counted_phrases(window, longest):
    """The snippets of each phrase at which suffixes end or part ways."""
    holders, continuations = defaultdict(set), defaultdict(set)
    for id, sentences in window.items():
        for words in sentences:
            for start in range(len(words)):
                suffix = words[start : start + longest]
                while suffix and suffix[-1] == "of":
                    suffix.pop()
                for length in range(1, len(suffix) + 1 if words[start] != "of" else 0):
                    holders[tuple(suffix[:length])].add(id)
                    continuations[tuple(suffix[:length])].add(tuple(suffix[length : length + 1]))
    return {p: ids for p, ids in holders.items() if () in continuations[p] or len(continuations[p]) > 1}


def tree_phrases(clusterer):
    stc, window = algorithm_of(clusterer), clusterer.engine.window
    tree, found, slots = stc.groups.tree, {}, np.zeros(99, np.int32)
    gather = load(suffix_tree.gather, tree, 0, slots, 0)
    names = {
        term: spelling(stc.corpus, slot, start, size)
        for slot in window.slots.values()
        for term, start, size, *_ in words_of(stc.corpus, slot).tolist()
    }
    nodes = list(ring(tree.nodes.rows, tree.nodes.rows[suffix_tree.ROOT].first))
    for node in nodes:
        row = tree.nodes.rows[node]
        ids = [window.ids[slot] for slot in slots[: gather(tree, node, slots, 0)]]
        assert len(ids) == row.snippets
        found[tuple(names[term] for term in row.terms[: row.depth])] = set(ids)
        nodes += ring(tree.nodes.rows, row.first)
    assert len(nodes) == len(found) == tree.nodes.head[LIVE], "no dead node is kept"
    return found


@given(CHANGES, st.integers(1, 6), st.integers(1, 8))
def test_suffix_tree_agrees_with_a_count_of_phrases(changes, longest, size):
    clusterer = Clusterer("stc", window=size, phrase_words=longest, language="en")
    window = {}
    for id, sentences in changes:
        text = "; ".join(" ".join(words) for words in sentences)
        if clusterer.add(text, id=id).status != "duplicate":
            window.pop(str(id), None)
            window = dict([*window.items(), (str(id), sentences)][-size:])
        assert tree_phrases(clusterer) == counted_phrases(window, longest)
        clusterer.check_invariants()


def test_stc_joins_bases_that_overlap_and_lets_clusters_share_snippets():
    texts = ["red kite, nest", "red kite, nest", "red kite, nest, solar farm", *["solar farm, grid"] * 3]
    clusterer = Clusterer("stc")
    clusterer.add_many([*texts, "piano", "violin", "cello"])
    assert {c.members for c in clusterer.clusters()} == {("1", "2", "3"), ("3", "4", "5", "6")}


@pytest.mark.parametrize("seed", range(3))
def test_indexed_single_pass_agrees_with_a_scan_of_all_centroids(seed):
    clusterer = Clusterer("single-pass", window=250)
    algorithm, slots = algorithm_of(clusterer), clusterer.engine.window.slots
    vectors, homes, seen, longest = {}, {}, set(), 0
    for n, text in enumerate(random_texts(seed, 400, 3000, 9)):
        assignment = clusterer.add(f"{text} online u{n}a u{n}b")
        point = {
            term: weight for term, _, weight in entries_of(algorithm.vectors, slots[assignment.id]).tolist()
        }
        centroids, sizes = defaultdict(Counter), Counter()
        for id in slots.keys() & homes.keys():
            centroids[homes[id]].update(vectors[id])
            sizes[homes[id]] += 1
        dots = {
            c: sum(weight * total[term] for term, weight in point.items()) for c, total in centroids.items()
        }
        chance = sum(dots.values()) / len(slots) / (1 + (CHANCE_LENGTH / len(point)) ** 3)
        cosines = {c: (dots[c] - chance * sizes[c]) / math.hypot(*centroids[c].values()) for c in dots}
        scores = {c: x * sizes[c] ** SINGLE_PASS_SIZE for c, x in cosines.items() if x > SINGLE_PASS_JOIN}
        if scores:
            assert scores[assignment.cluster_id] == pytest.approx(max(scores.values()), rel=1e-9)
        else:
            assert assignment.cluster_id not in seen
        vectors[assignment.id], homes[assignment.id] = point, assignment.cluster_id
        seen.add(assignment.cluster_id)
        longest = max(longest, algorithm.topics.features.postings.rows["size"].max())
    assert longest > features.FRONT, "the test reaches postings that a bounded search would cut short"


def members_below(tree, entry):
    row = tree.entries.rows[entry]
    if row.level == 0:
        return list(ring(tree.members.rows, row.first))
    return [slot for child in ring(tree.entries.rows, row.first) for slot in members_below(tree, child)]


@pytest.mark.parametrize(("window", "budget"), [(None, 1000), (200, 1000), (300, 40), (5, 2)])
def test_cf_tree_features_are_the_sums_of_their_members(window, budget):
    clusterer = Clusterer("birch", window=window)
    birch = algorithm_of(clusterer)
    birch.state.control[0].budget, threshold = budget, birch.state.control[0].threshold
    for n, text in enumerate(random_texts(1, 500, 600), 1):
        clusterer.add(text)
        if n % 100 == 0:
            clusterer.check_invariants()
    tree = birch.state.tree
    entries = list(ring(tree.entries.rows, tree.entries.rows[tree.top[0].root].first))
    for entry in entries:
        row, slots = tree.entries.rows[entry], members_below(tree, entry)
        points = np.zeros((len(slots), len(birch.vectors.terms.rows)))
        for point, slot in zip(points, slots, strict=True):
            inserted = entries_of(birch.vectors._replace(entries=birch.state.entries), slot)
            point[inserted["term"]] = inserted["weight"]
        assert (row["count"], row.square, row.squares) == (
            len(slots),
            (points.sum(0) ** 2).sum(),
            (points**2).sum(),
        )
        entries += ring(tree.entries.rows, row.first) if row.level else []
    assert (birch.state.control[0].threshold < threshold) == (budget < 1000), "only a tight budget loosens it"
    assert budget < 1000 or tree.entries.rows[tree.top[0].root].level >= 2, "nodes have split"


def test_cf_tree_splits_equal_points():
    clusterer = Clusterer("birch")
    algorithm_of(clusterer).state.control[0].threshold = 2  # so that no entry absorbs another point
    clusterer.add_many(["same words again"] * 300)
    clusterer.check_invariants()
    assert algorithm_of(clusterer).state.tree.top[0].leaves == 300


def test_hybrid_merges_topics_and_the_larger_keeps_its_id():
    clusterer = Clusterer()
    clusterer.add_many(random_texts(0, 40, 5000))
    first = clusterer.add_many([f"glacier retreat a{n}x" for n in range(8)])[-1].cluster_id
    second = clusterer.add_many([f"meltwater lake b{n}x" for n in range(4)])[-1].cluster_id
    assert first != second
    for n in range(40):
        sizes = {
            cluster.id: cluster.size for cluster in clusterer.clusters() if cluster.id in (first, second)
        }
        if len(sizes) == 2:
            larger = max(sizes, key=sizes.get)
        clusterer.add(f"glacier retreat meltwater lake c{n}x")
    assert {clusterer.cluster_of(id) for id in range(41, 93)} == {larger}


def test_hybrid_parts_topics_that_began_as_one():
    clusterer = Clusterer()
    first = clusterer.add_many(["the comet tail and the violin bow"] * 2)[0].cluster_id
    for n in range(30):
        clusterer.add_many([f"the comet tail a{n}x", f"the violin bow b{n}x", f"the comet tail c{n}x"])
    assert [(c.id == first, c.label) for c in clusterer.clusters()] == [
        (True, "Comet tail"),
        (False, "Violin bow"),
    ]


@pytest.mark.parametrize("algorithm", ["hybrid", "single-pass", "birch"])
def test_long_texts_are_not_joined_by_the_words_that_all_have(algorithm):
    rng = random.Random(0)
    clusterer = Clusterer(algorithm)
    for n in range(120):
        words = " ".join(random_texts(n, 60, 3000, 10)).split()
        words += [f"t{n % 6}y{rng.randrange(25)}" for _ in range(50)]
        clusterer.add(" ".join(rng.sample(words, len(words))))
    tallies = [Counter(int(id) % 6 for id in cluster.members) for cluster in clusterer.clusters()]
    pure = sum(max(tally.values()) for tally in tallies)
    assert pure >= 115 if algorithm == "hybrid" else len(tallies) >= 6  # The others keep their first guesses.


def test_a_word_in_every_snippet_joins_none_but_a_dominant_story_stays_whole(recordings):
    searched = Clusterer()
    searched.add_many(recordings["search"])
    assert max(cluster.size for cluster in searched.clusters()) < 0.5 * len(searched)
    flooded = Clusterer()
    flooded.add_many(f"{'River flood warning' * (n % 5 > 0)} a{n}x b{n}x" for n in range(1000))
    assert [cluster.size for cluster in flooded.clusters()] == [800]
