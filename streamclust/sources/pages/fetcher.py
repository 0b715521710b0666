"""Gets pages within their sites' rules: robots.txt, one request at a time, and limits of size and time."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import aiohttp
from yarl import URL

from streamclust.sources.http import as_setbacks, read_body, retry_after, user_agent
from streamclust.sources.pages import robots
from streamclust.sources.pages.addresses import as_link, site_of
from streamclust.sources.pages.content import TYPES, Page, Unavailable, read_page
from streamclust.sources.pages.guard import PRIVATE, AddressGuard
from streamclust.sources.setback import Setback

MOST_BYTES = 5_000_000
PAUSE = 0.5
"""Seconds from a host's reply until the next request to it."""
LONGEST_PAUSE = 60.0
TIMEOUT = 20.0
REST = 300.0
"""For so many seconds, a host that keeps failing is left alone."""
_FAULTS_BEFORE_REST = 3
_MOST_REDIRECTS = 5
_REDIRECTS = (301, 302, 303, 307, 308)
_ROBOTS_KEPT = 86_400.0
_PARALLEL_REQUESTS = 64
_HOSTS_KEPT = 2000


class Private(Unavailable):
    def __init__(self) -> None:
        super().__init__(PRIVATE)


class _Reply(NamedTuple):
    response: aiohttp.ClientResponse
    body: bytes
    moved_to: URL | None


@dataclass
class _Host:
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    asking_rules: asyncio.Lock = field(default_factory=asyncio.Lock)
    rules: dict[URL, tuple[float, robots.Robots | Unavailable]] = field(default_factory=dict)
    """By origin: until when they hold, and the rules or the reason why there are none to be had."""
    answered: float = float("-inf")
    rests_until: float = float("-inf")
    faults: int = 0


