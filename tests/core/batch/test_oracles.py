"""Each method against scikit-learn, or against brute force on dense arrays."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist
from sklearn.cluster import AgglomerativeClustering

from streamclust.core.batch import kmeans, linkage, refining, scatter_gather
from streamclust.core.batch.centres import SEED, spread_seeds
from streamclust.core.batch.halving import Halver
from streamclust.core.batch.joining import join

pytestmark = pytest.mark.parametrize("seed", range(3))


def sets(members):
    return {frozenset(map(int, getattr(rows, "rows", rows))) for rows in members}


def by_label(labels):
    return [np.flatnonzero(labels == label) for label in np.unique(labels)]


def lloyd(points, members, rounds):
    for _ in range(rounds):
        centres = np.array([points[list(rows)].sum(axis=0) for rows in members])
        members = by_label((points @ centres.T / np.linalg.norm(centres, axis=1)).argmax(axis=1))
    return members


def group_average(points, members, count, least=0.0):
    cosines, members = points @ points.T, [list(rows) for rows in members]
    while len(members) > count:
        mean, a, b = max((cosines[np.ix_(a, b)].mean(), a, b) for a, b in itertools.combinations(members, 2))
        if mean <= least:
            break
        members = [rows for rows in members if rows not in (a, b)] + [a + b]
    return members


def test_kmeans_is_lloyds_iteration(make_problem, seed):
    problem = make_problem(seed, clusters=6)
    seeds = spread_seeds(problem.matrix, 6)
    assert sets(kmeans.kmeans(problem)) == sets(lloyd(problem.matrix.toarray(), seeds, 50))


def test_seeds_are_spread_over_the_distinct_rows(seed):
    kinds = np.random.default_rng(seed).permutation([0] * 200 + [1, 2, 3])
    seeds = spread_seeds(csr_array(np.eye(4)[kinds]), 6)
    assert sorted(kinds[np.concatenate(seeds)]) == [0, 1, 2, 3]


def test_no_single_move_improves_a_bisection(make_problem, seed):
    problem = make_problem(seed, clusters=2)
    points, (first, second) = problem.matrix.toarray(), sets(kmeans.bisecting(problem))

    def length(*halves):
        return sum(np.linalg.norm(points[list(rows)].sum(axis=0)) for rows in halves)

    assert first | second == set(range(80))
    assert max(length(first ^ {row}, second ^ {row}) for row in range(80)) < length(first, second) + 1e-6


def test_bisecting_halves_the_largest_cluster(make_problem, seed):
    before, after = (sets(kmeans.bisecting(make_problem(seed, clusters))) for clusters in (4, 5))
    (halved,) = before - after
    assert len(halved) == max(map(len, before)) and frozenset().union(*after - before) == halved


def test_a_split_depends_on_the_mean_similarity_across_it(make_problem, seed):
    matrix = make_problem(seed).matrix

    def halves(below):
        return Halver(matrix, np.random.default_rng(seed))(np.arange(80), below)

    first, second = halves(1.0)
    across = (matrix[first] @ matrix[second].T).toarray().mean()
    assert [len(halves(across + margin)) for margin in (-1e-9, 1e-9)] == [1, 2]


def test_kmedoids_rows_are_nearest_to_their_own_medoid(make_problem, seed):
    problem = make_problem(seed, clusters=5, density=0.6)
    cosines, groups = (problem.matrix @ problem.matrix.T).toarray(), kmeans.kmedoids(problem)
    medoids = [g.rows[cosines[np.ix_(g.rows, g.rows)].sum(axis=1).round(9).argmax()] for g in groups]
    assert sets(groups) == sets(by_label(cosines[medoids].argmax(axis=0)))


@pytest.mark.parametrize("similarity", ["cosine", "dice", "jaccard"])
def test_distances_are_scipys(make_problem, seed, similarity):
    matrix = make_problem(seed, rows=300, density=0.05).matrix
    points = matrix.toarray() if similarity == "cosine" else matrix.toarray() > 0
    np.testing.assert_allclose(linkage.distances(matrix, similarity), pdist(points, similarity), atol=1e-12)


@pytest.mark.parametrize("method", ["single", "complete", "average"])
def test_linkages_are_scikit_learns(make_problem, seed, method):
    problem = make_problem(seed, clusters=4, density=0.7)
    groups = sets(getattr(linkage, method)(problem))
    reference = AgglomerativeClustering(4 + 80 - sum(map(len, groups)), metric="cosine", linkage=method)
    expected = by_label(reference.fit_predict(problem.matrix.toarray()))
    assert len(groups) == 4 and groups == sets(rows for rows in expected if len(rows) > 1)


@pytest.mark.parametrize(("count", "least"), [(4, 0.0), (1, 0.06), (1, 0.0)])
def test_joining_is_group_average(make_problem, seed, count, least):
    matrix = make_problem(seed, rows=40, density=0.04).matrix
    members = by_label(np.random.default_rng(seed).integers(25, size=40))
    expected = group_average(matrix.toarray(), members, count, least)
    assert sets(join(matrix, members, count, least)) == sets(expected)


def test_a_round_of_fractionation_halves_each_bucket(make_problem, seed):
    matrix, rows = make_problem(seed, rows=32).matrix, np.arange(32)[:, None]
    points = matrix.toarray()
    halved = group_average(points, rows[:16], 8) + group_average(points, rows[16:], 8)
    found = join(matrix, list(rows), 5, bucket=16, presorted=True)
    assert sets(found) == sets(group_average(points, halved, 5))


def test_sorting_brings_a_topic_into_one_bucket(seed):
    topics = np.random.default_rng(seed).permutation(np.arange(200) // 4)
    found = join(csr_array(np.eye(50)[topics]), list(np.arange(200)[:, None]), 50, bucket=8)
    assert len(found) < 60 and all(len(set(topics[rows])) == 1 for rows in found)


@pytest.mark.parametrize("method", ["buckshot", "fractionation", "refractionation"])
def test_seeds_come_from_group_average_and_are_refined(make_problem, seed, method):
    problem = make_problem(seed, clusters=4, rows=40, density=0.6)
    points, rows = problem.matrix.toarray(), np.arange(40)
    if method == "buckshot":
        rows = np.random.default_rng(SEED).choice(40, math.ceil(math.sqrt(4 * 40)), replace=False)
    expected = lloyd(points, group_average(points, rows[:, None], 4), 4)
    assert sets(getattr(scatter_gather, method)(problem)) == sets(expected)


def test_refining_splits_mixed_groups_and_joins_related_ones(make_problem, seed):
    topics = np.random.default_rng(seed).permutation(np.arange(60) % 3)
    problem = replace(make_problem(seed, rows=60), matrix=csr_array(np.eye(3)[topics]))
    mixed, (one, other) = np.flatnonzero(topics < 2), np.split(np.flatnonzero(topics == 2), 2)
    assert sets(refining.grow(problem, [mixed, one, other])) == sets(by_label(topics))
    assert sets(refining.join_related(problem, [mixed, one, other])) == sets([mixed, [*one, *other]])
