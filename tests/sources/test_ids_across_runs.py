"""No run replaces, by a chance of numbering, what another left in the same state or recording."""

import asyncio
import json

import pytest

from streamclust.cli.run import Run
from streamclust.config import Settings
from streamclust.pacing import as_read
from streamclust.records import Snippet
from streamclust.sources.protocol import Batch
from tests.cli.conftest import run  # noqa: F401
from tests.doubles import ListSource


@pytest.fixture
def tickets(write):
    def tickets(name, words, ids=None, **more):
        rows = [
            {
                "text": f"ticket about the {word}",
                **({"id": ids[n]} if ids else {}),
                **{k: v[n] for k, v in more.items()},
            }
            for n, word in enumerate(words.split())
        ]
        return write(name, "".join(json.dumps(row) + "\n" for row in rows))

    return tickets


@pytest.fixture
def counts(run):  # noqa: F811
    def counts(command, *arguments):
        pace = ["--once"] if command == "tail" else ["--speed", "max"]
        found = json.loads(run(command, *arguments, *pace, "-f", "json").out)["counts"]
        return found["read"], found["duplicates"], found["replaced"]

    return counts


@pytest.mark.parametrize("kept", ["--state", "--record"])
@pytest.mark.parametrize(
    ("first", "second"), [([3, 4], None), (None, [1, 2]), (None, [2, 3]), ([1, 2], [1, 2])]
)
def test_a_second_file(counts, tickets, tmp_path, kept, first, second):
    counts("replay", tickets("a.jsonl", "roof door", first), kept, tmp_path / "kept")
    found = counts("replay", tickets("b.jsonl", "lift gate", second), kept, tmp_path / "kept")
    assert (found if kept == "--state" else counts("replay", tmp_path / "kept")) == (4, 0, 0)


def test_a_later_export_still_updates_and_so_does_a_grown_file(counts, tickets, tmp_path):
    state = "--state", tmp_path / "state"
    counts("replay", tickets("a.jsonl", "roof door", [1, 2]), *state)
    assert counts("replay", tickets("b.jsonl", "roof doors", [1, 2]), *state) == (4, 1, 1)
    assert counts("replay", tickets("b.jsonl", "roof doors hinges", [1, 2, 2]), *state) == (5, 1, 2)


def test_a_newest_first_file_that_grew_at_its_top(counts, tickets, tmp_path):
    days = [f"2024-03-0{day}" for day in (4, 3, 2, 1)]
    counts("replay", tickets("a.jsonl", "lift roof door", time=days[1:]), "--state", tmp_path / "state")
    grown = tickets("a.jsonl", "gate lift roof door", time=days)
    assert counts("replay", grown, "--state", tmp_path / "state") == (4, 0, 0)


def test_two_recordings(counts, tickets, tmp_path):
    for name, words in {"a": "roof door", "b": "lift gate"}.items():
        counts("replay", tickets(f"{name}.jsonl", words), "--record", tmp_path / name)
    assert counts("replay", tmp_path / "a", tmp_path / "b") == (4, 0, 0)
    counts("replay", tmp_path / "a", "--state", tmp_path / "state")
    assert counts("replay", tmp_path / "b", "--state", tmp_path / "state") == (4, 0, 0)


@pytest.mark.parametrize("ids", [None, [1, 2]])
def test_lone_sources_in_one_recording(counts, tickets, tmp_path, ids):
    for name, words in [("a", "roof door"), ("b", "lift gate"), ("a", "roof door"), ("b", "lift gate")]:
        counts("tail", tickets(f"{name}.jsonl", words, ids), "--record", tmp_path / "kept")
    assert counts("replay", tmp_path / "kept") == (8, 4, 0)


def test_one_source_without_ids_recorded_again_and_again(counts, tickets, tmp_path):
    for words in ("roof door", "lift gate", "sink stairs"):
        counts("tail", tickets("a.jsonl", words), "--record", tmp_path / "kept")
    assert counts("replay", tmp_path / "kept") == (6, 0, 0)


def test_posts_without_ids_in_one_recording(counts, tmp_path):
    for text in ("roof", "door", "lift"):
        serving = Run(Settings(), {"record": tmp_path / "kept"})
        with serving._storage:
            asyncio.run(serving._consume([ListSource(Batch([Snippet(text)]))], as_read, None, ""))
    assert counts("replay", tmp_path / "kept") == (3, 0, 0)
