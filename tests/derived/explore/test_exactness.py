"""Every way to search, against brute force over the texts themselves."""

import itertools
import math
import random
from collections import Counter

import pytest

from streamclust import Clusterer, Snippet
from streamclust.core.engine.arrays import Arrays
from streamclust.core.online import ALGORITHMS
from streamclust.core.tuning import LEAST_RARITY, RARITY_PRIOR
from streamclust.derived.explore import Explorer
from streamclust.derived.explore.membership import Membership
from streamclust.derived.explore.space import Space

WORDS = ["".join(letters) + "x" for letters in itertools.product("bdkmz", "aou", "bdkmz", "aou")]
"""No stemmer joins two of them, and none is a stop word."""
ALL = 1000


def text_of(rng):
    topic = rng.randrange(6) * 5
    words = rng.sample(WORDS[topic : topic + 6], rng.randint(0, 4)) + rng.sample(WORDS, rng.randint(0, 3))
    return " ".join(dict.fromkeys(words))


def unit(vector):
    length = math.hypot(*vector.values()) or 1
    return {word: weight / length for word, weight in vector.items()}


def dot(one, other):
    return sum(weight * other.get(word, 0) for word, weight in one.items())


class Oracle:
    def __init__(self, clusterer):
        self.words = {id: set(clusterer.snippet(id).text.split()) for id in clusterer.engine.window.slots}
        self.holders = Counter(word for words in self.words.values() for word in words)
        self.vectors = {id: self.vector(words) for id, words in self.words.items()}
        self.clusters = clusterer.clusters()

    def vector(self, words):
        count = len(self.words) + RARITY_PRIOR
        return unit({word: max(math.log(count / max(self.holders[word], 1)), LEAST_RARITY) for word in words})

    def sum(self, ids):
        total = Counter()
        for id in ids:
            total.update(self.vectors[id])
        return total

    def cosines(self, query, known=()):
        return {id: 0 if id in known else max(dot(query, vector), 0) for id, vector in self.vectors.items()}

    def means(self, cosines):
        return {c.id: sum(cosines[id] for id in c.members) / (c.size + 3) for c in self.clusters}

    def by_rank(self, query, cluster):
        centroid = self.sum(cluster.members)
        ranks = {word: sum(w > centroid[word] + 1e-7 for w in centroid.values()) for word in query}
        steps = max(len(centroid) - 1, 1)
        ranked = {word: centroid[word] * (1 - 0.8 * rank / steps) for word, rank in ranks.items()}
        return dot(query, ranked) / (cluster.size + 3)

    def related(self, word):
        met = Counter(other for words in self.words.values() if word in words for other in words - {word})
        return {
            w: (count - 0.9) / math.sqrt(self.holders[word] * self.holders[w]) for w, count in met.items()
        }

    def distances(self):
        centroids = [unit(self.sum(cluster.members)) for cluster in self.clusters]
        return {
            id: max(1 - max((dot(vector, centroid) for centroid in centroids), default=0), 1e-8)
            for id, vector in self.vectors.items()
            if vector
        }


def assert_best(found, scores, limit):
    """Near-ties may come in either order."""
    wanted = sorted((score for score in scores.values() if score > 1e-9), reverse=True)[:limit]
    assert [each.score for each in found] == pytest.approx(wanted, abs=1e-4)
    assert [scores[each[0]] for each in found] == pytest.approx(wanted, abs=1e-4)
    assert len({each[0] for each in found}) == len(found)


def assert_results(clusterer, results, cosines, cluster_scores, limit):
    assert_best(results.snippets, cosines, limit)
    assert all(hit.cluster_id == clusterer.cluster_of(hit.id) for hit in results.snippets)
    assert_best(results.clusters, cluster_scores, limit)
    listed = {cluster.id: cluster for cluster in clusterer.clusters()}
    for match in results.clusters:
        assert (match.label, match.size) == (listed[match.id].label, listed[match.id].size)
        assert_best(match.hits, {id: cosines[id] for id in listed[match.id].members}, 5)


def change(clusterers, rng):
    """Add, replace and delete, in bursts that are both under and over what the index takes as recent."""
    snippets = [
        Snippet(text_of(rng), str(rng.randrange(400))) for _ in range(rng.choice([0, 1, 1, 3, 8, 60]))
    ]
    for clusterer in clusterers:
        clusterer.add_many(snippets)
    held = list(clusterers[0].engine.window.slots)
    for id in rng.sample(held, min(len(held), rng.choice([0, 0, 1, 4]))):
        for clusterer in clusterers:
            clusterer.delete(id)


