"""The synchronous core: the window, duplicates, and each algorithm's current clusters."""

from streamclust.engine.base import BaseEngine
from streamclust.engine.clustering import Clustering
from streamclust.engine.engine import Engine

__all__ = ["BaseEngine", "Clustering", "Engine"]
