"""The property that makes each method what it is."""

import itertools
import random
from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import block_diag, csr_array
from scipy.spatial.distance import mahalanobis
from scipy.special import logsumexp
from scipy.stats import spearmanr

from streamclust.core.batch import (
    bfr,
    chameleon,
    cure,
    frequent_terms,
    fuzzy,
    galois,
    kmeans,
    lsi,
    mixture,
    nmf,
    pddp,
    som,
)
from streamclust.core.batch.problem import OUT, heaviest, unit_rows

from .test_oracles import lloyd, sets

pytestmark = pytest.mark.parametrize("seed", range(3))


def posed(make_problem, points, clusters=None):
    matrix = unit_rows(csr_array(points))
    return replace(make_problem(0, clusters), matrix=matrix, slots=np.arange(matrix.shape[0]))


def falls(values):
    return (np.diff(values) <= 1e-9).all() and values[-1] < values[0]


def term_sets(seed):
    draw = random.Random(seed)
    return [frozenset(draw.sample(range(8), draw.randint(1, galois.TERMS))) for _ in range(40)]


def holders(rows, terms):
    return [number for number, row in enumerate(rows) if row >= set(terms)]


def test_cure_separates_long_shapes_that_kmeans_cuts(make_problem, seed, monkeypatch):
    monkeypatch.setattr(cure, "_SHRINK", 0.2)
    along = np.tile(np.linspace(-1, 1, 60), 2)
    across = np.repeat([-0.25, 0.25], 60) + np.random.default_rng(seed).normal(0, 0.01, 120)
    problem = posed(make_problem, np.column_stack((3 + along, 3 - along, 3 + across)), clusters=2)
    strips = sets([range(60), range(60, 120)])
    assert sets(cure.run(problem)) == strips != sets(kmeans.kmeans(problem))


def test_cure_merges_by_the_closest_shrunken_representatives(make_problem, seed, monkeypatch):
    monkeypatch.setattr(cure, "_REPRESENTATIVES", 25)
    points = make_problem(seed, rows=25).matrix.toarray()

    def drawn(rows):
        moved = points[rows] + cure._SHRINK * (points[rows].mean(axis=0) - points[rows])
        return moved / np.linalg.norm(moved, axis=1, keepdims=True)

    nodes = {row: [row] for row in range(25)}
    for node, pair in enumerate(cure.merges(points @ points.T), 25):
        a, b = max(
            itertools.combinations(nodes, 2), key=lambda p: (drawn(nodes[p[0]]) @ drawn(nodes[p[1]]).T).max()
        )
        assert {a, b} == set(pair)
        nodes[node] = nodes.pop(a) + nodes.pop(b)
    assert len(nodes) == 1


def test_chameleons_graph_links_nearest_neighbours(make_problem, seed):
    matrix = make_problem(seed, rows=300).matrix
    cosines = (matrix @ matrix.T).toarray() * (1 - np.eye(300))
    near = (-cosines).argsort().argsort() < chameleon._NEIGHBOURS
    assert chameleon.neighbours(matrix).toarray() == pytest.approx(cosines * (near | near.T))


def test_chameleon_judges_a_link_against_the_insides_of_its_ends(seed):
    """The two dense parts are closer to each other than the two sparse ones are, and yet stay apart."""
    links = [[0.9, 0.3, 0, 0], [0.3, 0.9, 0, 0], [0, 0, 0.1, 0.1], [0, 0, 0.1, 0.1]]
    noise = np.triu(np.random.default_rng(seed).uniform(0.9, 1.1, (20, 20)), 1)
    graph = csr_array(np.kron(links, np.ones((5, 5))) * (noise + noise.T))
    merged = chameleon.merge(graph, np.split(np.arange(20), 4), 3, 0)
    assert sets(merged) == sets([range(5), range(5, 10), range(10, 20)])


def test_bfr_reads_each_row_once_and_holds_a_bounded_summary(make_problem, seed, monkeypatch):
    monkeypatch.setattr(bfr, "MOST_SUMMARIES", 6)
    monkeypatch.setattr(bfr, "MOST_TERMS", 4)
    monkeypatch.setattr(bfr, "_BLOCK", 30)
    read, absorb = [], bfr.Summaries.absorb

    def watched(held, block, start, least):
        assert (
            len(held.sizes) <= 6 and held.totals.nnz <= 24 and held.squares.nnz <= 24 and block.shape[0] <= 30
        )
        read.extend(range(start, start + block.shape[0]))
        absorb(held, block, start, least)

    monkeypatch.setattr(bfr.Summaries, "absorb", watched)
    assert bfr.run(make_problem(seed, rows=400, density=0.02))
    assert read == list(range(400))


def test_bfr_summarises_exactly_and_assigns_by_mahalanobis_distance(make_problem, seed):
    matrix, held = make_problem(seed, rows=120).matrix, bfr.Summaries(120, 40)
    for start in (0, 40):
        held.absorb(matrix[start : start + 40], start, 0.2)
        held.join(5, 0)
    points, by_name = matrix.toarray(), {name: rows for rows in held.members() for name in rows}
    parts = [points[by_name[name]] for name in held.names]
    assert held.totals.toarray() == pytest.approx(np.array([part.sum(axis=0) for part in parts]))
    models = [
        (p.mean(axis=0), np.diag(1 / (p.var(axis=0) + bfr._VARIANCE))) for p in parts if len(p) >= bfr._LARGE
    ]
    closest = [np.argmin([mahalanobis(point, *model) for model in models]) for point in points[80:]]
    assert len(set(closest)) > 1 and held._closest(matrix[80:], 0).tolist() == closest
    assert set(held._closest(matrix[80:], 1)) == {OUT}


