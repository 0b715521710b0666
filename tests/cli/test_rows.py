import csv
import errno
import io
import json
import os
from itertools import count

import pytest

from streamclust import Clusterer, cli
from streamclust.cli import lines, results
from streamclust.core.online import ALGORITHMS


def from_jsonl(done):
    return [json.loads(line) for line in done.out.splitlines()]


def from_csv(done):
    return list(csv.DictReader(io.StringIO(done.out, newline="")))


@pytest.mark.parametrize(("name", "parse"), [("jsonl", from_jsonl), ("csv", from_csv)])
def test_rows_come_back_in_order_with_their_final_clusters(run, save, rows, name, parse):
    path = save([*rows, rows[0]])
    report = json.loads(run("cluster", path, "-f", "json").out)
    final = {key: (str(c["id"]), c["label"]) for c in report["clusters"] for key in c["members"]}
    found = parse(run("cluster", path, "-f", name))
    assert [{"id": row["id"], "text": row["text"]} for row in found] == [*rows, rows[0]]
    stray = found.pop(6)
    assert {stray["cluster_id"], stray["cluster_label"]} <= {None, ""}
    assert [(str(row["cluster_id"]), row["cluster_label"]) for row in found] == [final[k] for k in "abcdefa"]


@pytest.mark.parametrize("window", ["all", "4"])
def test_a_replaced_or_expired_row_does_not_take_its_successors_cluster(run, save, rows, window):
    path = save([{**rows[-1], "id": "f"}, *rows[:-1]])
    first, *_, last = from_jsonl(run("cluster", path, "-f", "jsonl", "--window", window, "--ids", "replace"))
    assert first["cluster_id"] is None
    assert last["cluster_id"] is not None


def test_rows_that_share_an_id_keep_it_and_get_their_own_clusters(run, save, rows):
    path = save({**row, "id": 7} for row in rows)
    found = from_csv(run("cluster", path, "-f", "csv"))
    assert [(row["id"], row["cluster_id"]) for row in found] == [("7", n) for n in [*"121212", ""]]
    lines = from_jsonl(run("replay", path, "-f", "jsonl"))
    assert [(line["id"], line.get("snippet_id")) for line in lines[:3]] == [(7, None), (7, "7#2"), (7, "7#3")]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_an_expired_row_has_the_cluster_that_it_was_last_in(run, save, recordings, algorithm):
    texts = [row["title"] for row in recordings["news"]]
    clusterer, expected = Clusterer(algorithm, window=40), {}
    for position, text in enumerate(texts, 1):
        if position > 40:
            expected[position - 40] = clusterer.cluster_of(str(position - 40))
        clusterer.add(text)
    path, given = save({"text": text} for text in texts), ("-f", "csv", "--window", 40, "-a", algorithm)
    done = run("replay", path, *given)
    found = from_csv(done)
    assert sum(map(bool, expected.values())) > 40
    assert all(found[at - 1]["cluster_id"] == str(cluster) for at, cluster in expected.items() if cluster)
    labels = {row["cluster_id"]: row["cluster_label"] for row in found}
    assert all(row["cluster_label"] == labels[row["cluster_id"]] != "" for row in found if row["cluster_id"])
    assert run("replay", path, *given, "--rate", 5000).out == done.out


def test_the_last_row_to_leave_a_cluster_still_has_it(run, save, rows):
    order = [0, 2, 4, 1, 3, 5]
    path = save({**rows[index], "time": 1.8e9 + 3600 * at} for at, index in enumerate(order))
    for window in ("3", "150m"):
        found = from_csv(run("cluster", path, "-f", "csv", "--window", window))
        assert [row["cluster_id"] for row in found] == [*"111222"]


@pytest.mark.parametrize("window", ["all", "40"])
@pytest.mark.parametrize("form", ["plain", "no ids", "few ids"])
def test_a_replay_under_a_state_writes_the_whole_file_each_time(
    run, save, recordings, tmp_path, window, form
):
    titles = [row["title"] for row in recordings["news"]] * 2
    records = {
        "plain": [json.dumps(title) for title in titles],
        "no ids": [{"text": title} for title in titles],
        "few ids": [{"id": f"t{n % 170}", "text": title} for n, title in enumerate(titles)],
    }[form]
    given, state = ("-f", "csv", "--window", window), ("--state", tmp_path / "state")
    unbroken = run("replay", save(records), *given).out
    run("replay", save(records[:100]), *given, *state)
    assert run("replay", save(records), *given, *state).out == unbroken
    assert run("replay", save(records), *given, *state).out == unbroken


def test_rows_that_a_state_can_no_longer_place_are_written_with_a_note(run, save, rows, tmp_path):
    given = "-f", "csv", "--window", 4, "--state", tmp_path / "state"
    first = save(rows[:4]).rename(tmp_path / "first.jsonl")
    run("replay", first, *given)
    run("replay", save(rows[4:6]), *given)
    done = run("replay", first, *given)
    assert [row["cluster_id"] for row in from_csv(done)] == ["", "", "1", "2"]
    assert "2 rows from earlier runs" in done.err


