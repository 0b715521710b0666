"""Time streamclust from Python and the command line, beside River and scikit-learn."""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import perf_counter

import openpyxl
from river import cluster, feature_extraction
from sklearn.feature_extraction.text import TfidfVectorizer

from streamclust import Clusterer
from streamclust.online import ALGORITHMS

SAMPLE = Path(__file__).parents[1] / "replay_data" / "news.jsonl"
RIVER_MOST = 10_000


def seconds(work: Callable[[], object], runs: int = 3) -> float:
    best = float("inf")
    for _ in range(runs):
        start = perf_counter()
        work()
        best = min(best, perf_counter() - start)
    return best


def stream_of(path: Path, size: int) -> list[str]:
    """The file's texts. Beyond its length they repeat, each with a word of its own."""
    rows = map(json.loads, filter(None, path.read_bytes().splitlines()))
    texts = [f"{row.get('title', '')} {row['text']}".strip() for row in rows]
    return texts[:size] + [f"{texts[n % len(texts)]} w{n}x" for n in range(len(texts), size)]


def one_by_one(algorithm: str, texts: list[str]) -> None:
    clusterer = Clusterer(algorithm)
    for text in texts:
        clusterer.add(text)
    clusterer.clusters()


def at_once(algorithm: str, texts: list[str]) -> None:
    clusterer = Clusterer(algorithm)
    clusterer.add_many(texts)
    clusterer.clusters()


def river(texts: list[str]) -> None:
    words = feature_extraction.BagOfWords()
    model = cluster.TextClust(radius=0.8, auto_merge=False, real_time_fading=False)
    for text in texts:
        model.learn_one(words.transform_one(text))


def write(path: Path, texts: list[str]) -> Path:
    rows = [("id", "text"), *((str(n), text) for n, text in enumerate(texts))]
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        book.save(path)
        return path
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerows(rows)
        else:
            file.writelines(json.dumps({"id": id, "text": text}) + "\n" for id, text in rows[1:])
    return path


def command(path: Path) -> float:
    arguments = [sys.executable, "-m", "streamclust", "cluster", str(path), "--format", "json"]
    return seconds(partial(subprocess.run, arguments, check=True, capture_output=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, default=SAMPLE, help="JSON Lines with `text`")
    parser.add_argument("--sizes", nargs="+", type=int, default=[1000, 10_000, 100_000])
    options = parser.parse_args()
    streams = [stream_of(options.file, size) for size in options.sizes]

    def show(name: str, work: Callable[[list[str]], object], most: float = float("inf")) -> None:
        costs = [seconds(partial(work, texts)) / len(texts) for texts in streams if len(texts) <= most]
        print(f"{name:32}", *(f"{cost * 1e6:9.1f}" for cost in costs), flush=True)

    print(f"{'microseconds a snippet':32}", *(f"{size:9,}" for size in options.sizes))
    for algorithm in ALGORITHMS:
        Clusterer(algorithm)
        show(f"{algorithm}, add", partial(one_by_one, algorithm))
        show(f"{algorithm}, add_many", partial(at_once, algorithm))
    show("River TextClust", river, RIVER_MOST)
    show("scikit-learn, tf-idf alone", TfidfVectorizer(stop_words="english").fit_transform)
    with tempfile.TemporaryDirectory() as folder:
        for suffix in ("jsonl", "csv", "xlsx"):
            path, texts = Path(folder, f"input.{suffix}"), streams[-1]
            start_up = command(write(path, texts[:10]))
            cost = (command(write(path, texts)) - start_up) / len(texts)
            print(
                f"cluster input.{suffix}: {cost * 1e6:.1f} at {len(texts):,}, after {start_up:.2f} s start-up"
            )


if __name__ == "__main__":
    main()