@pytest.mark.parametrize("algorithm", ["hybrid", "stc"])
def test_outliers_in_steps_are_those_of_their_start(algorithm, monkeypatch):
    monkeypatch.setattr("streamclust.derived.explore.outliers._STEP", 20)
    monkeypatch.setattr("streamclust.derived.explore.phrase_members._STEP", 20)
    rng, clusterer = random.Random(0), Clusterer(algorithm, window=170, language="en")
    clusterer.add_many(text_of(rng) for _ in range(170))
    explorer = clusterer._explorer
    for _ in range(10):
        for _ in explorer.prepare():
            clusterer.add(text_of(rng))
        distances, steps = Oracle(clusterer).distances(), explorer.outliers_in_steps(ALL)
        while (hits := next(steps)) is None:
            clusterer.add(text_of(rng))
        held = {id: distance for id, distance in distances.items() if id in clusterer.engine.window.slots}
        assert 0 < len(held) < len(distances)
        assert_best(hits, held, ALL)


@pytest.mark.parametrize("algorithm", [*ALGORITHMS, "kmeans"])
def test_results_are_those_of_brute_force_and_no_cluster_changes(algorithm):
    rng = random.Random(algorithm)
    clusterer, quiet = (Clusterer(algorithm, window=170, language="en") for _ in range(2))
    for _ in range(70):
        change([clusterer, quiet], rng)
        oracle, limit = Oracle(clusterer), rng.choice([1, 3, 10, ALL])
        words = [rng.choice(WORDS[:31]), rng.choice(WORDS[31:])][: rng.randint(1, 2)]
        query = oracle.vector(words)
        cosines = oracle.cosines(query)
        ranked = {cluster.id: oracle.by_rank(query, cluster) for cluster in oracle.clusters}
        assert_results(clusterer, clusterer.search(" ".join(words), limit), cosines, ranked, limit)
        found = clusterer.similar(" ".join(words), limit=limit)
        assert_results(clusterer, found, cosines, oracle.means(cosines), limit)
        assert_best(clusterer.related(words[0], limit), oracle.related(words[0]), limit)
        assert_best(clusterer.outliers(limit), oracle.distances(), limit)
        if len(oracle.words) < 3:
            continue
        *liked, unliked = known = rng.sample(list(oracle.words), 3)
        cosines = oracle.cosines(oracle.vectors[unliked], [unliked])
        found = clusterer.similar(id=unliked, limit=limit)
        assert_results(clusterer, found, cosines, oracle.means(cosines), limit)
        wish = Counter(query)
        wish.update({word: 0.75 * weight / 2 for word, weight in oracle.sum(liked).items()})
        wish.update({word: -0.5 * weight for word, weight in oracle.vectors[unliked].items()})
        cosines = oracle.cosines(unit(wish), known)
        found = clusterer.feedback(liked, [unliked], " ".join(words), limit)
        assert_results(clusterer, found, cosines, oracle.means(cosines), limit)
    clusterer.gather([cluster.id for cluster in clusterer.clusters(2)])
    clusterer.check_invariants()
    assert clusterer.clusters() == quiet.clusters()


@pytest.mark.parametrize("algorithm", ["hybrid", "stc"])
def test_results_depend_on_neither_batches_nor_earlier_reads(algorithm):
    def explore(each):
        query = " ".join(WORDS[3:7])
        return each.search(query, ALL), each.related(query, ALL), each.similar(query), each.outliers(40)

    rng = random.Random(0)
    texts = [text_of(rng) for _ in range(500)]
    stepwise, at_once = Clusterer(algorithm, window=150), Clusterer(algorithm, window=150)
    for text in texts:
        stepwise.add(text)
        stepwise.search(text)
    at_once.add_many(texts)
    assert explore(stepwise) == explore(Explorer(at_once.engine, at_once.engine.clustering()))


@pytest.mark.parametrize("algorithm", ["hybrid", "stc"])
def test_members_are_kept_up_to_date_on_real_text(recordings, algorithm):
    rng, clusterer = random.Random(0), Clusterer(algorithm, window=120)
    clustering = clusterer.engine.clustering()
    space = Space(Arrays(clusterer.engine, clustering))
    membership, rows = Membership(clustering, space), recordings["news"] + recordings["tickets"]
    for _ in range(200):
        clusterer.add_many(
            rng.choice(rows) | {"id": rng.randrange(300)} for _ in range(rng.choice([1, 4, 20]))
        )
        space.catch_up()
        membership.catch_up()
        ids = clusterer.engine.window.ids
        listed = {id: sorted(ids[s] for s in membership.members(at)) for at, id in enumerate(membership.ids)}
        assert listed == {cluster.id: sorted(cluster.members) for cluster in clusterer.clusters()}
