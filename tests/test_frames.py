import copy
import json
import pickle
import re
import subprocess
import sys
import threading
from datetime import UTC, datetime
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import polars as pl
import pyarrow
import pytest

import streamclust
from streamclust import Clusterer, InputError
from streamclust.runtime import progress

TEXTS = ["Roof leak by the chimney", "Piano tuning", None, "Roof leak again", "Piano tuning costs", "Salsa"]
LABELS = ["Roof leak", "Piano tuning", None, "Roof leak", "Piano tuning", None]
DAYS = [datetime(2024, 3, day, tzinfo=UTC) for day in range(1, 6)] + [None]
COLUMNS = {"id": [7] * 6, "words": TEXTS, "opened": DAYS}
KINDS = pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pyarrow.table])


def listed(column):
    values = column.to_pylist() if hasattr(column, "to_pylist") else column.to_list()
    return [None if pd.isna(value) else value for value in values]


@KINDS
def test_rows_and_topics_come_back_in_the_callers_kind(kind):
    frame = kind(COLUMNS)
    result = streamclust.cluster(frame, text="words", time="opened")
    rows, topics = result.rows, result.topics
    assert type(rows) is type(topics) is type(frame) and frame.shape == (6, 3) and rows.shape == (6, 6)
    assert result == LABELS == listed(rows["cluster_label"]) == listed(rows["theme"])
    assert listed(rows["words"]) == TEXTS and listed(rows["cluster_id"]) == result.cluster_ids
    assert "int64" in str(getattr(rows["cluster_id"], "dtype", "int64")).lower()
    assert listed(topics["label"]) == [cluster.label for cluster in result.clusters]
    assert listed(topics["size"]) == [2, 2]
    assert [result.clusterer.snippet(n).time for n in (1, 5)] == [DAYS[1].timestamp(), None]
    assert "text from 'words', time from 'opened'" in repr(result)


@KINDS
@pytest.mark.parametrize("texts", [[], ["Salsa", "Piano"]])
def test_a_frame_without_topics_has_every_column(kind, texts):
    result = streamclust.cluster(kind({"text": texts}))
    assert listed(result.rows["cluster_label"]) == listed(result.rows["cluster_id"]) == [None] * len(texts)
    assert result.topics.shape == (0, 7)


@pytest.mark.parametrize(
    "index", [[9, 7, 5, 3, 1, 0], list("aabbaa"), pd.MultiIndex.from_product([[2, 1], list("xyz")])]
)
def test_a_pandas_index_is_kept(index):
    frame = pd.DataFrame(COLUMNS, index=index)
    for given in (frame, frame["words"]):
        rows = streamclust.cluster(given).rows
        assert rows.index.equals(frame.index) and listed(rows["cluster_label"]) == LABELS
    frame["topic"] = streamclust.cluster(frame)
    assert listed(frame["topic"]) == LABELS


def test_odd_pandas_frames_are_read():
    frame = pd.DataFrame({0: pd.Categorical(TEXTS), 1: [np.ones(3)] * 6}, pd.Index(DAYS, name="created"))
    result = streamclust.cluster(frame, text=0)
    assert result.found_columns == {"text": "0", "time": "created"} and result == LABELS
    assert list(result.rows) == [0, 1, "cluster_id", "cluster_label", "theme"]
    again = streamclust.cluster(result.rows, text=0).rows
    assert list(again)[5:] == ["cluster_id_2", "cluster_label_2", "theme_2"]


def test_polars_takes_the_result_as_a_column():
    frame = pl.DataFrame(COLUMNS)
    for given in (frame["words"], frame, frame.lazy()):
        result = streamclust.cluster(given)
        for each in (result, pickle.loads(pickle.dumps(result)), copy.copy(result), copy.deepcopy(result)):
            assert frame.with_columns(topic=each)["topic"].to_list() == LABELS == each.labels
            assert each.rows["cluster_label"].to_list() == LABELS
    assert type(result.alias("topic")) is pl.Series and frame.with_columns(result).width == 4
    assert pl.Series("topic", streamclust.cluster(TEXTS)).to_list() == LABELS


def test_a_list_has_tables_too():
    result = streamclust.cluster(TEXTS)
    assert [row["cluster_label"] for row in result.rows] == LABELS and result.rows[1]["text"] == TEXTS[1]
    assert {topic["label"] for topic in result.topics} == {"Roof leak", "Piano tuning"}


