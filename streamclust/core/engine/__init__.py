"""The synchronous core: the window, duplicates, and each algorithm's current clusters."""

from streamclust.core.engine.base import BaseEngine
from streamclust.core.engine.clustering import Clustering
from streamclust.core.engine.engine import Engine

__all__ = ["BaseEngine", "Clustering", "Engine"]
