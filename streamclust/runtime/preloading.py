"""Load the kernels that a stream may come to need, so that it never waits for one. An engine loads its own."""

from streamclust.core.batch.halving import load_halving
from streamclust.core.config import Settings
from streamclust.core.engine import BaseEngine, Engine
from streamclust.core.engine.edits import load_edit_kernels
from streamclust.core.records import Snippet
from streamclust.derived.explore import Explorer
from streamclust.derived.themes.kernels import load_themes


def load_for_requests(engine: BaseEngine) -> None:
    load_halving()
    load_themes()
    for clustering in engine.clusterings:
        load_edit_kernels(clustering)
        load_exploring(clustering.name)


def load_exploring(algorithm: str) -> None:
    engine = Engine(Settings(algorithms=(algorithm,)))
    engine.feed([Snippet(f"Harbour ferry crossing {end}") for end in ("cancelled", "delayed", "resumes")])
    explorer = Explorer(engine, engine.clustering())
    explorer.search("ferry")
    explorer.search("船")  # A lone ideograph is looked for inside words.
    explorer.related("ferry")
    explorer.feedback(["1"], ["2"])
    explorer.outliers()
