"""The public Clusterer: the engine's, with `save` and `load`."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Self

from streamclust import engine


class Clusterer(engine.Clusterer):
    __doc__ = engine.Clusterer.__doc__
    _cursors: Mapping[str, Any] = {}
    """Those of the run that made a loaded state. They are saved again, so that the run can still resume."""

    def save(self, path: str | PathLike[str]) -> None:
        """Write everything to the directory `path`. A state there is replaced whole or not at all."""
        from streamclust.storage import state

        state.save(Path(path), self.engine, dict(self._cursors))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Go on from a directory that `save` or `--state` wrote, with its settings and cluster ids."""
        from streamclust.storage import state

        clusterer = cls.__new__(cls)
        clusterer.engine, clusterer._cursors = state.load(Path(path))
        clusterer._clustering = clusterer.engine.clusterings[0]
        return clusterer
