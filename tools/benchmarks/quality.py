"""Score streamclust on labelled sets, and print a Markdown table.

DIR/streams/*.jsonl are each one stream. DIR/queries/*.jsonl hold many small jobs, told apart by `query` and
`group`, whose scores are averaged. A row has `text` and `truth`, its true topic or null if it is unjudged; and
may have `title`, `query`, `group` and `truth_description`.
"""

import argparse
import logging
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import fmean, stdev
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.scoring import MADE_UP_FIELDS, Scores, score
from streamclust import StreamclustError
from streamclust.core import tuning


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("tools/quality", description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR")
    add("--algorithm", action="append", help="a column for each; hybrid by default")
    add("--semantic", action="store_true", help="a further column, for hybrid with the sentence model")
    add("--side-fields", action="store_true", help="further columns, for hybrid with a made-up side field")
    add(
        "--vary", metavar="NAME=A,B", help="a column for each value of a number in streamclust/core/tuning.py"
    )
    add(
        "--shuffles", type=int, default=0, metavar="N", help="the mean and spread of N orders, not the files'"
    )
    return parser


def read_variation(text: str) -> list[dict[str, Any]]:
    name, _, values = text.partition("=")
    if not name.isupper() or not hasattr(tuning, name):
        raise ValueError(f"streamclust/core/tuning.py has no {name!r}")
    return [{name: type(getattr(tuning, name))(value)} for value in values.split(",")]


def score_column(
    folder: Path, settings: dict[str, Any], varied: dict[str, Any], shuffles: int
) -> list[Scores]:
    """Call it in a new process. Varied numbers are compiled in, so that code is kept from the usual cache."""
    logging.getLogger("streamclust").setLevel(logging.ERROR)
    with TemporaryDirectory() as cache:
        if varied:
            os.environ["NUMBA_CACHE_DIR"] = cache
            vars(tuning).update(varied)
        return [score(folder, settings, shuffle) for shuffle in (range(1, shuffles + 1) if shuffles else [0])]


def cell(values: list[float]) -> str:
    text = f"{fmean(values):.3f}" + (f" ± {stdev(values):.3f}" if len(values) > 1 else "")
    return text.replace("0.", ".")


def main() -> None:
    usage = parser()
    options = usage.parse_args()
    if not [*options.folder.glob("streams/*.jsonl"), *options.folder.glob("queries/*.jsonl")]:
        usage.error(f"{options.folder} has no streams/*.jsonl or queries/*.jsonl. Put labelled sets there.")
    try:
        variations = read_variation(options.vary) if options.vary else [{}]
    except ValueError as error:
        usage.error(f"--vary: {error}. Write it as in --vary JOIN_FIT=0.06,0.1.")
    ways: dict[str, dict[str, Any]] = {name: {"algorithm": name} for name in options.algorithm or ["hybrid"]}
    if options.semantic:
        ways["semantic"] = {"semantic": True}
    if options.side_fields:
        ways |= {f"{name} field": {"side_fields": [name]} for name in MADE_UP_FIELDS}
    with ProcessPoolExecutor(None, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        pending = {
            " ".join([name, *map(str, varied.values())]): pool.submit(
                score_column, options.folder, settings, varied, options.shuffles
            )
            for name, settings in ways.items()
            for varied in variations
        }
        try:
            columns = {name: future.result() for name, future in pending.items()}
        except StreamclustError as error:
            usage.error(str(error))
    print(f"| Set | Measure | {' | '.join(columns)} |\n|---|---|{'--:|' * len(columns)}")
    for key in next(iter(columns.values()))[0]:
        cells = [cell([scores[key] for scores in column]) for column in columns.values()]
        print(f"| {' | '.join([*key, *cells])} |")


if __name__ == "__main__":
    main()
