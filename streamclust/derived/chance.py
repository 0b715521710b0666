"""How unlikely counts are to come by chance. A *surprise* of s stands for a chance of at most e to the minus s."""

from typing import Any

import numpy as np


def surprise_of_share(count: Any, total: Any, share: Any) -> Any:
    """That `count` of `total` fall into a `share` between 0 and 1, by Chernoff's bound."""
    rest = total - count
    inside = count * np.log(np.maximum(count, 1) / (total * share))
    return inside + rest * np.log(np.maximum(rest, 1) / (total * (1 - share)))


def surprise_of_silence(count: Any, during: Any, after: Any) -> Any:
    """That a steady topic has `count` snippets among `during` arrivals, from its first on, and none in the `after`."""
    return (count - 1) * np.log((during + after) / during)
