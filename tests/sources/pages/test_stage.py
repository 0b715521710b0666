import asyncio
import itertools
import json
import threading

import pytest

import streamclust
from streamclust.cli.run import Run
from streamclust.core.config import Settings
from streamclust.core.engine import Engine
from streamclust.core.records import Snippet
from streamclust.runtime.consumer import Consumer
from streamclust.runtime.pacing import Clock, as_read
from streamclust.server.inbox import Inbox
from streamclust.sources.pages import stage
from streamclust.sources.pages.fetcher import Fetcher
from streamclust.sources.protocol import Batch, Rejected
from tests.doubles import ListSource

TOPICS = ["Ferry crossing cancelled as gales close the harbour", "Tomato seedlings wilt in a hot greenhouse"]


@pytest.fixture
def results(net):
    """Results whose snippets say nothing, and whose pages differ at every fetch."""
    visits = itertools.count()

    async def page(request):
        return f"<nav>Home Sport</nav><p>{TOPICS[int(request.path[1:]) % 2]}. visit{next(visits)}"

    net.pages |= {f"h{n % 3}.test/{n}": page for n in range(6)}
    return [{"id": f"r{n}", "text": f"teaser{n}", "url": net.url(f"h{n % 3}.test/{n}")} for n in range(7)]


def members(result):
    return sorted(cluster["members"] for cluster in json.loads(result.out)["clusters"])


def consume(*batches, clock=None):
    consumer, applied = Consumer(Engine(Settings()), clock), []
    consumer.subscribers.append(lambda each: applied.append(each.batch))
    pages = stage.WholePages(consumer.engine, Fetcher())
    return consumer, applied, consumer.run([ListSource(*batches)], stage=pages.arrivals)


@pytest.mark.parametrize("command", [["cluster"], ["replay"], ["tail", "--once"]])
def test_pages_are_clustered_and_a_failed_one_leaves_its_snippet(run, save, results, command):
    result = run(*command, save(results), "--fetch-pages", "-f", "json")
    assert members(result) == [["r0", "r2", "r4"], ["r1", "r3", "r5"]]
    assert "HTTP 404" in result.err and "6 fetched, 1 clustered by their snippets" in result.err


def test_nothing_is_fetched_unasked_and_private_links_need_leave(run, save, net):
    net.pages["intranet.test/"] = "words"
    path = save([net.url("intranet.test/")])
    run("cluster", path)
    assert "--allow-private" in run("cluster", path.rename(path.with_suffix(".txt")), "--fetch-pages").err
    assert not net.dialled
    row = json.loads(
        run("cluster", path.with_suffix(".txt"), "--fetch-pages", "--allow-private", "-f", "jsonl").out
    )
    assert row["snippet_page"] == "fetched"


def test_a_restart_neither_churns_nor_refetches_and_the_recording_needs_no_network(
    run, save, results, net, tmp_path
):
    kept = ("--fetch-pages", "--state", tmp_path / "state", "--record", tmp_path / "run.jsonl", "-f", "json")
    run("replay", save(results[:3]), *kept)
    resumed = run("replay", save(results + results), *kept)
    counts = json.loads(resumed.out)["counts"]
    assert (counts["read"], counts["duplicates"], counts["replaced"], len(net.asked)) == (14, 7, 0, 7)
    net.dialled.clear()
    for flags in ([], ["--fetch-pages"]):
        again = run("replay", tmp_path / "run.jsonl", "--speed", "max", "-f", "json", *flags)
        assert json.loads(again.out)["clusters"] == json.loads(resumed.out)["clusters"]
    assert not net.dialled


