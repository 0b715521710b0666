"""What all live sources share: their names, reading ahead, retrying and health."""

import asyncio
import logging
import random
import time
from collections import deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, TypeVar

from streamclust.core.records import Snippet
from streamclust.errors import InputError, StreamclustError
from streamclust.sources.fields import FieldNames
from streamclust.sources.live.address import Address, make_address, split_settings
from streamclust.sources.live.backlog import BATCH_SIZE, Backlog, BacklogPage
from streamclust.sources.live.intake import Intake, Traits
from streamclust.sources.live.seen import digest
from streamclust.sources.mapping import Record
from streamclust.sources.protocol import Batch
from streamclust.sources.setback import Setback

if TYPE_CHECKING:
    from streamclust.sources.pages.fetcher import Fetcher

T = TypeVar("T")

ATTEMPTS = 5
LONGEST_BACKOFF = 60.0
LONGEST_REST = 900.0
"""The longest wait for a source that is refused or has never answered, since it may never work."""
_PARALLEL_REQUESTS = 16


@dataclass(frozen=True)
class Options:
    """What the sources of one run have in common."""

    query: str | None = None
    fields: FieldNames = field(default_factory=FieldNames)
    once: bool = False
    """Read what is there now, and end."""
    interval: float | None = None
    """Seconds between polls. Each kind has its own default."""
    fetcher: "Fetcher | None" = None
    """For all that fetch pages, so that they share each host's rate."""
    timeout: float = 30.0
    now: Callable[[], float] = time.perf_counter
    """The consumer's clock."""
    wall: Callable[[], float] = time.time
    sleep: Callable[[float], Awaitable[None]] = asyncio.sleep
    requests: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(_PARALLEL_REQUESTS))
    encoding: str | None = None
    """Of the files that are followed."""


@dataclass
class Health:
    """A source's state in this run. It holds no secret, and `dataclasses.asdict` makes it plain data."""

    name: str
    state: Literal["starting", "live", "retrying", "done", "failed"] = "starting"
    detail: str = ""
    """Why it is retrying, or has failed."""
    snippets: int = 0
    waiting: int = 0
    """Records that were read and wait for the clusterer."""
    retries: int = 0
    gaps: int = 0


class Refused(StreamclustError):
    """The service turned a request down, and would do so again if asked at once.

    `mistaken` means that it finds fault with the request, as with a wrong token.
    """

    def __init__(self, reason: str, *, mistaken: bool = False) -> None:
        super().__init__(reason)
        self.mistaken = mistaken


