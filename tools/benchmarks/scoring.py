"""Score one way of clustering on the labelled sets in a folder."""

import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

import streamclust
from streamclust.derived.evaluation.quality import agreement

Row = dict[str, Any]
Scores = dict[tuple[str, str], float]
"""By set and measure."""
MADE_UP_FIELDS = ("helpful", "random")


def _read(path: Path) -> list[Row]:
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]
    for number, row in enumerate(rows, 1):
        if not row.keys() >= {"text", "truth"}:
            raise SystemExit(f"{path}, row {number}: give it the fields 'text' and 'truth'.")
        dice = random.Random(number)
        category = random.Random(str(row["truth"]) if dice.random() < 0.9 else -number).randrange(6)
        row["fields"] = {"helpful": category, "random": dice.randrange(50)}
    return rows


def _stems(text: str) -> list[str]:
    words = re.findall(r"\w+", text.lower())
    return [word[:5] for word in words if len(word) > 2 and word not in ENGLISH_STOP_WORDS]


class Run:
    """One clusterer fed with rows, and what it made of those that are judged."""

    def __init__(self, rows: list[Row], settings: dict[str, Any]) -> None:
        self.query = rows[0].get("query") or ""
        clusterer = streamclust.Clusterer(query=self.query, **settings)
        given = clusterer.add_many({key: row.get(key) for key in ("text", "title", "fields")} for row in rows)
        best = {id: cluster for cluster in reversed(clusterer.clusters()) for id in cluster.members}
        judged = [(row, each) for row, each in zip(rows, given, strict=True) if row["truth"]]
        self.rows = [row for row, _ in judged]
        self.on_arrival = [each.cluster_id or each.id for _, each in judged]
        self.final = [best[each.id].id if each.id in best else each.id for _, each in judged]
        self.labels = [best[each.id].label if each.id in best else "" for _, each in judged]
        self.truth = [row["truth"] for row in self.rows]
        self.agreement = agreement(self.truth, self.final)

    def label_hits(self) -> float:
        asked = set(_stems(self.query))
        return fmean(
            not asked.issuperset(set(_stems(label)[:4]) & set(_stems(row.get("truth_description") or "")))
            for row, label in zip(self.rows, self.labels, strict=True)
        )


def _in_order(rows: list[Row], shuffle: int) -> list[Row]:
    return random.Random(shuffle).sample(rows, len(rows)) if shuffle else rows


def _score_jobs(rows: list[Row], settings: dict[str, Any], shuffle: int) -> Iterator[tuple[str, float]]:
    jobs = defaultdict(list)
    for row in rows:
        jobs[row.get("query"), row.get("group")].append(row)
    runs = [Run(_in_order(job, shuffle), settings) for job in jobs.values() if any(r["truth"] for r in job)]
    yield "ARI", fmean(run.agreement.ari for run in runs)
    yield "Label hits", fmean(run.label_hits() for run in runs)


def _score_stream(rows: list[Row], settings: dict[str, Any], shuffle: int) -> Iterator[tuple[str, float]]:
    rows = _in_order(rows, shuffle)
    run = Run(rows, settings)
    yield "NMI on arrival", agreement(run.truth, run.on_arrival).nmi
    yield "NMI", run.agreement.nmi
    yield "ARI", run.agreement.ari
    yield "ARI, sorted by topic", Run(sorted(rows, key=lambda row: str(row["truth"])), settings).agreement.ari


def score(folder: Path, settings: dict[str, Any], shuffle: int) -> Scores:
    """Shuffle 0 is the files' own order."""
    return {
        (path.stem, measure): value
        for part, scorer in (("queries", _score_jobs), ("streams", _score_stream))
        for path in sorted(folder.glob(f"{part}/*.jsonl"))
        for measure, value in scorer(_read(path), settings, shuffle)
    }
