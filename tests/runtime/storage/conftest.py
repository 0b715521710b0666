import random

import pytest

from streamclust.core.records import Snippet
from tests.cli.conftest import run  # noqa: F401


@pytest.fixture(scope="session")
def stream(recordings):
    """News with repeats, rewrites, snippets without ids, a wild date and a jump in time."""
    dice, rows, snippets = random.Random(1), recordings["news"], []
    for n in range(900):
        row = dice.choice(rows)
        time = 9e9 if n == 200 else 60.0 * n + 1e6 * (n > 500)
        id = dice.choice([None, f"n{n}", f"n{n}", f"n{n - 20}"])
        fresh = Snippet(row["text"], id, row["title"], None, time, {"n": n})
        snippets.append(snippets[-3] if n % 11 == 10 else fresh)
    return snippets
