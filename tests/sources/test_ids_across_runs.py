"""No run replaces or doubles what another left in the same state or recording."""

import json

import pytest

from streamclust.runtime.storage.state import load, save
from tests.cli.conftest import run  # noqa: F401
from tests.server.serving import serve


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


def test_under_replace_a_later_export_updates_and_so_does_a_grown_file(counts, tickets, tmp_path):
    state = "--state", tmp_path / "state", "--ids", "replace"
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
    for text in ("roof", "roof"):
        with serve("--record", tmp_path / "kept") as server:
            server.post("/api/snippets", {"text": text})
    assert counts("replay", tmp_path / "kept") == (2, 0, 0)


@pytest.mark.parametrize("command", ["replay", "tail"])
@pytest.mark.parametrize(("ids", "replaced"), [("keep", 0), ("replace", 3)])
def test_a_repeated_id_in_a_file_that_grows(counts, tickets, tmp_path, command, ids, replaced):
    state = "--state", tmp_path / "state", "--ids", ids
    counts(command, tickets("a.jsonl", "roof door", [7, 7]), *state)
    assert counts(command, tickets("a.jsonl", "roof door lift sink sink", [7] * 5), *state) == (
        5,
        1,
        replaced,
    )


def test_a_numbered_record_is_known_after_its_first_namesake_has_gone(counts, tickets, tmp_path):
    state = "--state", tmp_path / "state", "--window", 2
    counts("replay", tickets("a.jsonl", "roof door lift", [7, 7, 8]), *state)
    assert counts("replay", tickets("b.jsonl", "door", [7]), *state) == (4, 1, 0)


def test_replace_spares_an_earlier_runs_position(counts, tickets, tmp_path):
    state = "--state", tmp_path / "state", "--ids", "replace"
    counts("replay", tickets("a.jsonl", "roof door"), *state)
    assert counts("replay", tickets("b.jsonl", "lift", [2]), *state) == (3, 0, 0)
    assert counts("replay", tickets("c.jsonl", "gate", [2]), *state) == (4, 0, 1)


@pytest.mark.parametrize(
    ("name", "words", "duplicates"),
    [
        ("a.jsonl", "gate door roof roof roof", 3),
        ("a.jsonl", "door", 1),
        ("later/a.jsonl", "roof door roof roof gate", 3),
        ("later/a.jsonl", "gate roof", 1),
        ("b.jsonl", "roof door roof", 0),
    ],
)
def test_rows_without_ids_are_known_by_the_files_name(counts, tickets, tmp_path, name, words, duplicates):
    state, kept = ("--state", tmp_path / "state"), ("--record", tmp_path / "kept")
    counts("replay", tickets("a.jsonl", "roof door roof"), *state, *kept)
    counts("replay", tickets("other.jsonl", "gate"), *state, *kept)
    expected = 4 + len(words.split()), duplicates, 0
    assert counts("replay", tickets(name, words), *state, *kept) == expected
    assert counts("replay", tickets(name, words), *state) == counts("replay", tmp_path / "kept") == expected


def test_a_row_that_differs_in_any_field_is_new(counts, tickets, tmp_path):
    state = "--state", tmp_path / "state"
    counts("replay", tickets("a.jsonl", "roof door", floor=[1, 2]), *state)
    assert counts("replay", tickets("a.jsonl", "roof door", floor=[1, 3]), *state) == (4, 1, 0)


def test_a_grown_export_is_known_beyond_the_window(counts, tickets, tmp_path):
    state = "--state", tmp_path / "state", "--window", 2
    counts("replay", tickets("monday/a.jsonl", "roof door lift gate"), *state)
    assert counts("replay", tickets("tuesday/a.jsonl", "roof door lift gate sink"), *state) == (9, 4, 0)


@pytest.mark.parametrize("more", [(), ("--record", "kept")])
def test_so_is_one_in_another_order(counts, tickets, tmp_path, more, monkeypatch):
    monkeypatch.chdir(tmp_path)
    state, old = ("--state", "state", "--window", 2, *more), " ".join(f"room{n}" for n in range(1200))
    counts("replay", tickets("a.jsonl", f"roof roof {old}"), *state)
    assert counts("replay", tickets("a.jsonl", f"sink {old} roof roof roof"), *state) == (2406, 1202, 0)
    again = tickets("later/a.jsonl", "roof sink gate roof roof roof")
    assert counts("replay", again, *state) == (2412, 1206, 0)


def test_so_are_the_rows_that_tail_read_before_a_replay(counts, tickets, tmp_path):
    state = "--state", tmp_path / "state", "--window", 2
    counts("tail", tickets("a.jsonl", "roof door lift"), *state)
    counts("replay", tickets("a.jsonl", "roof door lift gate"), *state)
    assert counts("replay", tickets("a.jsonl", "sink gate lift door roof"), *state) == (9, 4, 0)