class LiveSource:
    """A subclass writes `follow`. It calls `deliver`, and raises InputError to give up."""

    traits: ClassVar[Traits]
    schemes: ClassVar[tuple[str, ...]] = ("http", "https")
    settings: ClassVar[tuple[str, ...]] = (*FieldNames._fields, "token")
    preset: ClassVar[tuple[str, str] | None] = None
    """A public service's address, and the setting that VALUE stands for in `kind:VALUE`."""
    whole_pages: ClassVar[bool] = False
    """Whether its texts are pages already."""
    interval: ClassVar[float] = 5.0
    """The usual seconds between polls, and the least before a refused request is made again."""

    def __init__(self, kind: str, address: Address, options: Options) -> None:
        self.kind, self.address, self.options = kind, address, options
        settings = address.settings
        self.query = settings.get("query") or (options.query if "query" in self.settings else None) or ""
        self.fields = options.fields._replace(
            **{k: v for k, v in settings.items() if k in FieldNames._fields}
        )
        self.identity = self._name(address.identity or address.shown)
        """What tells it from any other source. It may hold a secret, so it is neither shown nor saved."""
        mark = digest(self.identity).hex()[:10]
        self.name = f"{self._name(address.shown)} ({mark})" if address.identity else self.identity
        self.tag = f"{kind}-{mark}:"
        """Goes before its ids, so that they cannot collide with another source's."""
        self.earlier: Mapping[str, Snippet] = {}
        """What other runs left in the same state or recording, by id. No position may replace it."""
        self.health = Health(self.name)
        self.position: Any = None
        """Plain data that says how far the source has read. It is replaced, never changed."""
        self.resumed = False
        """Whether it has been read before, in this run or an earlier one."""
        self.found_at = options.wall() if options.once else None
        """The time for undated records, if those being read were all found at once. Otherwise it is the present."""
        self._backlog = Backlog()
        self._reader: asyncio.Task[None] | None = None
        self._failures = self._refusals = self._unsent_bytes = 0
        self._read_at = options.now()
        self._said: deque[str] = deque(maxlen=32)
        self.prepare()

    @classmethod
    def open(cls, kind: str, text: str, options: Options) -> Sequence[Self]:
        """The sources that an argument stands for, given what follows its kind."""
        text, settings = split_settings(text, kind, cls.settings)
        if cls.preset and "://" not in text:
            settings |= {cls.preset[1]: text} if text else {}
            text = cls.preset[0]
        return [cls(kind, make_address(text, settings, cls.schemes), options)]

    def prepare(self) -> None:
        """Check the settings, and raise InputError if they cannot work."""

    async def follow(self) -> None:
        raise NotImplementedError

    async def batches(self, cursor: Any = None) -> AsyncGenerator[Batch, None]:
        """Yield what follows `cursor`. A failure ends the batches with a note, and shows in `health`."""
        intake = Intake(self.name, self.tag, self.traits, cursor, self.earlier)
        self.position = intake.cursor["position"]
        self.resumed = self.position is not None or intake.cursor["count"] > 0
        self._backlog = backlog = Backlog()
        self._failures = self._refusals = 0
        self._reader = reader = asyncio.create_task(self._persist())
        reader.add_done_callback(lambda _: backlog.close())
        try:
            if not (cursor or self.tag):  # A run that stops inside its first batch must resume untagged too.
                yield Batch([], cursor=intake.cursor)
            while pages := await backlog.take():
                self.health.waiting = backlog.records
                if batch := intake.batch(pages, self.fields):
                    self.health.snippets += len(batch.snippets)
                    yield batch
            if reader.cancelled():
                return
            reader.result()
            intake.require_text()
            self.health.state = "done"
        except Exception as error:  # Whatever a service's reply sets off must not end the other sources.
            reader.cancel()
            backlog = Backlog()
            self.health.state, self.health.detail = "failed", self._explain(error)
            yield Batch([], notes=[f"{self.name} failed: {self.health.detail}"], cursor=intake.cursor)
        finally:
            reader.cancel()
            if backlog.records:
                logging.getLogger(__name__).warning(
                    "%s: stopped with %d records read ahead and not clustered.", self.name, backlog.records
                )
            await asyncio.gather(reader, return_exceptions=True)

    def stop_reading(self) -> None:
        """End the batches after what was read ahead, which a stream may never send again."""
        if self._reader:
            self._reader.cancel()

    def stamp(self, size: int) -> None:
        """Call when bytes have been read. That is when the records in them arrive."""
        self._read_at = self.options.now()
        self._unsent_bytes += size

    def succeeded(self) -> None:
        self._failures, self._refusals, self.resumed = 0, 0, True
        self.health.state, self.health.detail = "live", ""

    async def deliver(self, records: Sequence[Record], position: Any = None) -> None:
        """Hand records on, and move to `position` after the last. It waits while the clusterer is behind."""
        self.succeeded()
        records, found = list(map(self.address.secrets.clean, records)), self.found_at or self.options.wall()
        for start in range(0, len(records) or 1, BATCH_SIZE):
            size = 0
            if start + BATCH_SIZE >= len(records):
                self.position = self.position if position is None else position
                size, self._unsent_bytes = self._unsent_bytes, 0
            part = records[start : start + BATCH_SIZE]
            await self._backlog.put(BacklogPage(part, self.position, self._read_at, size, time=found))

    async def say(self, remark: str) -> bool:
        """Tell the user, unless it was said lately. Return whether it was told."""
        if remark in self._said:
            return False
        self._said.append(remark)
        note = f"{self.name}: {self.address.secrets.redact(remark.removeprefix(f'{self.name}: '))}"
        await self._backlog.put(BacklogPage((), self.position, self._read_at, 0, [note]))
        return True

    async def report_gap(self, cause: str) -> None:
        if not self.traits.polled:  # Only a poll can come upon the same gap twice.
            self._said.clear()
        self.health.gaps += await self.say(f"possible gap: {cause}")

    async def retrying(self, attempt: Callable[[], Awaitable[T]]) -> T:
        """Call until there is no Setback, with capped exponential backoff. It gives up only under `once`."""
        while True:
            try:
                return await attempt()
            except Setback as setback:
                reason, busy, least = str(setback), setback.busy, setback.wait
            self._failures += 1
            if self._failures >= ATTEMPTS and self.options.once:
                raise StreamclustError(f"{reason}, {ATTEMPTS} times. Check the address and the service.")
            wait = max(
                least, _backoff(self._failures, LONGEST_BACKOFF if self.resumed or busy else LONGEST_REST)
            )
            if self._failures == 1:
                await self.say(f"{reason}. Trying again in {wait:,.1f} s.")
            elif self._failures == ATTEMPTS:
                await self.say(
                    f"{reason}, {ATTEMPTS} times. Check the address and the service. Still trying."
                )
            await self._rest(reason, wait)

    def refuse(self, reason: str) -> InputError:
        return InputError(f"{self.name}: {reason}")

    async def _persist(self) -> None:
        """A service that refuses or sends nonsense today may work tomorrow, so `follow` begins again."""
        while True:
            try:
                return await self.follow()
            except Exception as error:
                if self.options.once or self._is_final(error):
                    raise
                reason = self._explain(error)
            self._refusals += 1
            await self.say(f"{reason} It will be tried again.")
            least = min(self.options.interval or self.interval, LONGEST_REST)
            await self._rest(reason, max(least, _backoff(self._refusals, LONGEST_REST)))

    def _is_final(self, error: Exception) -> bool:
        """Whether only another command can mend it. Requests that have worked before are not mistaken."""
        if isinstance(error, Refused):
            return error.mistaken and not self.resumed
        return isinstance(error, StreamclustError)

    async def _rest(self, reason: str, seconds: float) -> None:
        self.health.state, self.health.detail = "retrying", self.address.secrets.redact(reason)
        self.health.retries += 1
        await self.options.sleep(seconds)

    def _explain(self, error: Exception) -> str:
        reason = str(error) if isinstance(error, StreamclustError) else f"unexpected reply ({error!r})."
        return self.address.secrets.redact(reason.removeprefix(f"{self.name}: "))

    def _name(self, name: str) -> str:
        """The argument in one spelling, with all that chooses its records, given its address."""
        chosen = {**self.address.settings, "query": self.query}
        chosen = {key: chosen[key] for key in ("query", "wiki", "match", "tag", "items") if chosen.get(key)}
        if self.preset and name == self.preset[0]:
            name = f"{self.kind}:{chosen.pop(self.preset[1], '')}".removesuffix(":")
        elif self.kind not in ("feed", "websocket", "redis", "file"):
            name = f"{self.kind}+{name}"
        return "#".join(filter(None, [name, "&".join(f"{key}={value}" for key, value in chosen.items())]))


def _backoff(failures: int, longest: float) -> float:
    return min(longest, 2.0 ** min(failures - 1, 16)) * random.uniform(0.5, 1)
