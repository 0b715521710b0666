"""A Redis or Valkey stream, read from its first entry."""

from contextlib import suppress
from importlib.util import find_spec
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

import orjson

from streamclust.sources.fields import Row
from streamclust.sources.formats.json_values import TOO_DEEP, too_deep
from streamclust.sources.live.backlog import BATCH_SIZE
from streamclust.sources.live.base import LiveSource, Refused
from streamclust.sources.live.intake import Traits
from streamclust.sources.live.seen import digest
from streamclust.sources.mapping import Record
from streamclust.sources.protocol import Rejected
from streamclust.sources.setback import Setback

_Entry = tuple[bytes, dict[bytes, bytes]]

_CLOCK_IDS = range(10**12, 10**13)
"""The milliseconds from 2001 to 2286. An id outside them was chosen by the producer, and is no time."""
_LONGEST_BLOCK = 2.0
"""Seconds. A blocked read does not learn that its stream was made anew with lower ids."""


class _Place(NamedTuple):
    """How far a stream has been read, and how to tell it from another under the same key."""

    last: str = "0-0"
    """The id of the last entry read."""
    number: int | None = None
    """How many entries the stream had been given up to that one, if it is known."""
    first: str = "0-0"
    """The id of the stream's first entry at that time."""
    first_digest: bytes = b""
    last_digest: bytes = b""
    generation: int = 1


class RedisStream(LiveSource):
    """The address ends in /KEY or /DATABASE/KEY. Its position is a _Place."""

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
        self.fields = self.fields._replace(id=self.fields.id or "entry_id")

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
        except (exceptions.AuthenticationError, exceptions.NoPermissionError) as error:
            advice = "Export the password of a user who may read it, and add #token=ITS_NAME."
            raise Refused(f"{str(error).rstrip('.')}. {advice}", mistaken=True) from None
        except exceptions.RedisError as error:  # such as BUSY, LOADING or UNBLOCKED
            if str(error).startswith("WRONGTYPE"):
                raise Refused(f"{error}. Check that the key names a stream.", mistaken=True) from None
            raise Setback(str(error).rstrip(".")) from None
        finally:
            await client.aclose()

    async def _read(self, client: Any) -> None:
        if not await self._describe(client):
            await self.say(f"there is no key {self._key!r} yet.")
        self.succeeded()
        # A position may be just an id, as it was in the first release.
        place = _Place(self.position) if isinstance(self.position, str) else _Place(*self.position or ())
        block = (
            None if self.options.once else max(1, int(min(self.options.timeout / 2, _LONGEST_BLOCK) * 1000))
        )
        while True:
            reply = await client.xread({self._key: place.last}, BATCH_SIZE, block)
            entries: list[_Entry] = reply[0][1] if reply else []
            self.stamp(sum(len(value) for _, fields in entries for value in fields.values()))
            stream = await self._describe(client)
            if stream and await self._is_another(client, stream, place):
                await self.report_gap(
                    f"the stream was made anew after {place.last}, and is read from its start."
                )
                place = _Place(generation=place.generation + 1)
                continue
            if entries and not self.fields.time and _time(entries[0][0]):
                self.fields = self.fields._replace(time="entry_time")
            place = await self._advance(place, entries, stream)
            await self.deliver([self._record(*entry, place.generation) for entry in entries], list(place))
            if not entries and self.options.once:
                return

    async def _describe(self, client: Any) -> dict[str, Any]:
        """What XINFO says of the stream, or nothing if there is none."""
        from redis.exceptions import ResponseError

        try:
            return dict(await client.xinfo_stream(self._key))
        except ResponseError as error:
            if "no such key" in str(error):
                return {}
            raise

    async def _is_another(self, client: Any, stream: dict[str, Any], place: _Place) -> bool:
        """Within one stream, ids and counts never go back, and an entry never changes."""
        if _order(stream["last-generated-id"].decode()) < _order(place.last):
            return True
        if place.number and stream.get("entries-added", place.number) < place.number:
            return True
        first = [stream["first-entry"]] if stream["length"] else []
        if first and _order(first[0][0].decode()) < _order(place.first):
            return True
        marks = {place.first: place.first_digest, place.last: place.last_digest}
        witnesses = [*first, *await client.xrange(self._key, place.last, place.last)]
        return any(marks.get(entry[0].decode(), b"") not in (b"", digest(entry)) for entry in witnesses)

    async def _advance(self, place: _Place, entries: list[_Entry], stream: dict[str, Any]) -> _Place:
        """The place after these entries. Trimming is silent, but shows in the stream's count of additions."""
        expected = None if place.number is None else place.number + len(entries)
        first = stream["first-entry"] if stream.get("length") else None
        is_at_start = bool(first and entries and first[0] == entries[0][0])
        last = entries[-1][0].decode() if entries else place.last
        number = expected
        if "entries-added" in stream and (is_at_start or not (first or entries)):
            number = stream["entries-added"] - stream["length"] + len(entries)
        elif "entries-added" in stream and last == stream["last-generated-id"].decode():
            number = stream["entries-added"]
        if expected is not None and number is not None and number > expected:
            await self.report_gap(
                f"{number - expected:,} entries were trimmed or deleted before they were read."
            )
        elif expected is None and is_at_start and place.last != _Place().last:
            await self.report_gap(f"the stream was trimmed past {place.last}, the last entry read.")
        return _Place(
            last,
            number,
            first[0].decode() if first else place.first,
            digest(first) if first else place.first_digest,
            digest(entries[-1]) if entries else place.last_digest,
            place.generation,
        )

    def _record(self, id: bytes, fields: dict[bytes, bytes], generation: int) -> Record:
        row: Row = {name.decode(errors="replace"): _value(value) for name, value in fields.items()}
        if too_deep(row):
            return Rejected(f"{self.name}, entry {id.decode()}", TOO_DEEP)
        if time := _time(id):
            return {**row, "entry_id": id.decode(), "entry_time": time}
        # A producer that numbers its entries gives a new stream the same ids.
        return {**row, "entry_id": id.decode() + (f"#{generation}" if generation > 1 else "")}


def _order(id: str) -> list[int]:
    return list(map(int, id.split("-")))


def _time(id: bytes) -> float | None:
    milliseconds = _order(id.decode())[0]
    return milliseconds / 1000 if milliseconds in _CLOCK_IDS else None


def _value(value: bytes) -> Any:
    """Producers often put a whole JSON record in one field."""
    if value.startswith(b"{"):
        with suppress(orjson.JSONDecodeError):
            return orjson.loads(value)
    return value.decode(errors="replace")
