"""The command line. Importing it loads click alone; each command imports the rest when it runs."""

import atexit
import errno
import io
import logging
import os
import sys
from collections.abc import Sequence
from contextlib import suppress

import click

from streamclust.cli.algorithms import algorithms
from streamclust.cli.cluster import cluster
from streamclust.cli.compare import compare
from streamclust.cli.demo import demo
from streamclust.cli.digest import digest
from streamclust.cli.output import WarningHandler, warn
from streamclust.cli.replay import replay
from streamclust.cli.search import search
from streamclust.cli.serve import serve
from streamclust.cli.sources import sources
from streamclust.cli.starting import showing_compilation
from streamclust.cli.tail import tail
from streamclust.cli.trial import trial
from streamclust.errors import InputError, StreamclustError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_OUT_OF_MEMORY = (
    "Out of memory. Keep fewer snippets with --window. To have rows written as they arrive, and not held "
    "until the end, use: streamclust replay --speed max --format jsonl"
)


@click.group(
    commands=[algorithms, cluster, compare, demo, digest, replay, search, serve, sources, tail, trial],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="streamclust", message="%(prog)s %(version)s")
def commands() -> None:
    """Cluster search results and short texts while they arrive.

    \b
      streamclust demo                                 see it at work
      streamclust cluster tickets.csv -o tickets.xlsx  rows with their topics
      streamclust tail FEED --state monitor --alerts   watch a live feed
      streamclust serve                                dashboard and HTTP API
    """


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. Return 0 when done, 2 for bad usage or input, and 1 for any other failure."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    logger, handler = logging.getLogger("streamclust"), WarningHandler()
    logger.addHandler(handler)
    try:
        words = list(sys.argv[1:] if arguments is None else arguments)
        with showing_compilation(), commands.make_context("streamclust", words) as run:
            commands.invoke(run)
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.exceptions.NoArgsIsHelpError as bare:
        bare.show()
        return 2
    except click.UsageError as error:
        return _fail(error.format_message(), 2)
    except StreamclustError as error:
        if isinstance(error.__context__, BrokenPipeError):
            _discard_output()
        return _fail(str(error), 2 if isinstance(error, InputError) else 1)
    except BrokenPipeError:
        _discard_output()
    except OSError as error:
        _discard_output()
        if error.errno in _NO_ROOM and not error.filename:
            return _fail(f"Cannot write the output ({error.strerror}). Make room, or write elsewhere.", 1)
        return _fail(_OUT_OF_MEMORY if error.errno == errno.ENOMEM else str(error), 1)
    except MemoryError:
        return _fail(_OUT_OF_MEMORY, 1)
    except KeyboardInterrupt:
        return _fail("Interrupted.", 1)
    finally:
        logger.removeHandler(handler)
    return 0


def run_process() -> int:
    """`main`, in a process that does nothing else."""
    # OpenBLAS's idle threads otherwise spin for 2**28 cycles, from the import of NumPy and after each product.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    status: list[int] = []
    atexit.register(_end_at_once, status)  # Before the command's own handlers, so that it runs after them.
    status.append(main())
    return status[0]


def _end_at_once(status: list[int]) -> None:
    """Python would go on to free its objects one by one, which takes longer than a small job's clustering."""
    with suppress(OSError, ValueError):  # Python then reports it.
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        if status:
            os._exit(status[0])


def _fail(message: str, status: int) -> int:
    warn(f"Error: {message}")
    return status


def _discard_output() -> None:
    """Python flushes standard output as it exits, which would fail again, aloud."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
