"""The server: its routes, and its life from binding to shutdown."""

import asyncio
import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from aiohttp import web

from streamclust.core.config import MAX_DOCUMENT_BYTES
from streamclust.errors import InputError, StreamclustError
from streamclust.runtime.consumer import Consumer
from streamclust.runtime.preloading import load_for_requests
from streamclust.server.announcer import Announcer
from streamclust.server.api import Api
from streamclust.server.carrot2 import Carrot2
from streamclust.server.guard import add_headers, guard, is_loopback
from streamclust.server.monitoring import Monitoring
from streamclust.server.queries import Queries
from streamclust.sources.live.base import Health

POLL_SECONDS = 0.1
_HERE = Path(__file__).parent
_PARTING_SECONDS = 1.0


def check_exposure(host: str, token: str | None) -> None:
    if not token and not is_loopback(host):
        raise InputError(
            f"--host {host} would let other machines read and change the stream. Set STREAMCLUST_TOKEN to a secret."
        )


def _file(path: str, name: str) -> web.RouteDef:
    async def get(_: web.Request) -> web.FileResponse:
        return web.FileResponse(_HERE / name)

    return web.get(path, get)


class Server:
    """Run the consumer inside `listening`, with `inbox` among its sources."""

    def __init__(
        self,
        consumer: Consumer,
        announcer: Announcer,
        health: Sequence[Health] = (),
        token: str | None = None,
        query_processes: int | None = None,
    ) -> None:
        load_for_requests(consumer.engine)
        self._api, self._queries = Api(consumer, announcer, health), Queries(query_processes)
        self._token = token
        self.inbox = self._api.inbox
        self.app = web.Application(middlewares=[guard(token)], client_max_size=MAX_DOCUMENT_BYTES)
        self.app.on_response_prepare.append(add_headers)
        for part in (self._api, self._queries, Carrot2(self._queries), Monitoring(self._api, self._queries)):
            self.app.add_routes(part.routes())
        self.app.add_routes([_file("/", "static/index.html"), _file("/openapi.json", "openapi.json")])
        self.app.add_routes(_file(f"/{name}", name) for name in _static_files())

    @asynccontextmanager
    async def listening(self, host: str, port: int) -> AsyncIterator[str]:
        """Yield the server's address."""
        check_exposure(host, self._token)
        runner = web.AppRunner(self.app, access_log=None, shutdown_timeout=_PARTING_SECONDS)
        await runner.setup()
        measuring = asyncio.create_task(self._api.measure())
        try:
            try:
                await web.TCPSite(runner, host, port, backlog=1024).start()
            except OSError as error:
                cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
                raise StreamclustError(
                    f"Cannot listen on {host}, port {port} ({cause}). Choose another with --port or --host."
                ) from None
            yield f"http://{f'[{host}]' if ':' in host else host}:{runner.addresses[0][1]}"
            if self._api.clients:
                self._api.announcer.poll()
        finally:
            measuring.cancel()
            self.inbox.close()
            self._api.hub.close()
            await runner.cleanup()
            await self._queries.pool.close()
            await self._api.gathering.pool.close()


def _static_files() -> list[str]:
    """Each gets a route of its own, so that no part of a request ever becomes a path."""
    return [path.relative_to(_HERE).as_posix() for path in _HERE.glob("static/**/*") if path.is_file()]
