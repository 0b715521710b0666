"""Posts new and rising topics to a URL. The stream never waits for it."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import aiohttp
import orjson
from yarl import URL

from streamclust.core.engine import BaseEngine
from streamclust.core.records import Event
from streamclust.errors import InputError
from streamclust.server.views import sample

MOST_WAITING = 100
RETRY_WAITS = (1.0, 5.0)
_TIMEOUT = 10.0
_PARTING_SECONDS = 3.0
_CHAT_MARKUP = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "@\u200b"})

_log = logging.getLogger(__name__)


def webhook_url(spelled: str) -> URL:
    with suppress(ValueError):
        url = URL(spelled)
        if url.scheme in ("http", "https") and url.host:
            return url
    raise InputError("--webhook is not a web address. Give one that starts with http:// or https://.")


class Webhook:
    """Warnings name only the host, since the rest of such a URL is usually a secret."""

    def __init__(self, url: URL, engine: BaseEngine) -> None:
        self._url, self._engine = url, engine
        self._waiting: asyncio.Queue[dict[str, Any]] = asyncio.Queue(MOST_WAITING)
        self._told: set[int] = set()
        """Clusters that were announced and have not faded since. A wavering signal is posted once."""
        self._unsent = 0

    def __call__(self, events: list[Event]) -> None:
        for event in events:
            if event.trend == "fading" or not event.size:
                self._told.discard(event.cluster_id)
            elif event.trend and event.cluster_id not in self._told:
                self._told.add(event.cluster_id)
                self._unsent += 1
                if self._waiting.full():
                    self._waiting.get_nowait()
                    self._waiting.task_done()
                self._waiting.put_nowait(self._message(event))

    def _message(self, event: Event) -> dict[str, Any]:
        text = f"{str(event.trend).capitalize()}: {event.label} ({event.size} snippets)"
        return event.as_dict() | {"sample": sample(self._engine, event), "text": text.translate(_CHAT_MARKUP)}

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(_TIMEOUT), trust_env=True) as session:
            sender = asyncio.create_task(self._send_all(session))
            try:
                yield
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._waiting.join(), _PARTING_SECONDS)
            finally:
                sender.cancel()
        if self._unsent:
            _log.warning("The webhook at %s missed %d topics.", self._url.host, self._unsent)

    async def _send_all(self, session: aiohttp.ClientSession) -> None:
        while True:
            if fault := await self._send(session, orjson.dumps(await self._waiting.get())):
                _log.warning("The webhook at %s failed (%s). Check its address.", self._url.host, fault)
            else:
                self._unsent -= 1
            self._waiting.task_done()

    async def _send(self, session: aiohttp.ClientSession, body: bytes) -> str | None:
        """Return why the last attempt failed, if it did."""
        headers = {"Content-Type": "application/json"}
        for wait in (0, *RETRY_WAITS):
            await asyncio.sleep(wait)
            try:
                async with session.post(
                    self._url, data=body, headers=headers, allow_redirects=False
                ) as reply:
                    fault = f"status {reply.status}" if reply.status >= 300 else None
                    if reply.status < 500 and reply.status != 429:
                        break
            except (aiohttp.ClientError, TimeoutError) as error:
                fault = type(error).__name__
        return fault