def test_a_frame_gives_what_the_command_gives_for_its_file(recordings, tmp_path):
    records = [
        {"Headline": row["title"], "Published": f"{n % 28 + 1:02}/03/2024", "query": "city council"}
        for n, row in enumerate(recordings["news"])
    ]
    pd.DataFrame(records).to_csv(path := tmp_path / "news.csv", index=False)
    command = [sys.executable, "-m", "streamclust", "cluster", path, "--format", "jsonl"]
    printed = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
    result = streamclust.cluster(pl.read_csv(path))
    assert result.rows.to_dicts() == list(map(json.loads, printed))
    assert result.clusterer.engine.settings.query == "city council"
    assert result.clusterer.snippet(1).time == datetime(2024, 3, 2, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("given", "names", "message"),
    [
        (pd.DataFrame(COLUMNS), {"text": "body"}, "'body'.*found: 'id', 'words'.*text="),
        (pl.DataFrame(COLUMNS), {"time": "when"}, "'when'.*time="),
        (pd.DataFrame({"a": TEXTS, "b": TEXTS}), {}, "'a' or 'b'.*text="),
        (pd.DataFrame({"a": [1, 2]}), {}, "no text.*text="),
        (pd.DataFrame([["a", "b"]], columns=["text"] * 2), {}, "same name"),
        (pd.DataFrame({"text": ["Roof", "leak " * 300_000]}), {}, "record 2"),
        (pd.DataFrame(COLUMNS), {"time": DAYS}, "name of a column"),
        (TEXTS, {"time": "opened"}, "needs a whole frame"),
        ("Roof leak", {}, "single text"),
    ],
)
def test_bad_input_is_refused_with_the_remedy(given, names, message):
    with pytest.raises(InputError, match=message):
        streamclust.cluster(given, **names)


def test_only_trouble_is_logged(caplog):
    streamclust.cluster(pd.DataFrame(COLUMNS))
    assert not caplog.messages
    streamclust.cluster(pd.DataFrame(COLUMNS), text="words", time="words")
    assert "cannot read the time" in caplog.text


def heights(html):
    """By label: the running total at each step, as a share of the last."""
    found = {}
    for row in ElementTree.fromstring(f"<div>{html}</div>").findall("table/tr")[1:]:
        ys = np.array(re.findall(r"V([\d.]+)H", row.find("td/svg/path").get("d")), float)
        found[row[1].text] = (21 - ys) / 20
    return found


@pytest.mark.parametrize("timed", [True, False])
def test_the_picture_shows_when_each_topic_grew(timed):
    texts = ["Roof leak"] * 100 + ["Piano tuning"] * 100
    days = [datetime(2024, 3, 30 - n // 10) for n in range(199)] + [datetime(1971, 1, 1)]
    html = streamclust.cluster(
        pd.DataFrame({"text": texts} | ({"time": days} if timed else {}))
    )._repr_html_()
    curves = heights(html)
    early, late = ("Piano tuning", "Roof leak") if timed else ("Roof leak", "Piano tuning")
    assert curves[early][30] == curves[late][-1] == 1 and curves[late][28] == 0
    assert 0.4 < curves[early][14] < 0.6
    assert ("2024-03-11 to 2024-03-30" if timed else "order of arrival") in html
    assert heights(Clusterer()._repr_html_()) == {}


class Screen:
    """Standard error, for a test that waits until something is drawn."""

    def __init__(self, terminal):
        self.text, self.changed, self.isatty = "", threading.Condition(), lambda: terminal

    def write(self, text):
        with self.changed:
            self.text += text
            self.changed.notify_all()

    def flush(self):
        pass

    def wait_for(self, text):
        with self.changed:
            self.changed.wait_for(lambda: text in self.text, 60)


@pytest.fixture
def prompt(monkeypatch):
    monkeypatch.setattr(progress, "DELAY", 0)
    monkeypatch.setattr(progress, "INTERVAL", 0.005)


def test_long_calls_show_progress_and_clear_it(prompt, monkeypatch):
    monkeypatch.setattr(sys, "stderr", screen := Screen(terminal=True))

    class Slow(list):
        def __iter__(self):
            yield from self[:2100]
            screen.wait_for("2,048")
            yield from self[2100:]

    streamclust.cluster(Slow(["Roof leak"] * 4096), labeller=lambda *_: screen.wait_for("Ranking"))
    assert "2,048 of 4,096 texts (50%)" in screen.text and "labelling the topics of 4,096" in screen.text
    assert re.search(r"\r +\r$", screen.text) and "\n" not in screen.text


@pytest.mark.parametrize(
    ("terminal", "wanted", "shown"), [(0, None, 0), (1, False, 0), (0, True, 1), (1, None, 1)]
)
def test_progress_is_for_those_who_watch_or_ask(terminal, wanted, shown, monkeypatch):
    monkeypatch.setattr(sys, "stderr", Screen(terminal))
    drawing = []

    def texts():
        drawing.extend(each for each in threading.enumerate() if "progress" in each.name)
        yield "Roof leak"

    Clusterer().add_many(texts(), progress=wanted)
    assert len(drawing) == shown and not any(each.is_alive() for each in drawing)
