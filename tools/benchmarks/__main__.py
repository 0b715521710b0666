"""Time streamclust through each interface, beside River and scikit-learn, and print Markdown tables."""

import argparse
import os
import platform
import time
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import Bench, processor_time
from benchmarks.texts import read_texts
from streamclust.errors import StreamclustError

PARTS = ("peers", "library", "exploring", "formats", "commands", "server", "targets")


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("tools/bench", description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all by default")
    add("--file", type=Path, help="use these texts, in any input format, in place of generated ones")
    add("--size", type=int, default=10_000, help="the usual size; a tenth and ten times it are also timed")
    add("--cpu-time", action="store_true", help="count processor time, except for lag and HTTP")
    add("--chart", type=Path, metavar="FILE.svg", help="draw the part `peers`")
    return parser


def main() -> None:
    usage = parser()
    options = usage.parse_args()
    parts = options.parts or PARTS
    if unknown := set(parts) - set(PARTS):
        usage.error(f"there is no part {min(unknown)!r}. Use {', '.join(PARTS)}.")
    if options.size < 1000:
        usage.error(f"--size is {options.size}. Use 1000 or more.")
    if options.chart and "peers" not in parts:
        usage.error("--chart draws the part `peers`. Name that too.")
    try:
        given = read_texts(options.file) if options.file else []
    except (OSError, StreamclustError) as error:
        usage.error(str(error))
    clock = processor_time if options.cpu_time else time.perf_counter
    print(
        f"{platform.system()} on {os.cpu_count()} {platform.machine()} cores, Python {platform.python_version()}, "
        f"numba {version('numba')}. {'Processor' if options.cpu_time else 'Elapsed'} time, "
        f"on {options.file.name if given else 'generated texts'}."
    )
    with TemporaryDirectory() as folder:
        bench = Bench(options.size, given, clock, Path(folder), options.chart)
        for part in parts:
            import_module(f"benchmarks.{part}").run(bench)


if __name__ == "__main__":
    main()
