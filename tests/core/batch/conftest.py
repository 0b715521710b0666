import random

import numpy as np
import pytest
from scipy.sparse import csr_array

from streamclust.core.batch.problem import Problem, unit_rows
from streamclust.core.config import Settings

TOPICS = {
    "volcano": ["lava", "eruption", "crater", "magma", "basalt", "island", "summit"],
    "violin": ["concert", "sonata", "orchestra", "quartet", "melody", "soloist", "encore"],
    "mortgage": ["lender", "interest", "deposit", "credit", "broker", "refinance", "equity"],
}


@pytest.fixture
def texts():
    """Thirty on each of three topics, in turn."""
    draw = random.Random(1)
    return [" ".join([name, *draw.sample(words, 4)]) for _ in range(30) for name, words in TOPICS.items()]


@pytest.fixture
def make_problem():
    """Random rows with no ties between their cosines."""

    def make(seed, clusters=None, rows=80, density=0.3, **settings):
        draw = np.random.default_rng(seed)
        weights = draw.random((rows, 40)) * (draw.random((rows, 40)) < density)
        weights[np.arange(rows), draw.integers(40, size=rows)] += 1
        matrix = unit_rows(csr_array(weights))
        return Problem(matrix, np.arange(rows), np.arange(40), None, clusters, Settings(**settings))

    return make
