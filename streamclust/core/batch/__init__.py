"""The batch methods, which cluster the whole window at once. Importing this package loads none of them."""

from collections.abc import Iterable
from typing import NamedTuple

from streamclust.core.config import Settings
from streamclust.core.online import ALGORITHMS, Algorithm
from streamclust.errors import InputError


class Method(NamedTuple):
    target: str
    """Its function from a `Problem` to `Groups`, as `module:name`.

    If the module has `load_kernels(corpus, settings)`, that is called before the first snippet arrives.
    """
    summary: str
    pairwise: bool = False
    """It holds the similarity of every pair of snippets, by the measure that the settings name."""


METHODS = {
    "kmeans": Method("streamclust.core.batch.kmeans:kmeans", "Spherical k-means, seeded by k-means++"),
    "bisecting-kmeans": Method(
        "streamclust.core.batch.kmeans:bisecting", "Halves the largest cluster again and again"
    ),
    "kmedoids": Method(
        "streamclust.core.batch.kmeans:kmedoids", "Gathers snippets round the most central ones"
    ),
    "single-link": Method(
        "streamclust.core.batch.linkage:single", "Merges by the closest pair", pairwise=True
    ),
    "complete-link": Method(
        "streamclust.core.batch.linkage:complete", "Merges by the farthest pair", pairwise=True
    ),
    "group-average": Method(
        "streamclust.core.batch.linkage:average", "Merges by the mean pair", pairwise=True
    ),
    "buckshot": Method(
        "streamclust.core.batch.scatter_gather:buckshot", "Group average on a sample, then assigns"
    ),
    "fractionation": Method(
        "streamclust.core.batch.scatter_gather:fractionation", "Group average in sorted buckets"
    ),
    "refractionation": Method(
        "streamclust.core.batch.scatter_gather:refractionation", "Fractionation, repeated"
    ),
    "stc-buckshot": Method("streamclust.core.batch.stc_buckshot:run", "Buckshot seeded by the suffix tree"),
    "lingo": Method(
        "streamclust.core.batch.lingo:run", "Finds labels by SVD, then their snippets; may overlap"
    ),
    "cure": Method("streamclust.core.batch.cure:run", "Merges by a few scattered representatives"),
    "chameleon": Method("streamclust.core.batch.chameleon:run", "Cuts up a graph of neighbours, then merges"),
    "bfr": Method("streamclust.core.batch.bfr:run", "One pass that keeps only bounded summaries"),
    "pddp": Method("streamclust.core.batch.pddp:run", "Halves across the principal direction"),
    "pddp-kmeans": Method("streamclust.core.batch.pddp:seeding_kmeans", "Spherical k-means, seeded by PDDP"),
    "lsi": Method("streamclust.core.batch.lsi:run", "k-means in a latent semantic space"),
    "nmf": Method("streamclust.core.batch.nmf:run", "Non-negative matrix factorisation"),
    "fuzzy-cmeans": Method("streamclust.core.batch.fuzzy:run", "k-means with degrees of membership"),
    "mixture": Method("streamclust.core.batch.mixture:run", "Multinomials fitted by EM; gives degrees"),
    "som": Method("streamclust.core.batch.som:run", "A self-organising map"),
    "frequent-terms": Method(
        "streamclust.core.batch.frequent_terms:run", "Snippets that share a frequent term set"
    ),
    "galois": Method("streamclust.core.batch.galois:run", "Concepts of a Galois lattice; may overlap"),
}
ALL_ALGORITHMS: dict[str, Algorithm | Method] = {**ALGORITHMS, **METHODS}

MAX_PAIRWISE_SNIPPETS = 10_000
"""Their similarities take 800 MB while they are being clustered."""


def require_known(name: str) -> None:
    if name not in ALL_ALGORITHMS:
        raise InputError(f"There is no algorithm {name!r}. Use one of {', '.join(ALL_ALGORITHMS)}.")


def require_fit(names: Iterable[str], snippets: int) -> None:
    """Refuse more snippets than one of these algorithms can take."""
    for name in names:
        if snippets > MAX_PAIRWISE_SNIPPETS and name in METHODS and METHODS[name].pairwise:
            raise InputError(
                f"{name} compares every pair of snippets, so it takes at most {MAX_PAIRWISE_SNIPPETS:,}. "
                "Use hybrid or buckshot, which scale, or set a smaller window."
            )


def require_incremental(names: Iterable[str], purpose: str) -> None:
    """Refuse batch methods. `purpose` completes "it cannot ..."."""
    for name in names:
        if name in METHODS:
            raise InputError(
                f"{name} is a batch method that starts afresh whenever the input changes, so it cannot "
                f"{purpose}. Use one of {', '.join(ALGORITHMS)}."
            )


def require_hybrid(settings: Settings) -> None:
    if "hybrid" not in settings.algorithms:
        raise InputError("Only hybrid takes sentence vectors. Use it, or leave them out.")


def require_heeded(settings: Settings) -> None:
    """Refuse a setting that every chosen algorithm would ignore."""
    for name in settings.algorithms:
        require_known(name)
    methods = [METHODS[name] for name in settings.algorithms if name in METHODS]
    if settings.clusters is not None and not methods:
        raise InputError(
            f"A number of clusters cannot be set for {', '.join(settings.algorithms)}. "
            "Leave it out, or use a batch method such as kmeans."
        )
    if settings.similarity != Settings.similarity and not any(method.pairwise for method in methods):
        pairwise = ", ".join(name for name, method in METHODS.items() if method.pairwise)
        raise InputError(f"Only {pairwise} take a similarity. Leave it out, or use one of those.")
    if settings.side_fields and set(settings.algorithms) <= {"stc", *METHODS}:
        raise InputError(
            "Only hybrid, single-pass and birch take side fields. Use one of those, or leave them out."
        )
    if settings.semantic:
        require_hybrid(settings)
