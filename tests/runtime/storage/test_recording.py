import asyncio
import json
import resource
from contextlib import closing
from datetime import date

import pytest

from streamclust.core.config import MAX_SNIPPET_BYTES, Settings
from streamclust.core.engine import Engine
from streamclust.core.records import Snippet
from streamclust.errors import InputError, StreamclustError
from streamclust.runtime.consumer import Consumer
from streamclust.runtime.pacing import replayed
from streamclust.runtime.storage.recorder import Recorder
from streamclust.runtime.storage.values import settings_of
from streamclust.sources.files import FileSource
from streamclust.sources.protocol import Batch, Rejected
from tests.doubles import FakeClock, ListSource


@pytest.fixture(params=["msgpack", "jsonl"])
def path(request, tmp_path):
    return tmp_path / f"run.{request.param}"


def record(path, *batches, settings=Settings()):  # noqa: B008
    with closing(Recorder(path, settings)) as recorder:
        consumer = Consumer(Engine(settings), recorder=recorder)
        asyncio.run(consumer.run([ListSource(*batches)]))
    return consumer.engine.clusterings[0].report()


def texts(*words):
    return Batch([Snippet(word, word) for word in words])


def read(path):
    async def gather():
        return [s async for batch in FileSource([str(path)]).batches() for s in batch.snippets]

    return asyncio.run(gather())


@pytest.mark.parametrize("command", [("cluster",), ("replay", "--speed", "max")])
@pytest.mark.parametrize("window", [150, {"seconds": 7200}])
def test_a_recording_gives_the_live_report(path, stream, run, command, window):
    settings = settings_of({"algorithms": ["birch"], "query": "storm", "window": window})
    huge, broken = Snippet("x" * (MAX_SNIPPET_BYTES + 1)), [Rejected("line 3", "It is broken.")]
    batches = [Batch(stream[n : n + 90], broken) for n in range(0, 900, 90)]
    live = record(path, Batch([huge], broken), *batches, settings=settings)
    result = run(*command, path, "--format", "json")
    assert {key: json.loads(result.out)[key] for key in live} == live
    assert "Rejected line 3: It is broken." in result.err


def test_a_replay_follows_arrivals_and_not_the_snippets_own_times(path, monkeypatch):
    newest_first = [Snippet(f"Ferry {n}", time=1e9 - 100 * n) for n in range(30)]
    clock = FakeClock()
    monkeypatch.setattr("time.time", clock.now)
    with closing(Recorder(path, Settings())) as recorder:
        live = Consumer(Engine(Settings()), clock, recorder=recorder)
        asyncio.run(live.run([ListSource(Batch(newest_first))], replayed(rate=0.5)))
    again = Consumer(Engine(Settings()), FakeClock())
    asyncio.run(again.run([FileSource([str(path)], in_time_order=True)], replayed(speed=1)))
    assert again.clock.time == pytest.approx(58)
    assert [again.engine.snippet(id).time for id in again.engine.window.slots] == [
        s.time for s in newest_first
    ]


def test_odd_values_are_kept(path):
    record(path, Batch([Snippet("half \ud83d\n\u2028", "a", fields={"n": 2**70, "on": date(2026, 3, 1)})]))
    (snippet,) = read(path)
    assert (snippet.text, snippet.fields["n"]) == ("half \ud83d\n\u2028", 2**70)
    assert str(snippet.fields["on"]) == "2026-03-01"


def test_a_recording_cut_anywhere_opens_and_can_be_appended_to(path):
    record(path, texts("one", "two"))
    data, counts = path.read_bytes(), []
    for length in [*range(0, len(data), 7), len(data) - 1, len(data)]:
        path.write_bytes(data[:length])
        kept = [snippet.id for snippet in read(path)] if length > data.index(b"arrived") else []
        record(path, texts("three"))
        assert [snippet.id for snippet in read(path)] == [*kept, "three"]
        counts.append(len(kept))
    assert counts == sorted(counts)
    assert counts[-2:] == [1, 2]


def test_what_follows_a_mark_is_cut_unless_another_run_wrote_it(path):
    frame = {"arrived": 1.0, "source": "list", **Snippet("Ferry", "uncommitted")._asdict()}
    with closing(Recorder(path, Settings())) as recorder:
        mark = recorder.mark()
        recorder.append([frame])
    Recorder(path, Settings(), mark).close()
    record(path, texts("other"))
    Recorder(path, Settings(), mark).close()
    assert [snippet.id for snippet in read(path)] == ["other"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({b"recording\x01": b"recording\x02", b'recording":1': b'recording":2'}, "format 2"),
        ({b"\xa4text\xa3two": b"\xa4text\xda\x7f\xff", b'"two",': b'"two,'}, "damaged after 1 records"),
        ({b"streamclust": b"other"}, "not a recording"),
        ({b"\xa6hybrid": b"\xa3stc", b'"hybrid"': b'"stc"'}, "algorithms was"),
    ],
)
def test_a_file_that_cannot_be_appended_to_is_left_alone(path, changes, message):
    record(path, texts("one", "two", "three"))
    data = path.read_bytes()
    for old, new in changes.items():
        data = data.replace(old, new)
    path.write_bytes(data)
    with pytest.raises(InputError, match=message):
        Recorder(path, Settings())
    assert path.read_bytes() == data


def test_a_second_recorder_is_refused(path):
    with closing(Recorder(path, Settings())), pytest.raises(StreamclustError, match="Another process"):
        Recorder(path, Settings())


def test_a_full_disk_leaves_whole_records(path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with closing(Recorder(path, Settings())) as recorder, pytest.raises(StreamclustError, match="free space"):
        before = path.read_bytes()
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + 10, limits[1]))
        try:
            recorder.append([{"text": "More than ten bytes"}])
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_bytes() == before


def test_a_recording_of_format_1_opens(path, request, run):
    sample = request.path.parent / "samples" / f"recording-1{path.suffix}"
    report = json.loads(run("cluster", sample, "--format", "json").out)
    assert sorted(cluster["members"] for cluster in report["clusters"]) == [["a", "c", "e"], ["b", "d", "f"]]
    assert (report["counts"]["rejected"], FileSource([str(sample)]).settings.query) == (1, "news")
