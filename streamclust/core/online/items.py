"""Topics are formed over weighted items. A snippet weighs 1. A worker's summary is its members' mean, and weighs N.

The rules are written once, and what depends on the kind of item is a `per_item` kernel. Those in `online` are for
snippets, and `scale.sums` has the summaries' own. The compiler chooses, so snippets pay nothing for it.
"""

from collections.abc import Callable
from typing import Any

from numba.extending import overload

from streamclust.core.kernels.jit import OPTIONS, F

_variants: dict[tuple[object, type], object] = {}


def per_item(function: F) -> F:
    """A kernel that may be replaced for a class of state, which is its first argument."""

    def choose(*types: Any) -> object:
        return _variants.get((function, types[0].instance_class), function)

    overload(function, jit_options=OPTIONS | {"forceinline": True}, strict=False)(choose)
    return function


def replaces(function: object, state: type) -> Callable[[F], F]:
    """Use the decorated function in place of a `per_item` kernel, for this class of state."""

    def register(variant: F) -> F:
        _variants[function, state] = variant
        return variant

    return register


@per_item
def weight_of(state: Any, slot: int) -> int:
    return 1


@per_item
def items_in(state: Any, topic: int) -> int:
    """The length of a topic's ring. Its feature's `count` is their weight."""
    return state.features.clusters.rows[topic].count


@per_item
def count_scatter(state: Any, topic: int, slot: int, sign: int) -> None:
    """Add to a topic's feature, or subtract, what an item has beyond so many copies of its mean."""


@per_item
def inner_similarity(state: Any, slot: int) -> float:
    """That of two snippets in an item that weighs more than 1, with their dense parts."""
    return 0.0