def test_so_is_an_upload_and_a_deleted_row_does_not_come_back():
    with serve("--window", 2) as server:
        server.post("/api/files?name=a.txt", b"roof\ndoor\nlift\ngate\n")
        server.post("/api/delete", {"snippets": server.get("/api/clusters")["unclustered"]})
        server.post("/api/files?name=a.txt", b"sink\ngate\nlift\ndoor\nroof\n")
        found = server.get("/api/clusters")["counts"]
    assert (found["duplicates"], found["unclustered"]) == (4, 1)


def test_each_of_several_files_may_grow(counts, tickets, tmp_path):
    state = "--state", tmp_path / "state"
    counts("replay", tickets("a.jsonl", "roof"), tickets("b.jsonl", "door"), *state)
    assert counts("replay", tickets("a.jsonl", "roof lift"), tickets("b.jsonl", "door gate"), *state) == (
        4,
        0,
        0,
    )
    assert counts("replay", tmp_path / "b.jsonl", *state) == (4, 0, 0)


def test_a_resumed_recording_replaces_as_it_did(counts, tickets, tmp_path):
    kept, state = ("--record", tmp_path / "kept", "--ids", "replace"), ("--state", tmp_path / "state")
    counts("replay", tickets("a.jsonl", "roof door", [7, 7]), *kept)
    counts("replay", tmp_path / "kept", *state)
    counts("replay", tickets("b.jsonl", "lift", [7]), *kept)
    assert counts("replay", tmp_path / "kept", *state) == (3, 0, 2)


@pytest.mark.parametrize("ids", [None, [1, 2, 3, 2, 5]])
@pytest.mark.parametrize("commands", ["replay tail replay tail", "tail replay tail replay"])
def test_replay_and_tail_go_on_from_each_other(counts, tickets, tmp_path, commands, ids):
    (tmp_path / "link").symlink_to(tmp_path)
    for size, command in enumerate(commands.split(), 2):
        tickets("a.jsonl", " ".join(["roof", "roof", "door", "lift", "gate"][:size]), ids)
        path = tmp_path / ("link/a.jsonl" if command == "tail" else "a.jsonl")
        for _ in range(2):
            assert counts(command, path, "--state", tmp_path / "state") == (size, 0, 0)


@pytest.mark.parametrize("commands", [("replay", "tail"), ("tail", "replay")])
def test_they_do_so_in_a_newest_first_file_with_a_broken_line(counts, tickets, tmp_path, commands):
    path = tickets("a.jsonl", "lift roof door", time=[f"2024-03-0{day}" for day in (3, 2, 1)])
    with (tmp_path / "a.jsonl").open("a") as file:
        file.write("{broken\n")
    assert [counts(each, path, "--state", tmp_path / "state") for each in commands] == [(4, 0, 0)] * 2


def test_tail_skips_nothing_in_a_file_that_changed_since_its_replay(run, counts, tickets, tmp_path):  # noqa: F811
    state = "--state", tmp_path / "state"
    counts("replay", tickets("a.jsonl", "roof door"), *state)
    refused = run("tail", path := tickets("a.jsonl", "lift roof door"), "--once", *state)
    assert (refused.status, "Replay it to its end" in refused.err) == (2, True)
    assert counts("replay", path, *state) == counts("tail", path, *state) == (5, 2, 0)


@pytest.mark.parametrize(
    ("command", "files", "cursor"), [("replay", "ab", [3, 0, 2893182384]), ("tail", "a", [2, 0, 2857035842])]
)
def test_the_cursor_of_the_first_release_resumes(counts, tickets, tmp_path, command, files, cursor):
    words, state = {"a": "roof door", "b": "lift"}, tmp_path / "state"
    paths = [tickets(f"{name}.jsonl", words[name]) for name in files]
    counts("replay", *paths, "--state", state)
    save(state, load(state)[0], {str(tmp_path.resolve() / "a.jsonl"): cursor})
    tickets(f"{files[-1]}.jsonl", f"{words[files[-1]]} gate")
    for _ in range(2):
        assert counts(command, *paths, "--state", state) == (cursor[0] + 1, 0, 0)


def test_no_cursor_holds_a_text(run, tickets, tmp_path):  # noqa: F811
    run("replay", tickets("a.jsonl", "roof door"), "--state", tmp_path / "state", "-f", "jsonl")
    cursors = load(tmp_path / "state")[1]
    assert cursors and "ticket about" not in repr(cursors)
