"""The incremental clusterers. Importing this package loads none of them."""

from typing import NamedTuple


class Algorithm(NamedTuple):
    target: str
    """Its class, as `module:name`."""
    summary: str


ALGORITHMS = {
    "hybrid": Algorithm(
        "streamclust.core.online.hybrid:Hybrid", "Single pass, then merges and moves as topics take shape"
    ),
    "stc": Algorithm(
        "streamclust.core.online.stc:Stc", "Suffix Tree Clustering by shared phrases; may overlap"
    ),
    "single-pass": Algorithm(
        "streamclust.core.online.single_pass:SinglePass",
        "Joins the nearest centroid and never moves a snippet",
    ),
    "birch": Algorithm(
        "streamclust.core.online.birch:Birch", "A CF tree whose leaves are grouped into topics"
    ),
}
