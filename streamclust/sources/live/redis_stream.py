"""A Redis or Valkey stream, read from its first entry."""

from contextlib import suppress
from importlib.util import find_spec
from typing import Any
from urllib.parse import unquote, urlsplit

import orjson

from streamclust.errors import StreamclustError
from streamclust.sources.fields import Row
from streamclust.sources.formats.json_values import TOO_DEEP, too_deep
from streamclust.sources.live.backlog import BATCH_SIZE
from streamclust.sources.live.base import LiveSource, Setback
from streamclust.sources.live.intake import Traits
from streamclust.sources.mapping import Record
from streamclust.sources.protocol import Rejected


class RedisStream(LiveSource):
    """The address ends in /KEY or /DATABASE/KEY. Its position is the last entry's id."""

    traits = Traits(remembered=0)
    schemes = ("redis", "rediss", "valkey", "valkeys")

    def prepare(self) -> None:
        if not find_spec("redis"):
            raise self.refuse("this source needs an extra. In the checkout, run: pip install '.[redis]'")
        path = urlsplit(self.address.url).path.removeprefix("/")
        database, _, key = path.partition("/")
        self._database, self._key = (
            (int(database), unquote(key)) if database.isdecimal() else (0, unquote(path))
        )
        if not self._key:
            raise self.refuse("the stream's key is missing. Write it as in redis://localhost:6379/posts.")
        self.fields = self.fields._replace(
            id=self.fields.id or "entry_id", time=self.fields.time or "entry_time"
        )

    async def follow(self) -> None:
        await self.retrying(self._listen)

    async def _listen(self) -> None:
        from redis import exceptions
        from redis.asyncio import Redis
        from redis.asyncio.retry import Retry
        from redis.backoff import NoBackoff

        parts = urlsplit(self.address.url)
        client = Redis(
            host=parts.hostname or "",
            port=parts.port or 6379,
            db=self._database,
            username=unquote(parts.username or "") or None,
            password=self.address.token or unquote(parts.password or "") or None,
            ssl=parts.scheme in ("rediss", "valkeys"),
            socket_timeout=self.options.timeout,
            socket_connect_timeout=self.options.timeout,
            retry=Retry(NoBackoff(), 0),
            protocol=2,
        )
        try:
            await self._read(client)
        except exceptions.AuthenticationError as error:
            raise StreamclustError(f"{error} Export the password, and add #token=ITS_NAME.") from None
        except (exceptions.ConnectionError, exceptions.TimeoutError) as error:
            raise Setback(str(error).rstrip(".")) from None
        except exceptions.RedisError as error:
            raise StreamclustError(f"{error}. Check that the key names a stream.") from None
        finally:
            await client.aclose()

    async def _read(self, client: Any) -> None:
        if not await client.exists(self._key):
            await self.say(f"there is no key {self._key!r} yet.")
        self.succeeded()
        block = None if self.options.once else max(1, int(self.options.timeout * 500))
        while True:
            reply = await client.xread({self._key: self.position or "0"}, BATCH_SIZE, block)
            if not reply and self.options.once:
                return
            if not reply:
                continue
            entries = reply[0][1]
            self.stamp(sum(len(value) for _, fields in entries for value in fields.values()))
            # Trimming is silent, and takes the oldest entries first.
            if self.position and not await client.xrevrange(self._key, self.position, count=1):
                await self.report_gap(f"the stream was trimmed past {self.position}, the last entry read.")
            await self.deliver([self._record(*entry) for entry in entries], entries[-1][0].decode())

    def _record(self, id: bytes, fields: dict[bytes, bytes]) -> Record:
        row: Row = {name.decode(errors="replace"): _value(value) for name, value in fields.items()}
        if too_deep(row):
            return Rejected(f"{self.name}, entry {id.decode()}", TOO_DEEP)
        return {**row, "entry_id": id.decode(), "entry_time": int(id.partition(b"-")[0]) / 1000}


def _value(value: bytes) -> Any:
    """Producers often put a whole JSON record in one field."""
    if value.startswith(b"{"):
        with suppress(orjson.JSONDecodeError):
            return orjson.loads(value)
    return value.decode(errors="replace")
