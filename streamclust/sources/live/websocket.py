"""A WebSocket that sends records unasked."""

from collections.abc import Sequence
from typing import Any

from aiohttp import WSCloseCode, WSMsgType
from yarl import URL

from streamclust.core.config import MAX_DOCUMENT_BYTES
from streamclust.sources.live.base import Refused
from streamclust.sources.live.pushed import Pushed
from streamclust.sources.mapping import Record
from streamclust.sources.setback import Setback


class WebSocket(Pushed):
    schemes = ("ws", "wss")

    def socket_url(self) -> URL:
        return self.endpoint()

    async def read(self, message: str) -> tuple[Sequence[Record], Any]:
        """The message's records, and the position after it."""
        return self.parse(message), None

    async def listen(self) -> None:
        url, timeout = self.socket_url(), self.options.timeout
        async with self.session(url, timeout) as session:
            # Leaving the session drops the connection. A polite close would wait for a stalled service.
            socket = await session.ws_connect(url, heartbeat=timeout, max_msg_size=MAX_DOCUMENT_BYTES)
            if self.resumed and self.position is None:
                await self.report_break()
            self.health.state, self.resumed = "live", True
            while (message := await socket.receive()).type in (WSMsgType.TEXT, WSMsgType.BINARY):
                self.stamp(len(message.data))
                text = (
                    message.data if message.type is WSMsgType.TEXT else message.data.decode(errors="replace")
                )
                await self.deliver(*await self.read(text))
        if message.type is WSMsgType.ERROR:
            raise Setback(f"the connection failed ({message.data})")
        if message.type is not WSMsgType.CLOSE or not message.data:
            raise Setback("the service closed the connection")
        said = f" ({message.extra})" if message.extra else ""
        reason = f"the service closed the connection with code {message.data}{said}"
        if message.data == WSCloseCode.POLICY_VIOLATION:
            raise Refused(f"{reason}. That is a refusal: check the token and the address.")
        raise Setback(reason)
