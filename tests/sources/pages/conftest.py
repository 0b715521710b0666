"""A small web on one loopback port. Nothing else can be reached, even if the guard under test is broken."""

import asyncio
import socket
import threading

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from streamclust.sources.pages import fetcher, guard
from tests.cli.conftest import run, save  # noqa: F401

PUBLIC, PRIVATE = "127.0.0.2", "127.0.0.1"
"""Both are this machine. The fetcher is told that the first is public."""


class Web:
    """Serves `pages` by "host/path". A page is HTML, a status, a mapping for a Response, or a handler."""

    def __init__(self):
        self.pages, self.requests, self.dialled, self.strays = {}, [], [], []
        self.names = {}
        """The answers that DNS gives in turn. Other names are public, unless they start with "intranet"."""

    def url(self, place):
        host, _, path = place.partition("/")
        return f"http://{host}:{self.port}/{path}"

    @property
    def asked(self):
        return [place for place, _ in self.requests if not place.endswith("/robots.txt")]

    async def handle(self, request):
        place = request.url.host + request.raw_path
        self.requests.append((place, request.headers))
        page = self.pages.get(place, 404)
        page = await page(request) if callable(page) else page
        if isinstance(page, str):
            return web.Response(text=page, content_type="text/html")
        return web.Response(status=page) if isinstance(page, int) else web.Response(**page)

    def resolve(self, host, port, *_, **__):
        answers = self.names.get(host) or [PRIVATE if host.startswith(("intranet", "localhost")) else PUBLIC]
        address = answers.pop(0) if len(answers) > 1 else answers[0]
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, port))]

    def moved(self, place):
        return {"status": 302, "headers": {"Location": self.url(place)}}


@pytest.fixture
def net(monkeypatch):
    net, loop = Web(), asyncio.new_event_loop()

    async def start():
        inner = RawTestServer(net.handle, host=PRIVATE)
        await inner.start_server()
        outer = RawTestServer(net.handle, host=PUBLIC, port=inner.port)
        await outer.start_server()
        return inner, outer

    servers = loop.run_until_complete(start())
    net.port = servers[0].port
    net.own = {(PUBLIC, net.port), (PRIVATE, net.port)}
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    connect = socket.socket.connect

    def fenced(self, address):
        net.dialled.append(address[0])
        if address not in net.own:
            net.strays.append(address)
            raise ConnectionRefusedError
        connect(self, address)

    monkeypatch.setattr(socket.socket, "connect", fenced)
    monkeypatch.setattr(socket, "getaddrinfo", net.resolve)
    monkeypatch.setattr("aiohttp.connector.DefaultResolver", fetcher.aiohttp.ThreadedResolver)
    is_public = guard.is_public
    monkeypatch.setattr(guard, "is_public", lambda address: address == PUBLIC or is_public(address))
    monkeypatch.setattr(fetcher, "PAUSE", 0)
    monkeypatch.setenv("no_proxy", "*")
    yield net
    for server in servers:
        asyncio.run_coroutine_threadsafe(server.close(), loop).result()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()
    assert not net.strays
