"""Files that workers read themselves, through the command."""

import csv
import json
import random

import pytest

from streamclust.cli import main
from streamclust.runtime.scale.crew import Host
from streamclust.runtime.scale.local import LocalWorkers
from streamclust.runtime.scale.store import SharedStore
from streamclust.runtime.sharing.parts import chunks_of, parts_of
from tests.runtime.scale.crews import stream, without_ray

TEXTS = [snippet.text for snippet in stream(3000)[0]]


@pytest.fixture(autouse=True)
def crews(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for module in ("parts", "source"):
        monkeypatch.setattr(f"streamclust.runtime.sharing.{module}.PART_BYTES", 10_000)
    return without_ray(monkeypatch)


@pytest.fixture
def run(capsys):
    def run(*arguments, workers=2, status=0):
        assert (
            main(["cluster", *arguments, *["--workers", str(workers)] * bool(workers), "-f", "json"])
            == status
        )
        out, run.said = capsys.readouterr()
        return out and json.loads(out)

    return run


def save(name, rows, mode="w"):
    with open(name, mode, newline="") as file:  # noqa: PTH123
        if name.endswith(".csv"):
            csv.writer(file).writerows([*[rows[0]] * (mode == "w"), *(row.values() for row in rows)])
        else:
            file.writelines(json.dumps(row) + "\n" for row in rows)
    return name


def rows(start, end, ids=True):
    return [{"text": TEXTS[n]} | ({"id": f"s{n}"} if ids else {}) for n in range(start, end)]


def held(report):
    return sorted(report["unclustered"] + [id for cluster in report["clusters"] for id in cluster["members"]])


@pytest.mark.parametrize("seed", range(5))
def test_the_parts_have_each_line_once(tmp_path, seed):
    rng = random.Random(seed)
    lines = [json.dumps({"text": "x" * rng.choice([1, 50, 9987, 25_000, 70_000])}) for _ in range(30)]
    (tmp_path / "a.jsonl").write_text(data := "\n".join(lines) + "\n" * (seed % 2))
    parts = [b"".join(chunks_of(part)) for part in parts_of("a.jsonl", None)]
    assert b"".join(parts).decode() == data and len(parts) > 5
    assert all(part.startswith(b"{") for part in parts if part)


def test_the_driver_is_sent_no_snippets_for_a_table_or_for_rows_in_shares(tmp_path, capsys, monkeypatch):
    for name in ("sheet.Sheet.update", "window.GatheredWindow.learn_all"):
        monkeypatch.setattr(
            f"streamclust.runtime.scale.{name}", lambda *given: given[2:] and len(given[2].slots) and 1 / 0
        )
    save("a.jsonl", rows(0, 3000))
    assert main(["cluster", "a.jsonl", "--workers", "3"]) == 0
    assert "from 3,000 snippets" in capsys.readouterr().out
    assert main(["cluster", "a.jsonl", "--workers", "3", "-o", "rows-*.csv", "--topics", "topics.csv"]) == 0
    assert "Saved rows-1.csv, rows-2.csv, rows-3.csv" in capsys.readouterr().err
    saved, topics = (
        [
            row
            for path in tmp_path.glob(name)
            for row in csv.DictReader(path.read_text("utf-8-sig").splitlines())
        ]
        for name in ("rows-*.csv", "topics.csv")
    )
    assert sorted((row["id"], row["text"]) for row in saved) == sorted(
        (f"s{n}", TEXTS[n]) for n in range(3000)
    )
    for topic in topics:
        own = [row for row in saved if row["cluster_id"] == topic["cluster_id"]]
        assert [(row["cluster_label"], row["theme"]) for row in own] == [
            (topic["label"], topic["theme"])
        ] * int(topic["size"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["rows-2.csv"], "both read and written"), (["a.csv", "--subclusters", "stc"], "no --subclusters")],
)
def test_rows_in_shares_replace_no_input_and_drop_no_option(capsys, arguments, message):
    save(arguments[0], rows(0, 10))
    assert main(["cluster", *arguments, "--workers", "2", "-o", "rows-*.csv"]) == 2
    assert message in capsys.readouterr().err


def test_records_without_ids_get_their_file_and_position_and_a_bad_line_its_number(tmp_path, run):
    save("a.jsonl", rows(0, 1500, ids=False))
    with (tmp_path / "a.jsonl").open("a") as file:
        file.write("{broken\n")
    report = run("a.jsonl", save("b.csv", rows(1500, 1600, ids=False)))
    assert held(report) == sorted([f"1:{n + 1}" for n in range(1500)] + [f"2:{n + 1}" for n in range(100)])
    assert report["counts"]["rejected"] == 1 and "a.jsonl, line 1501" in run.said
    assert run.said.count("a.jsonl: text from 'text'") == 1
    assert run("a.jsonl", "b.csv", "--explain", "1:1200")["words"][0][0] in TEXTS[1199].split()


def test_long_texts_go_in_smaller_rounds(run, monkeypatch):
    monkeypatch.setattr("streamclust.runtime.sharing.reading._ROUND_CHARACTERS", 1)
    monkeypatch.setattr("streamclust.runtime.scale.rounds.Rounds.size", lambda *_: 10_000)
    usual, rounds = LocalWorkers.deal, []
    monkeypatch.setattr(LocalWorkers, "deal", lambda *call: rounds.append(call) or usual(*call))
    assert held(run(save("a.jsonl", rows(0, 3000)))) == sorted(f"s{n}" for n in range(3000))
    assert len(rounds) > 20


