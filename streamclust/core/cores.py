"""How many cores this process may keep busy."""

import os

_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_kept_to_one = False


def usable_cores() -> int:
    if _kept_to_one:
        return 1
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def keep_to_one_core() -> None:
    """For a process whose fellows use the other cores. Call it before NumPy is imported."""
    global _kept_to_one
    _kept_to_one = True
    os.environ.update(dict.fromkeys(_THREAD_COUNTS, "1"))
