"""A real browser, and a real server in a process of its own."""

import json
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.request import Request, urlopen

import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[3]
COMMAND = [sys.executable, "-m", "streamclust"]
PATIENCE_MS = 20_000


@pytest.fixture(scope="module")
def browser():
    """Playwright runs an event loop, which must not outlive these tests."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("the browser tests need chromium on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser):
    """Fails the test on a script error or a console error, but for requests that the test made fail."""
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        page, errors = context.new_page(), []
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.expected_failures = []
        yield page
        assert [e for e in errors if not any(expected in e for expected in page.expected_failures)] == []


class Served:
    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/"
        self._process = None

    def start(self, *options, command=COMMAND):
        self._process = subprocess.Popen(
            [*command, "serve", "--port", str(self.port), *map(str, options)], cwd=ROOT
        )
        while self._process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return
            time.sleep(0.05)
        pytest.fail("the server did not start")

    def stop(self):
        if self._process:
            self._process.send_signal(signal.SIGINT)
            self._process.wait(30)

    def call(self, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        with urlopen(Request(f"{self.url}api/{path}", data, {"Content-Type": "application/json"})) as reply:
            return json.load(reply)


@pytest.fixture
def server(browser):
    served = Served()
    yield served
    served.stop()


@pytest.fixture
def command():
    return lambda *arguments: subprocess.run(
        [*COMMAND, *map(str, arguments)], cwd=ROOT, capture_output=True, text=True
    )


@pytest.fixture
def news():
    return ROOT / "replay_data" / "news.jsonl"


@pytest.fixture
def markup_rows():
    """One topic, with tags that the page has to show as they were written."""
    tags = "</script><!--<script>window.ran=1</script><img src=x onerror=window.ran=1>"
    return [
        {
            "id": "a/1?",
            "title": f"Harbour ferry cancelled {tags}",
            "text": "Harbour ferry cancelled by gales, leaving islanders stranded overnight",
            "url": "javascript:window.ran=1",
        },
        {
            "id": "</script>",
            "text": "Gales keep the harbour ferry cancelled \u202egnp.exe",
            "url": " JaVaScRiPt:ran=1",
        },
        {
            "id": "c",
            "text": "שלום עולם harbour ferry cancelled, gales",
            "url": 'https://example.org/?q="></script>',
        },
    ]


@pytest.fixture
def assert_harmless(page):
    def check():
        expect(page.locator("#snippets li")).to_have_count(3)
        expect(page.locator("#snippets")).to_contain_text(
            "</script><!--<script>window.ran=1</script><img src=x"
        )
        assert page.locator("main script, #snippets img").count() == 0
        assert page.evaluate("window.ran") is None
        assert set(page.locator("#snippets a").evaluate_all("all => all.map(a => a.protocol)")) == {"https:"}
        assert "\u202e" not in page.locator("main").text_content()
        expect(page.locator("#snippets p", has_text="שלום")).to_have_css("direction", "rtl")
        expect(page.locator("#snippets p", has_text="gnp.exe")).to_have_css("direction", "ltr")

    return check
