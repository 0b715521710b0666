import csv
import io
import json

import pytest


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
    first, *_, last = from_jsonl(run("cluster", path, "-f", "jsonl", "--window", window, "--id-field", "id"))
    assert first["cluster_id"] is None
    assert last["cluster_id"] is not None


@pytest.mark.parametrize("command", ["cluster", "replay"])
def test_a_users_column_is_never_overwritten(run, save, rows, command):
    path = save({**row, "cluster_id": "mine", "cluster_label_2": "mine too"} for row in rows)
    row = from_jsonl(run(command, path, "-f", "jsonl"))[4]
    assert (row["cluster_id"], row["cluster_label_2"]) == ("mine", "mine too")
    assert isinstance(row["cluster_id_3"], int)


def test_each_algorithm_gets_its_own_columns(run, save, rows):
    [row, *_] = from_csv(run("cluster", save(rows), "-f", "csv", "-a", "stc", "-a", "single-pass"))
    assert list(row)[2::2] == ["stc_cluster_id", "single_pass_cluster_id"]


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