def test_pddp_cuts_by_the_sign_of_the_first_principal_component(make_problem, seed, monkeypatch):
    monkeypatch.setattr(pddp, "_POWER_STEPS", 500)
    problem = make_problem(seed, clusters=3)
    points = problem.matrix.toarray()

    def halves(rows):
        side = np.linalg.svd(points[rows] - points[rows].mean(axis=0))[0][:, 0] > 0
        return [rows[side], rows[~side]]

    tight, scattered = sorted(
        halves(np.arange(80)), key=lambda rows: len(rows) * points[rows].var(axis=0).sum()
    )
    assert sets(pddp.run(problem)) == sets([tight, *halves(scattered)])


def test_pddp_kmeans_is_lloyds_iteration_from_pddps_clusters(make_problem, seed):
    problem = make_problem(seed, clusters=6)
    start = sets(pddp.run(problem))
    assert sets(pddp.seeding_kmeans(problem)) == sets(lloyd(problem.matrix.toarray(), start, 50)) != start


def test_lsi_brings_together_texts_that_share_no_term_but_a_context(seed):
    pairs = np.array([np.isin(range(5), pair) for pair in itertools.combinations(range(5), 2)], float)
    weights = np.random.default_rng(seed).uniform(0.5, 1, (2, *pairs.shape))
    matrix = unit_rows(csr_array(block_diag(list(pairs * weights)).toarray()))
    points = lsi.embed(matrix, 2).toarray()
    assert (matrix @ matrix.T)[0, 9] == 0
    assert points @ points.T == pytest.approx(np.kron(np.eye(2), np.ones((10, 10))), abs=1e-6)


def test_nmf_stays_non_negative_and_its_error_never_rises(make_problem, seed):
    matrix = make_problem(seed).matrix
    steps = list(itertools.islice(nmf.factorisations(matrix, np.split(np.arange(80), 5)), 30))
    assert all(part.min() >= 0 for step in steps for part in step)
    assert falls([np.linalg.norm(matrix.toarray() - amounts @ factors.T) for amounts, factors in steps])


def test_fuzzy_cmeans_follows_bezdeks_updates_and_its_objective_never_rises(make_problem, seed):
    matrix, m, costs = make_problem(seed).matrix, fuzzy.FUZZINESS, []
    degrees = np.random.default_rng(seed).dirichlet(np.ones(4), 80)
    for _ in range(15):
        centres = matrix.toarray().T @ degrees**m
        far = 1 - matrix.toarray() @ centres / np.linalg.norm(centres, axis=0)
        degrees = fuzzy.fit(matrix, degrees)(matrix)
        assert degrees == pytest.approx(1 / ((far[:, :, None] / far[:, None]) ** (1 / (m - 1))).sum(axis=2))
        costs.append((degrees**m * far).sum())
    assert falls(costs)


def test_ems_likelihood_never_falls(make_problem, seed):
    """With the prior that smooths the counts."""
    matrix, likelihoods = make_problem(seed).matrix, []
    degrees = np.random.default_rng(seed).dirichlet(np.ones(4), 80)
    for _ in range(30):
        clusters, terms = mixture.parameters(matrix, degrees)
        assert np.exp(terms).sum(axis=0) == pytest.approx(1)
        joint = clusters + mixture.WORDS * matrix.toarray() @ terms
        likelihoods.append(logsumexp(joint, axis=1).sum() + mixture.PRIOR * terms.sum())
        degrees = mixture.fit(matrix, degrees)(matrix)
    assert falls(-np.array(likelihoods))


def test_a_map_puts_similar_rows_in_nearby_cells(seed):
    places = np.random.default_rng(seed).uniform(-1, 1, (300, 2))
    cells = som.train(unit_rows(csr_array(np.column_stack((2 + places, 2 - places)))), 5)
    on_map = np.column_stack(np.divmod(cells, 5))
    apart = [np.linalg.norm(each[:, None] - each, axis=2).ravel() for each in (places, on_map)]
    assert spearmanr(*apart).statistic > 0.8


def test_apriori_finds_every_frequent_set(seed):
    rows = term_sets(seed)
    found = frequent_terms.apriori(csr_array([[float(term in row) for term in range(8)] for row in rows]), 6)
    every = [terms for size in (1, 2, 3) for terms in itertools.combinations(range(8), size)]
    frequent = {terms: holders(rows, terms) for terms in every if len(holders(rows, terms)) >= 6}
    assert {terms: sorted(cover) for terms, cover in found.items()} == frequent
    assert len(frequent) < len(every) and max(map(len, frequent)) == 3


def test_the_lattice_is_the_closure_of_its_rows_after_each_one(seed):
    rows, lattice, closed = term_sets(seed), galois.Lattice(), set()
    for count, row in enumerate(rows, 1):
        lattice.add(list(row))
        closed.add(row)
        while meets := {a & b for a in closed for b in closed} - closed:
            closed |= meets
        concepts = {frozenset(terms): lattice.rows(bits).tolist() for terms, bits in lattice.concepts.items()}
        assert concepts == {terms: holders(rows[:count], terms) for terms in closed}
        assert len(concepts) <= count * 2**galois.TERMS


def test_the_heaviest_entries_of_each_row_are_kept(make_problem, seed):
    matrix = make_problem(seed, density=0.1).matrix
    points = matrix.toarray()
    assert (heaviest(matrix, 4).toarray() == points * ((-points).argsort().argsort() < 4)).all()