@dataclass
class Fetcher:
    """One for a run, so that a host's rate holds over all sources. It sends no credentials or cookies."""

    allow_private: bool = False
    now: Callable[[], float] = time.monotonic
    sleep: Callable[[float], Awaitable[None]] = asyncio.sleep

    def __post_init__(self) -> None:
        self._agent = user_agent()
        self._hosts: OrderedDict[str, _Host] = OrderedDict()
        self._requests = asyncio.Semaphore(_PARALLEL_REQUESTS)
        self._began_private: dict[object, bool] = {}

    @property
    def saturated(self) -> bool:
        """Whether requests are waiting for others' connections, through no fault of their hosts."""
        return self._requests.locked()

    async def get(self, url: URL, *, home: URL | None = None, within: URL | None = None) -> Page:
        """Raises Unavailable. The site of `home`, which the user typed, may be private.

        Redirects may not leave the site of `within`.
        """
        for _ in range(_MOST_REDIRECTS + 1):
            rules = await self._rules(url, home)
            if not rules.allows(url.raw_path_qs):
                raise Unavailable("robots.txt forbids it")
            response, body, moved_to = await self._request(url, home, rules.delay, is_page=True)
            if not moved_to:
                break
            if within and site_of(moved_to) != site_of(within):
                raise Unavailable("it redirects to another site")
            url = moved_to
        else:
            raise Unavailable(f"it redirects more than {_MOST_REDIRECTS} times")
        if response.status != 200:
            raise Unavailable(f"HTTP {response.status}")
        if response.content_type not in TYPES:
            raise Unavailable("it is neither HTML nor plain text")
        if len(body) > MOST_BYTES:
            raise Unavailable(f"it is over the limit of {MOST_BYTES / 10**6:g} MB")
        tags = response.headers.getall("X-Robots-Tag", [])
        return await asyncio.to_thread(read_page, url, body, response.content_type, response.charset, tags)

    def _host(self, url: URL) -> _Host:
        name = (url.raw_host or "").rstrip(".")
        host = self._hosts.setdefault(name, _Host())
        self._hosts.move_to_end(name)
        if len(self._hosts) > _HOSTS_KEPT:
            oldest, its = self._hosts.popitem(last=False)
            if its.turn.locked() or its.asking_rules.locked():
                self._hosts[oldest] = its
        return host

    async def _rules(self, url: URL, home: URL | None) -> robots.Robots:
        host, origin = self._host(url), url.origin()
        # What was read by a crawl's privilege is no answer for other links, nor the other way round.
        key = origin.with_query("home") if home else origin
        async with host.asking_rules:
            if key not in host.rules or host.rules[key][0] <= self.now():
                try:
                    host.rules[key] = self.now() + _ROBOTS_KEPT, await self._read_rules(origin, home)
                except Private:
                    host.rules[key] = self.now() + REST, Private()
                except Unavailable as error:
                    host.rules[key] = self.now() + REST, Unavailable(f"robots.txt is unreachable: {error}")
        rules = host.rules[key][1]
        if isinstance(rules, Unavailable):
            raise Unavailable(str(rules))
        return rules

    async def _read_rules(self, origin: URL, home: URL | None) -> robots.Robots:
        """A file that is missing or refused allows all. A server's fault allows nothing."""
        url = origin.with_path("/robots.txt")
        for _ in range(_MOST_REDIRECTS + 1):
            response, body, moved_to = await self._request(url, home, 0, is_page=False)
            if response.status >= 500 or response.status == 429:
                raise Unavailable(f"HTTP {response.status}")
            if not moved_to:
                return robots.Robots(body)
            url = moved_to
        return robots.Robots()

    async def _request(self, url: URL, home: URL | None, delay: float, *, is_page: bool) -> _Reply:
        host = self._host(url)
        async with host.turn:
            if host.rests_until - self.now() > LONGEST_PAUSE:
                raise Unavailable("its host is failing or busy, and is left alone for a while")
            wait = max(host.answered + max(PAUSE, delay), host.rests_until) - self.now()
            if wait > LONGEST_PAUSE:
                raise Unavailable(f"robots.txt asks for over {LONGEST_PAUSE:g} s between requests")
            if wait > 0:
                await self.sleep(wait)
            try:
                async with self._requests:
                    reply = await self._exchange(url, home, is_page)
            except Setback as setback:
                self._note_fault(host, 0)
                raise Unavailable(str(setback)) from None
            finally:
                host.answered = self.now()
            if reply.response.status in (429, 503):
                self._note_fault(host, retry_after(reply.response.headers, time.time()))
            else:
                host.faults = 0
            return reply

    def _note_fault(self, host: _Host, asked: float) -> None:
        host.faults += 1
        host.rests_until = self.now() + max(asked, REST * (host.faults >= _FAULTS_BEFORE_REST))

    async def _exchange(self, url: URL, home: URL | None, is_page: bool) -> _Reply:
        """Each request has a connection of its own, so none is reused by a link that may not open it."""

        def admits(private: bool) -> bool:
            # A site that was public at first cannot turn private by changing its DNS records.
            site = site_of(url)
            at_home = home and site == site_of(home) and self._began_private.setdefault(site, private)
            return bool(not private or at_home or self.allow_private)

        guard = AddressGuard(admits)
        try:
            with as_setbacks():
                async with (
                    asyncio.timeout(TIMEOUT),
                    aiohttp.ClientSession(
                        connector=guard.connector(),
                        headers={"User-Agent": self._agent, "Accept": f"{', '.join(TYPES)}, */*;q=0.1"},
                        max_field_size=65_536,
                    ) as session,
                    session.get(url, allow_redirects=False) as response,
                ):
                    wanted = response.status // 100 == 2 and (response.content_type in TYPES or not is_page)
                    limit = MOST_BYTES if is_page else robots.MOST_BYTES
                    body = await read_body(response, limit) if wanted else b""
        except (Setback, UnicodeError) as error:  # the latter for a name that DNS cannot spell
            if guard.refused:
                raise Private from None
            raise (error if isinstance(error, Setback) else Setback("the address is malformed")) from None
        location = response.headers.get("Location") if response.status in _REDIRECTS else None
        return _Reply(response, body, as_link(location, url) if location else None)
