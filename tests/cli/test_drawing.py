import asyncio

import pytest
from rich.segment import Segment

from streamclust.cli.live import LiveView
from streamclust.core.config import Settings
from streamclust.core.engine import Engine
from streamclust.core.records import Snippet
from streamclust.runtime.consumer import Consumer
from streamclust.sources.live import open_sources
from streamclust.sources.live.base import Options
from streamclust.sources.protocol import Batch
from tests.doubles import FakeClock, ListSource

UNRULY = "[/bold] \x1b[2J\x9b\x07\u202e:smile: 渡輪"


def test_the_table_shows_users_text_as_text(run, save, rows):
    shown = run("cluster", save({**row, "text": f"{UNRULY} {row['text']}"} for row in rows)).out
    assert shown.replace("\n", "").isprintable()
    assert "[/bold]" in shown
    assert "😄" not in shown


def test_the_table_folds_copies_with_their_count_and_domains(run, save, rows):
    copies = [{**rows[0], "id": f"{n}", "url": f"https://{site}.example/{n}"} for n, site in enumerate("xyx")]
    shown = run("cluster", save([*copies, *rows[1::2]])).out
    [line] = [line for line in shown.splitlines() if line.lstrip().startswith(rows[0]["text"])]
    assert line.endswith("×3 x.example, y.example")
    assert "2 clusters from 6 snippets" in shown


@pytest.mark.parametrize(("width", "height"), [(60, 12), (80, 24), (200, 50)])
def test_a_frame_fits_the_terminal_and_shows_the_run(rows, width, height):
    consumer = Consumer(Engine(Settings(algorithms=("hybrid", "stc"))), FakeClock())
    view = LiveView(consumer, UNRULY * 9, with_clusters=True)
    snippets = [Snippet(f"{row['text']} {UNRULY}", row["id"]) for row in rows]
    asyncio.run(consumer.run([ListSource(Batch(snippets, progress=0.5))]))
    consumer.clock.time = 2
    lines = view.frame(width, height)
    shown = "".join(segment.text for line in lines for segment in line)
    assert len(lines) < height
    assert max(Segment.get_line_length(line) for line in lines if "lag" not in str(line)) <= width
    assert shown.isprintable()
    for part in ("50%", "7 arrived", "3.5/s", "p99", consumer.engine.clusterings[0].clusters()[0].label[:15]):
        assert part in shown


def test_a_frame_shows_the_sources_in_trouble_first():
    sources = open_sources([f"http://127.0.0.1/{number}" for number in range(9)], Options())
    sources[8].health.state, sources[8].health.detail = "failed", f"HTTP 404 {UNRULY}"
    consumer = Consumer(Engine(Settings()), FakeClock())
    view = LiveView(consumer, "feeds", with_clusters=True, sources=sources)
    consumer.clock.time = 1
    lines = ["".join(segment.text for segment in line) for line in view.frame(80, 24)]
    assert lines[3].split()[:6] == ["failed", "http://127.0.0.1/8", "0", "snippets,", "HTTP", "404"]
    assert lines[3].isprintable()
    assert lines[7] == "and 5 more sources"
