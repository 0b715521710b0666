"""Make what was written outlast a power cut."""

import os
import sys


def sync(descriptor: int) -> None:
    if sys.platform == "darwin":  # There, fsync stops at the drive's own cache.
        import fcntl

        fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    else:
        os.fsync(descriptor)
