"""Posts alerts to a URL, in order. The stream never waits for it."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import aiohttp
import orjson
from yarl import URL

from streamclust.errors import InputError
from streamclust.runtime.consumer import Consumer
from streamclust.runtime.delivery import Delivery
from streamclust.server.messages import FORMATS, format_of
from streamclust.sources.http import retry_after

RETRY_WAITS = (1.0, 5.0, 15.0, 60.0)
"""The last is repeated."""
_TIMEOUT = 10.0
_PARTING_SECONDS = 3.0
_PASSING, _BAD_MESSAGE = (408, 429), (400, 413, 422)

_log = logging.getLogger(__name__)


def webhook_url(spelled: str) -> URL:
    with suppress(ValueError):
        url = URL(spelled)
        if url.scheme in ("http", "https") and url.host:
            # A signature in the query, as Teams has, must arrive as it was spelled.
            return URL(spelled, encoded=True) if spelled.isascii() and " " not in spelled else url
    raise InputError("--webhook is not a web address. Give one that starts with http:// or https://.")


class Webhook:
    """Warnings name only the host, since the rest of such a URL is usually a secret."""

    def __init__(self, url: URL, consumer: Consumer, format: str | None = None) -> None:
        self._url, self._consumer, self._message = url, consumer, FORMATS[format or format_of(url)]
        self._delivery, self._alerts = Delivery(consumer, "webhook"), consumer.engine.alerts
        self._news, self._idle = asyncio.Event(), asyncio.Event()
        self._seen = self._alerts.last_id
        consumer.subscribers.append(self._look)

    def _look(self, _: object) -> None:
        if self._seen != self._alerts.last_id:
            self._seen = self._alerts.last_id
            self._idle.clear()
            self._news.set()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(_TIMEOUT), trust_env=True) as session:
            sender = asyncio.create_task(self._send_all(session))
            try:
                yield
                await self._finish()
            finally:
                sender.cancel()
        if count := len(self._delivery.waiting()):
            fate = (
                "The state keeps them for the next run" if self._consumer.state else "--state would keep them"
            )
            _log.warning("The webhook at %s has not taken %d of the alerts. %s.", self._url.host, count, fate)

    async def _finish(self) -> None:
        """Wait for as long as the receiver keeps taking alerts."""
        before = None
        while before != (before := len(self._delivery.waiting())) and before:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._idle.wait(), _PARTING_SECONDS)

    async def _send_all(self, session: aiohttp.ClientSession) -> None:
        try:
            while True:
                self._news.clear()
                await self._send_waiting(session)
                if not self._news.is_set():
                    self._idle.set()
                await self._news.wait()
        except Exception as error:  # as when the state cannot be saved
            self._consumer.fail(error)

    async def _send_waiting(self, session: aiohttp.ClientSession) -> None:
        """Each attempt reads the alert afresh, since a deletion may have changed it."""
        failures, host = 0, self._url.host
        while waiting := self._delivery.waiting():
            status, fault, asked = await self._post(session, orjson.dumps(self._message(waiting[0])))
            if not status or status >= 500 or status in _PASSING:
                if failures == 2:
                    _log.warning("The webhook at %s failed (%s). Alerts wait until it answers.", host, fault)
                await asyncio.sleep(asked or RETRY_WAITS[min(failures, len(RETRY_WAITS) - 1)])
                failures += 1
                continue
            if status in _BAD_MESSAGE:
                _log.warning("The webhook at %s refused an alert (%s). Check --webhook-format.", host, fault)
            elif status >= 300:
                _log.warning("The webhook at %s failed (%s). Check its address.", host, fault)
                return
            failures = 0
            self._delivery.done(waiting[0])

    async def _post(self, session: aiohttp.ClientSession, body: bytes) -> tuple[int, str, float]:
        """Return the status or 0, a name for the outcome, and the wait that the receiver asks for."""
        headers = {"Content-Type": "application/json"}
        try:
            async with session.post(self._url, data=body, headers=headers, allow_redirects=False) as reply:
                return reply.status, f"status {reply.status}", retry_after(reply.headers, time.time())
        except (aiohttp.ClientError, TimeoutError) as error:
            return 0, type(error).__name__, 0.0
