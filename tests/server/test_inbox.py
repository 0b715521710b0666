"""Posts and uploads neither replace nor double each other."""

import csv
import io
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.cli.conftest import run  # noqa: F401
from tests.server.serving import serve


@pytest.fixture(scope="module")
def server():
    with serve() as server:
        yield server


def table(numbers, ids=None):
    rows = (f"{'' if ids is None else f'{ids(n)},'}Roof leak in flat {n},{n % 3}\n" for n in numbers)
    return f"{'' if ids is None else 'id,'}text,floor\n{''.join(rows)}".encode()


def counts(server):
    found = server.get("/api/clusters?members=false")["counts"]
    assert sum(found.values()) == 2 * found["read"]
    kept = found["clustered"] + found["unclustered"] + found["expired"] + found["deleted"]
    return kept, found["duplicates"], found["replaced"]


def upload(server, name, body):
    """How many rows it added, repeated and replaced."""
    before = counts(server)
    server.post(f"/api/files?name={name}", body)
    return tuple(new - old for new, old in zip(counts(server), before, strict=True))


def test_a_made_up_id_is_never_a_clients(server):
    made = server.post("/api/snippets", [{"text": "Ferry cancelled"}] * 10)["assignments"]
    upload(server, "plain.csv", table(range(10)))
    own = server.post("/api/snippets", [{"id": n, "text": "Piano tuning"} for n in range(1, 31)])[
        "assignments"
    ]
    assert {each["status"] for each in made + own} == {"added"}
    assert [each["id"] for each in own] == [str(n) for n in range(1, 31)]
    assert server.ask("DELETE", f"/api/snippets/{made[6]['id']}")["deleted"] == made[6]["id"]


@pytest.mark.parametrize("ids", [None, "g{}".format])
def test_a_grown_export_adds_only_its_new_rows(server, ids):
    name = f"grown-{bool(ids)}.csv"
    assert upload(server, name, table(range(700), ids)) == (700, 0, 0)
    assert upload(server, name, table(range(710), ids)) == (10, 700, 0)
    assert upload(server, name, table(range(719, 99, -1), ids)) == (10, 610, 0)
    assert upload(server, name, table(range(720), ids)) == (0, 720, 0)


def test_equal_rows_are_duplicates_only_as_often_as_their_file_had_them(server):
    assert upload(server, "same.csv", table([1, 1, 2])) == (3, 0, 0)
    assert upload(server, "same.csv", table([2, 1, 1, 1])) == (1, 3, 0)
    assert upload(server, "another.csv", table([1, 1, 2])) == (3, 0, 0)


def test_uploads_at_once_do_not_double(server):
    before = counts(server)[0]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: server.post("/api/files?name=twice.csv", table(range(1200))), range(3)))
    assert counts(server)[0] - before == 1200


def test_an_upload_keeps_both_records_with_one_id(server):
    server.post("/api/snippets", {"id": "k0", "text": "Posted first"})
    reply = server.post("/api/files?name=k.csv", table(range(3), lambda n: f"k{n // 2}"))
    assert "'k0' as 'k0#2'" in " ".join(reply["notes"])
    found = server.post("/api/lookup", {"snippets": ["k0", "k0#2", "k0#3", "k1"]})["snippets"]
    assert [snippet["text"][-5:] for snippet in found] == ["first", "lat 0", "lat 1", "lat 2"]
    rows = csv.DictReader(io.StringIO(server.get("/api/export?format=csv&snippet_ids=true")))
    assert [row["snippet_id"] for row in rows if row["id"] == "k0"] == ["k0", "k0#2", "k0#3"]
    assert upload(server, "other.csv", table([1], lambda _: "k0")) == (0, 1, 0)


def test_ids_replace_applies_to_uploads():
    with serve("--ids", "replace") as server:
        for name, number, expected in [("a", 1, (1, 0, 0)), ("b", 2, (0, 0, 1)), ("a", 1, (0, 0, 1))]:
            assert upload(server, name, table([number], lambda _: 7)) == expected


def test_a_state_knows_rows_after_a_kill_and_beyond_its_window(tmp_path, run):  # noqa: F811
    given = "--state", tmp_path / "state", "--window", 50
    (path := tmp_path / "a.csv").write_bytes(table(range(200)))
    run("replay", path, *given)
    with serve(*given) as server:
        assert upload(server, "a.csv", table(range(210))) == (10, 200, 0)
        last = list(csv.DictReader(io.StringIO(server.get("/api/export?format=csv&snippet_ids=true"))))[-1]
        server.ask("DELETE", f"/api/snippets/{last['snippet_id']}")
    with serve(*given) as server:
        assert upload(server, "a.csv", table(range(220))) == (10, 210, 0)
        assert upload(server, "a.csv", table([300, 215, 205])) == (1, 2, 0)


def test_the_rows_printed_at_the_end_leave_out_a_deleted_snippet():
    with serve("-f", "csv") as server:
        server.post("/api/snippets", [{"id": id, "text": f"Roof leak in flat {id}"} for id in "xyz"])
        server.ask("DELETE", "/api/snippets/y")
        server.process.terminate()
        rows = list(csv.DictReader(server.process.stdout))
    assert [(row["id"], row["cluster_id"]) for row in rows] == [("x", "1"), ("z", "1")]


def test_an_undated_upload_gets_one_time_and_a_second_marks_nothing():
    with serve() as server:
        for name, texts in (
            ("a", ["Roof leak", "Piano tuning"]),
            ("b", ["Ferry cancelled", "Tomato seedlings"]),
        ):
            body = "text\n" + "".join(f"{text}\n" * 600 for text in texts)
            upload(server, f"{name}.csv", body.encode())
        clusters = server.get("/api/clusters?members=false")["clusters"]
    assert [cluster["trend"] for cluster in clusters] == [None] * 4
    assert len({cluster[end] for cluster in clusters for end in ("first_seen", "last_seen")}) == 2


def test_an_upload_that_is_cut_off_says_how_far_it_came(tmp_path):
    body = table(range(30_000))
    with serve("--state", tmp_path / "state") as server, ThreadPoolExecutor(1) as pool:
        answer = pool.submit(server.post, "/api/files?name=big.csv", body, status=503)
        while counts(server)[0] < 1000:
            assert not answer.done()
        server.process.send_signal(signal.SIGINT)
        error = answer.result()["error"]
        server.process.wait(30)
    with serve("--state", tmp_path / "state") as server:
        added = counts(server)[0]
        assert f"Only the first {added:,} of 30,000" in error
        assert upload(server, "big.csv", body) == (30_000 - added, added, 0)
