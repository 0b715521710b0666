"""The page and its event stream behind nginx, with the manual's own configuration."""

import re
import shutil
import socket
import subprocess
import time

import pytest
from playwright.sync_api import expect

from tests.conftest import ROOT
from tests.server.serving import serve

TOKEN = "secret"
FOLDERS = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"


@pytest.fixture
def upstream(browser):
    with serve("--token", TOKEN) as served:
        yield served


@pytest.fixture
def proxy(upstream, tmp_path):
    """The dashboard's address. Only the ports and the certificate differ from the manual."""
    if not shutil.which("nginx") or not shutil.which("openssl"):
        pytest.skip("this test needs nginx and openssl on PATH")
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout streamclust.key -out streamclust.crt"
    subprocess.run(make.split(), cwd=tmp_path, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    site = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/http.md").read_text(encoding="utf-8"), re.S)[1]
    for old, new in (
        ("listen 443", f"listen 127.0.0.1:{port}"),
        (":8080", f":{upstream.port}"),
        ("/etc/ssl", tmp_path),
    ):
        assert old in site
        site = site.replace(old, str(new))
    folders = "".join(f"{name}_temp_path {tmp_path / name};" for name in FOLDERS)
    alone = "daemon off; master_process off; pid nginx.pid; events {}"
    (tmp_path / "nginx.conf").write_text(f"{alone} http {{ access_log off; {folders} {site} }}")
    with subprocess.Popen(["nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
        try:
            while not (tmp_path / "nginx.pid").exists():  # It is written once the port is open.
                assert nginx.poll() is None
                time.sleep(0.05)
            yield f"https://127.0.0.1:{port}/topics/"
        finally:
            nginx.terminate()


def test_the_page_uploads_and_follows_events_through_the_proxy(browser, proxy, upstream, news):
    key = {"Authorization": f"Bearer {TOKEN}"}
    with browser.new_context(viewport={"width": 1440, "height": 900}, ignore_https_errors=True) as context:
        page = context.new_page()
        assert page.request.get(f"{proxy}api/clusters").status == 401
        with page.expect_response(f"{proxy}api/events") as events:
            page.goto(f"{proxy}#token={TOKEN}")
        assert events.value.headers["content-type"] == "text/event-stream"

        over_the_default_limit = news.read_bytes().replace(b"}\n", b" " * 6000 + b"}\n")
        file = {"name": "news.jsonl", "mimeType": "text/plain", "buffer": over_the_default_limit}
        page.locator("#files").set_input_files(file)
        expect(page.locator("#read")).to_have_text("200")

        # The page learns where a cluster went only from the event, which a buffering proxy would hold back.
        clusters = sorted(upstream.get("/api/clusters", **key)["clusters"], key=lambda each: each["size"])
        small, large = clusters[0]["id"], clusters[-1]["id"]
        page.locator(f"#list [data-id='{small}']").click()
        expect(page.locator("#label")).to_have_text(clusters[0]["label"])
        upstream.post(f"/api/clusters/{large}/merge", {"other": small}, **key)
        expect(page.locator(f"#list [data-id='{large}']")).to_have_attribute("aria-current", "true")
        expect(page).to_have_url(f"{proxy}#cluster={large}")
