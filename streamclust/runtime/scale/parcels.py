"""Snippets on their way to the shards that own their ids."""

import re
from collections.abc import Sequence
from operator import itemgetter
from zlib import crc32

import numpy as np

from streamclust.core.kernels.tables import Array
from streamclust.runtime.storage.shares import Share, parcel_of

_RENAMED = re.compile(r"(?<=.)(#\d+)+$", re.DOTALL)
BY_POSITION = re.compile(r"\d+:\d")
"""How the id of a record that had none begins, if a worker read it. It may have stayed with that worker."""


def owners(ids: Sequence[str], shards: int) -> Array:
    """`ID#2` goes with `ID`, since their owner has to tell them apart."""
    hashes = [crc32((_RENAMED.sub("", id) if "#" in id else id).encode(errors="replace")) for id in ids]
    mixed: Array = np.array(hashes, np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)
    return mixed.astype(np.int64) % shards


def positions(to: Array, shards: int) -> list[Array]:
    """For each shard, where its number stands in `to`."""
    return np.split(to.argsort(kind="stable"), np.bincount(to, minlength=shards).cumsum()[:-1])


def ids_in(share: Share) -> list[str]:
    return list(map(itemgetter(1), share.snippets))


def divide(share: Share, shards: int, to: Array | None = None) -> list[bytes]:
    """A parcel for each shard. `to` says which one each snippet is for, if that is not its owner."""
    parts = positions(owners(ids_in(share), shards) if to is None else to, shards)
    return [parcel_of(share.take(part)) for part in parts]