def fill_disk(monkeypatch, after):
    """The output fails after so many writes."""
    real, calls = lines.write_json, count()

    def write(*values):
        if next(calls) >= after:
            raise OSError(errno.ENOSPC, "No space left on device")
        real(*values)

    monkeypatch.setattr(lines, "write_json", write)
    monkeypatch.setattr(cli, "_discard_output", lambda: None)


@pytest.mark.parametrize("window", [5, 5000])
@pytest.mark.parametrize("command", [("replay",), ("tail", "--once")])
def test_every_row_is_written_at_least_once(run, save, rows, tmp_path, monkeypatch, command, window):
    path = save({"id": n, "text": rows[n % 7]["text"]} for n in range(1200))
    given, printed = (*command, path, "-f", "jsonl", "--window", window, "--state", tmp_path / "state"), []
    for after in (1, 0, 2):
        with monkeypatch.context() as patch:
            fill_disk(patch, after)
            done = run(*given)
        printed += from_jsonl(done)
        assert done.status == 0 or "Cannot write the output (No space" in done.err
    printed += from_jsonl(run(*given))
    assert list(dict.fromkeys(row["id"] for row in printed)) == list(range(1200))
    assert run(*given).out == ""


@pytest.mark.parametrize("command", ["cluster", "replay"])
def test_a_users_column_is_never_overwritten(run, save, rows, command):
    path = save({**row, "cluster_id": "mine", "cluster_label_2": "mine too"} for row in rows)
    row = from_jsonl(run(command, path, "-f", "jsonl"))[4]
    assert (row["cluster_id"], row["cluster_label_2"]) == ("mine", "mine too")
    assert isinstance(row["cluster_id_3"], int)


def test_each_algorithm_gets_its_own_columns(run, save, rows):
    [row, *_] = from_csv(run("cluster", save(rows), "-f", "csv", "-a", "stc", "-a", "single-pass"))
    assert list(row)[2:6:2] == ["stc_cluster_id", "single_pass_cluster_id"]
    assert list(row)[6:] == ["stc_theme", "single_pass_theme"]


def test_replay_writes_each_assignment_as_it_was_made(run, save, rows):
    lines = from_jsonl(run("replay", save([*rows, rows[0]]), "-f", "jsonl", "--rate", "1000"))
    assert [line["id"] for line in lines] == list("abcdefga")
    assert [line["snippet_status"] for line in lines] == ["added"] * 7 + ["duplicate"]
    assert lines[2]["cluster_id"] == lines[4]["cluster_id"] != lines[5]["cluster_id"]
    assert lines[4]["cluster_label"]


def test_csv_keeps_late_columns_nested_values_and_line_breaks(run, save, rows):
    rows[-1] |= {"tags": ["x", {"y": 1}], "note": 'one\r"two",\nthree'}
    first, *_, last = from_csv(run("cluster", save(rows), "-f", "csv"))
    assert (first["tags"], json.loads(last["tags"]), last["note"]) == ("", rows[-1]["tags"], rows[-1]["note"])


def test_formula_like_cells_stay_text_and_numbers_stay_numbers(run, save, rows):
    formulas = ["=1+1", "+SUM(A1)", "-2+3", "@home", " =A1", "\tx", "=5"]
    numbers = ["-5", "+3.2", "-1e-5", "-4,5%", "-", -7, " plain"]
    for row, formula, number in zip(rows, formulas, numbers, strict=True):
        row |= {"=head": formula, "amount": number}
    found = from_csv(run("cluster", save(rows), "-f", "csv", "--text-field", "text"))
    assert [row["'=head"] for row in found] == [f"'{formula}" for formula in formulas]
    assert [row["amount"] for row in found] == list(map(str, numbers))


def test_json_escapes_every_control_character_without_loss(run, save, rows):
    rows[0]["note"] = "\x1b[2J \x9b2J \x7f © Â"
    done = run("cluster", save(rows), "-f", "jsonl")
    assert done.out.replace("\n", "").isprintable()
    assert from_jsonl(done)[0]["note"] == rows[0]["note"]


def test_a_pipe_writes_the_window_first_only_after_a_broken_run(run, rows, tmp_path, monkeypatch):
    def piped(part):
        reading, writing = os.pipe()
        os.write(writing, "".join(f"{json.dumps(row)}\n" for row in part).encode())
        os.close(writing)
        done = run("replay", f"/dev/fd/{reading}", "-f", "csv", "--state", tmp_path / "state")
        os.close(reading)
        return "".join(row["id"] for row in from_csv(done))

    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(results, "write_csv", fail)
        patch.setattr(cli, "_discard_output", lambda: None)
        assert piped(rows[:3]) == ""
    assert (piped(rows[3:5]), piped(rows[5:])) == ("abcde", "fg")
