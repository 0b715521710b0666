"""The synchronous core: the window, duplicates, and each algorithm's current clusters."""

from streamclust.engine.clusterer import Clusterer
from streamclust.engine.clustering import Clustering
from streamclust.engine.engine import Engine

__all__ = ["Clusterer", "Clustering", "Engine"]
