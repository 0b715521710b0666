"""Cluster search results and short texts while they arrive."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from streamclust.core.collecting import without_collection
from streamclust.core.records import Assignment, Cluster, Copies, Event, Explanation, Snippet
from streamclust.errors import InputError, StreamclustError

if TYPE_CHECKING:
    from streamclust.clusterer import Clusterer
    from streamclust.core.engine.alerts import Alert
    from streamclust.derived.explore import Hit, Match, Results, Selection, View, Word
    from streamclust.derived.themes import Theme
    from streamclust.estimators import TextClusterer
    from streamclust.oneshot import cluster
    from streamclust.runtime.streaming import stream

__all__ = [
    "Alert",
    "Assignment",
    "Cluster",
    "Clusterer",
    "Copies",
    "Event",
    "Explanation",
    "Hit",
    "InputError",
    "Match",
    "Results",
    "Selection",
    "Snippet",
    "StreamclustError",
    "TextClusterer",
    "Theme",
    "View",
    "Word",
    "cluster",
    "stream",
]
_LAZY = {
    "Alert": "streamclust.core.engine.alerts",
    "Clusterer": "streamclust.clusterer",
    "TextClusterer": "streamclust.estimators",
    "Theme": "streamclust.derived.themes",
    "cluster": "streamclust.oneshot",
    "stream": "streamclust.runtime.streaming",
    **dict.fromkeys(("Hit", "Match", "Results", "Selection", "View", "Word"), "streamclust.derived.explore"),
}
"""These load numba, which takes a while and which `--help` does not need."""


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'streamclust' has no attribute {name!r}")
    with without_collection():
        globals()[name] = getattr(import_module(_LAZY[name]), name)
    return globals()[name]
