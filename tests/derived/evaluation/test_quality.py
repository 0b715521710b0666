from itertools import combinations
from statistics import harmonic_mean, mean

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn import metrics

from streamclust.derived.evaluation.quality import (
    agreement,
    cohesion,
    coverage,
    outlier_f,
    overlap,
    partition,
)

labelled = st.lists(st.tuples(st.sampled_from("abcd"), st.integers(-2, 3)), min_size=1, max_size=14)


@settings(deadline=None, derandomize=True)
@given(labelled)
def test_agreement_matches_scikit_learn(rows):
    truth, found = map(list, zip(*rows, strict=True))
    scores = agreement(truth, found)
    assert scores.ari == pytest.approx(metrics.adjusted_rand_score(truth, found))
    assert scores.nmi == pytest.approx(metrics.normalized_mutual_info_score(truth, found), abs=1e-9)
    assert scores.purity == metrics.cluster.contingency_matrix(truth, found).max(axis=0).sum() / len(rows)


@settings(deadline=None, derandomize=True)
@given(labelled)
def test_f_measures_match_their_definitions(rows):
    scores = agreement(*zip(*rows, strict=True))
    sides = [[a[side] == b[side] for a, b in combinations([*rows], 2)] + [False] for side in (0, 1)]
    assert scores.pairwise_f == pytest.approx(metrics.f1_score(*sides, zero_division=1))
    shares = [mean(mean(a == b for b in rows if a[side] == b[side]) for a in rows) for side in (0, 1)]
    assert scores.bcubed_f == pytest.approx(harmonic_mean(shares))


def test_a_snippet_belongs_to_its_first_group_or_stands_alone():
    groups = [[1, 2], [2, 3], [2, 3]]
    assert partition(groups, 5) == [-5, 0, 0, 1, -1]
    assert coverage(groups, 5) == 3 / 5
    assert overlap(groups) == 2 / 3
    assert (coverage([], 5), overlap([])) == (0, None)


def test_outliers_have_no_topic_or_one_of_their_own():
    truth = ["a", "a", "a", None, None, "b"]
    assert outlier_f(truth, [[0, 1, 2]]) == 1
    assert outlier_f(truth, [[0, 1, 2, 3, 4, 5]]) == 0
    assert outlier_f(truth, [[0, 3]]) == metrics.f1_score([0, 0, 0, 1, 1, 1], [0, 1, 1, 0, 1, 1])
    assert outlier_f(["a", "a"], []) is None


def test_cohesion_is_the_mean_cosine_with_fellow_members():
    vectors = np.random.default_rng(0).random((8, 5)) ** 4
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    vectors[3] = 0
    groups = [[0, 1, 2, 3], [2, 5]]
    expected = mean(mean(vectors[a] @ vectors[b] for b in group if b != a) for group in groups for a in group)
    assert cohesion([*groups, [7]], csr_array(vectors)) == pytest.approx(expected)
    assert cohesion([], csr_array(vectors)) is None
