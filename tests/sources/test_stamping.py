"""Undated live records get the time of reading, which is input from then on."""

import asyncio
import itertools
import json
import os
import time

import pytest

from streamclust import Clusterer, stream
from streamclust.core.records import Snippet
from streamclust.runtime.storage.state import load
from streamclust.sources.live import open_sources
from streamclust.sources.live.base import Options
from streamclust.sources.stamping import Stamper
from tests.cli.conftest import run  # noqa: F401
from tests.sources.live.harness import NOW

# ruff: noqa: F811


def saved_times(state):
    return [snippet.time for _, snippet in load(state)[0].snippets()]


def test_what_a_file_holds_gets_one_time_and_later_lines_their_own(tmp_path):
    path = tmp_path / "log.txt"
    path.write_text("".join(f"Roof leak in flat {number}\n" for number in range(9000)))
    [source] = open_sources([str(path)], Options(wall=itertools.count(NOW, 10).__next__, interval=0.001))

    async def read():
        times = []
        async for batch in source.batches():
            times += [snippet.time for snippet in batch.snippets]
            if len(times) == 9000:
                with path.open("a") as file:
                    file.write("Piano tuning\n")
            elif len(times) > 9000:
                source.stop_reading()
        return times

    times = asyncio.run(read())
    assert len(set(times[:9000])) == 1 and times[9000] > times[0] >= NOW


def test_stamps_are_saved_and_recorded_and_add_no_column(run, tmp_path):
    path, state, record = tmp_path / "log.jsonl", tmp_path / "state", tmp_path / "run.msgpack"
    start, kept = time.time(), ("--once", "--state", state, "--record", record, "-f", "jsonl")
    path.write_text('{"text": "Roof leak"}\n')
    run("tail", path, *kept)
    [first] = saved_times(state)
    path.write_text('{"text": "Roof leak"}\n{"text": "Roof leak again"}\n')
    row = json.loads(run("tail", path, *kept).out.splitlines()[-1])
    times = saved_times(state)
    assert len(times) == 2 and start <= first == times[0] < times[1] and "time" not in row
    run("replay", record, "--speed", "max", "--state", tmp_path / "again")
    assert saved_times(tmp_path / "again") == times


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/fd")
def test_a_replayed_pipe_is_stamped(run, tmp_path):
    reader, writer = os.pipe()
    os.write(writer, b"Roof leak\nRoof leak again\n")
    os.close(writer)
    start = time.time()
    run("replay", f"/dev/fd/{reader}", "--state", tmp_path / "state")
    os.close(reader)
    first, second = saved_times(tmp_path / "state")
    assert start <= first <= second


def test_an_async_iterable_is_stamped():
    async def items():
        yield "Roof leak"

    async def read():
        return [each.id async for each in stream(items(), clusterer)]

    clusterer, start = Clusterer(), time.time()
    [id] = asyncio.run(read())
    assert clusterer.engine.snippet(id).time >= start


@pytest.mark.parametrize(("age", "expected"), [(60, NOW), (86_400, None)])
def test_a_gap_among_old_dates_stays_undated(age, expected):
    stamper = Stamper()
    assert stamper.stamp([Snippet("Dated", time=NOW - age)], NOW)[0].time == NOW - age
    assert Stamper(stamper.latest).stamp([Snippet("Undated")], NOW)[0].time == expected