def test_lines_with_several_records_lose_none(tmp_path, run):
    lines = [{"results": rows(n, n + 5, ids=False)} for n in range(0, 1000, 5)]
    assert len(set(held(run(save("a.jsonl", lines))))) == run("a.jsonl", workers=0)["counts"]["read"] == 1000


def test_ids_repeated_within_and_across_files_lose_no_record(run):
    names = [
        save(f"{file}.jsonl", [{"id": n % 400, "text": f"ferry {file % 2} {n}"} for n in range(1200)])
        for file in range(3)
    ]
    report = run(*names, workers=3)
    assert held(report) == sorted(
        f"{n}{again}" for n in range(400) for again in ("", "#2", "#3", "#4", "#5", "#6")
    )
    assert report["counts"]["duplicates"] == 1200 and run.said.count("different records share an id") == 1


@pytest.mark.parametrize("method", ["run", "deal"])
@pytest.mark.parametrize("call", [2, 9, 40, 95])
def test_each_record_counts_once_whenever_a_worker_dies(run, monkeypatch, method, call):
    usual, calls = getattr(LocalWorkers, method), iter(range(10_000))

    def dying(workers, shard, *rest):
        if next(calls) == call:
            workers.hosts[shard] = Host()
        return usual(workers, shard, *rest)

    monkeypatch.setattr(LocalWorkers, method, dying)
    report = run(save("a.jsonl", rows(0, 2000)), save("b.jsonl", rows(2000, 2500, ids=False)))
    assert held(report) == sorted([f"s{n}" for n in range(2000)] + [f"2:{n + 1}" for n in range(500)])
    assert report["counts"]["read"] == 2500 and "was restarted" in run.said


@pytest.mark.parametrize("ids", [True, False])
def test_a_broken_run_goes_on_with_other_workers_and_a_grown_file_adds_its_new_rows(run, monkeypatch, ids):
    names = save("a.jsonl", rows(0, 2000, ids)), save("b.csv", rows(2000, 2500, ids)), "--state", "state"
    commit, calls = SharedStore.commit, iter(range(10_000))

    def breaking(*arguments):
        if next(calls) == 38:
            raise SystemError
        commit(*arguments)

    with monkeypatch.context() as patch, pytest.raises(SystemError):
        patch.setattr(SharedStore, "commit", breaking)
        run(*names)
    assert 100 < run("--state", "state", workers=3)["counts"]["read"] < 2400
    counts = run(*names, workers=3)["counts"]
    assert (counts["read"], counts["duplicates"]) == (2500, 0) and "going on after" in run.said
    save("a.jsonl", rows(2500, 2900, ids), "a"), save("b.csv", rows(2900, 3000, ids), "a")
    report = run(*names)
    assert (report["counts"]["read"], len(set(held(report)))) == (3000, 3000)
    run(*names, workers=0, status=2)
    assert "only they can go on" in run.said
    save("a.jsonl", rows(5, 2000, ids))
    if ids:
        assert run(*names)["counts"]["duplicates"] == 1995
    else:
        run(*names, status=2)
        assert "Give just the new rows" in run.said


def test_rows_in_one_file_are_in_the_order_of_the_input(tmp_path):
    save("a.jsonl", rows(0, 1500) + rows(0, 10))
    assert main(["cluster", "a.jsonl", "--workers", "3", "--window", "900", "-o", "rows.jsonl"]) == 0
    saved = list(map(json.loads, (tmp_path / "rows.jsonl").read_text().splitlines()))
    assert [row["id"] for row in saved] == [f"s{n}" for n in (*range(1500), *range(10))]
    assert sum(bool(row["cluster_label"]) for row in saved) > 1400


def test_a_record_with_an_id_goes_to_its_owner_among_others_without(run):
    mixed = [row if n % 10 == 0 else {"text": row["text"]} for n, row in enumerate(rows(0, 2000))]
    report = run(save("a.jsonl", mixed), save("b.jsonl", mixed[::10]))
    assert report["counts"]["duplicates"] == 200 and len(set(held(report))) == len(held(report)) == 2000


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_worker_may_die_while_old_files_are_removed(run, monkeypatch, crews, when):
    monkeypatch.setattr("streamclust.runtime.storage.shares._SLACK", -2000)
    commit, calls = SharedStore.commit, iter(range(10_000))

    def dying(*arguments):
        if next(calls) == 30:
            crews[0].die_in(1, when)
        commit(*arguments)

    monkeypatch.setattr(SharedStore, "commit", dying)
    report = run(save("a.jsonl", rows(0, 2000)), "--state", "state")
    assert held(report) == sorted(f"s{n}" for n in range(2000)) and report["counts"]["read"] == 2000
    assert "was restarted" in run.said


def test_rows_that_come_back_with_the_ids_that_workers_made_are_duplicates(run):
    run(save("a.jsonl", rows(0, 2000, ids=False)), "--state", "state")
    again = [{"id": f"1:{n + 1}", "text": TEXTS[n]} for n in range(50)]
    report = run(save("b.jsonl", again), "--state", "state")
    assert report["counts"]["duplicates"] == 50 and len(held(report)) == 2000