def test_order_and_cursor_hold_when_pages_come_out_of_order_and_lag_counts_the_wait(net):
    class Stepped(Clock):
        time = 1.0

        def now(self):
            return self.time

    clock, last_asked = Stepped(), threading.Event()

    async def slow(_):
        await asyncio.to_thread(last_asked.wait, 30)
        clock.time = 6.0
        return "slow"

    async def last(_):
        last_asked.set()
        return "last"

    net.pages = {"a.test/": slow, "b.test/": last}
    snippets = [
        Snippet("x", "0"),
        Snippet("x", "1", url=net.url("a.test/")),
        Snippet("x", "2", url=net.url("b.test/")),
    ]
    first = Batch(snippets[:2], [Rejected("here", "bad")], ["note"], cursor=1)
    consumer, applied, running = consume(first, Batch(snippets[2:], cursor=2), clock=clock)
    asyncio.run(running)
    assert [([s.text for s in b.snippets], b.cursor, len(b.rejected), len(b.notes)) for b in applied] == [
        (["x"], None, 0, 1),
        (["slow"], 1, 1, 0),
        (["last"], 2, 0, 0),
    ]
    assert consumer.lag.summary_ms()["max"] == 5000


def test_a_host_that_holds_up_others_is_given_up(net, monkeypatch):
    monkeypatch.setattr(stage, "GRACE", 0)
    monkeypatch.setattr(stage, "PATIENCE", 0.25)

    async def never(_):
        await asyncio.Event().wait()

    net.pages["slow.test/robots.txt"] = never
    snippets = [Snippet("x", str(n), url=net.url(f"slow.test/{n}")) for n in range(50)]
    _, applied, running = consume(Batch([*snippets, Snippet("unlinked", "last")]))
    asyncio.run(running)
    got = [snippet for batch in applied for snippet in batch.snippets]
    assert [each.fields["snippet_page"] for each in got[:-1]] == ["its host is too slow"] * 50
    assert got[-1].id == "last"


def test_a_sources_secrets_do_not_reach_pages(net, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "hush")
    links = [net.url("a.test/1").replace("//", "//me:hush@"), net.url("a.test/2?key=hush")]
    body = json.dumps([{"text": "teaser", "url": link} for link in links])
    net.pages = {"a.test/api": {"text": body, "headers": {"Set-Cookie": "session=hush"}}, "a.test/1": "words"}

    async def main():
        source = f"json+{net.url('a.test/api')}#token=MY_TOKEN"
        return [
            each
            async for each in streamclust.stream(source, streamclust.Clusterer(), once=True, fetch_pages=True)
        ]

    assert len(asyncio.run(main())) == 2
    assert [place for place, headers in net.requests if "hush" in f"{place}{headers}"] == ["a.test/api"]
    assert net.asked == ["a.test/api", "a.test/1"]
    assert "Authorization" not in net.requests[-1][1]


def test_a_posted_snippet_is_never_fetched(net):
    run = Run(Settings(), {"fetch_pages": True, "allow_private": True})
    inbox = Inbox(run.consumer)

    async def main():
        running = asyncio.create_task(run._consume([inbox], as_read, None, ""))
        await inbox.add(Batch([Snippet("posted", "p", url=net.url("a.test/"))]), 0)
        run.consumer.stop()
        await running

    asyncio.run(main())
    assert (run.consumer.engine.snippet("p").text, net.dialled) == ("posted", [])


@pytest.mark.parametrize("command", [["replay"], ["tail", "--once"]])
def test_a_run_stopped_inside_a_batch_resumes_without_loss_or_doubles(
    run, save, results, net, tmp_path, monkeypatch, command
):
    arguments = (*command, save(results), "--fetch-pages", "--state", tmp_path / "state", "-f", "json")
    page, apply = net.pages["h2.test/2"], Consumer._apply

    async def never(_):
        await asyncio.Event().wait()

    def apply_and_stop(self, source, arrival):
        apply(self, source, arrival)
        if arrival.batch.snippets:
            self.stop()

    net.pages["h2.test/2"] = never
    with monkeypatch.context() as patch:
        patch.setattr(Consumer, "_apply", apply_and_stop)
        assert json.loads(run(*arguments).out)["counts"]["read"] in (1, 2)
    net.pages["h2.test/2"] = page
    counts = json.loads(run(*arguments).out)["counts"]
    assert (counts["clustered"], counts["unclustered"], counts["replaced"]) == (6, 1, 0)
