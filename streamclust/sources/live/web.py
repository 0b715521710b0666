"""HTTP for live sources: time limits, size limits, credentials, and which faults may pass."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from typing import Any, ClassVar, NamedTuple, TypeVar

import aiohttp
from yarl import URL

from streamclust.core.config import MAX_DOCUMENT_BYTES
from streamclust.sources.fields import Row, as_text, column
from streamclust.sources.formats.json_document import MAX_CONTAINERS
from streamclust.sources.formats.json_values import parse_values, unpack
from streamclust.sources.http import as_setbacks, read_body, retry_after, user_agent
from streamclust.sources.live.address import Address
from streamclust.sources.live.base import LiveSource, Options, Refused
from streamclust.sources.mapping import Record
from streamclust.sources.pages.addresses import as_link, site_of
from streamclust.sources.pages.guard import PRIVATE, AddressGuard
from streamclust.sources.setback import Setback

T = TypeVar("T")

_TIMEOUTS_PER_REPLY = 10
_ERROR_PATHS = ("error.root_cause.0.reason", "error.reason", "error.msg", "message", "error")
_LOGIN_ADVICE = "Put a valid token in an environment variable, and add #token=ITS_NAME to the source."


class HttpReply(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes
    url: URL
    """Where it came from, after redirects. Its relative links start there."""

    def json(self) -> Any:
        text = self.body.decode("utf-8-sig", "replace")
        if text.count("{") + text.count("[") > MAX_CONTAINERS:
            raise Setback(f"the reply is over the limit of {MAX_CONTAINERS:,} objects and arrays")
        try:
            [value] = parse_values(text)
        except (ValueError, RecursionError):
            found = "an HTML page" if text.lstrip().startswith("<") else "cut off or malformed"
            raise Setback(f"the reply is {found}, where JSON was expected") from None
        return value


class WebSource(LiveSource):
    advice: Mapping[int, str] = {}
    """The remedy for each HTTP status that has a usual cause in this service."""
    mistakes: ClassVar[tuple[int, ...]] = (400, 401, 403)
    """The HTTP statuses that show the user's request or token to be wrong."""
    redirects_token: ClassVar[bool] = False
    """Whether the service's redirects lead to hosts of its own, which need the token too."""

    def __init__(self, kind: str, address: Address, options: Options) -> None:
        self._agent = user_agent()
        self._origins = {URL(address.url).origin()}
        """Those that are the service's own, and are sent the token."""
        self._is_private = False
        """Whether the address that the user typed has led to a private one."""
        super().__init__(kind, address, options)

    def endpoint(self, path: str = "", **parameters: str | int) -> URL:
        """The source's address, with more path and more parameters."""
        url = URL(self.address.url)
        if path:
            url = url.with_path(url.path.rstrip("/") + path, keep_query=True)
        return url.update_query(parameters) if parameters else url

    def adopt(self, url: URL) -> None:
        """Take the service's word that this origin is its own too, unless the token would lose its TLS."""
        if url.scheme == "https" or self.endpoint().scheme == "http":
            self._origins.add(url.origin())

    @asynccontextmanager
    async def session(self, url: URL, idle: float) -> AsyncIterator[Any]:
        """A client whose faults become Setbacks."""
        typed = self.address.own and site_of(url) == site_of(self.endpoint())

        def admits(private: bool) -> bool:
            self._is_private |= typed and private
            at_home = self._is_private and url.origin() in self._origins
            return not private or at_home or typed or bool(fetcher and fetcher.allow_private)

        fetcher, guard = self.options.fetcher, AddressGuard(admits)
        with as_setbacks():
            try:
                async with aiohttp.ClientSession(
                    connector=guard.connector(),
                    headers={"User-Agent": self._agent},
                    middlewares=[self._authorize],
                    timeout=aiohttp.ClientTimeout(total=None, connect=self.options.timeout, sock_read=idle),
                    trust_env=url.host not in ("localhost", "127.0.0.1", "::1"),  # for proxies
                ) as session:
                    yield session
            except aiohttp.WSServerHandshakeError as error:
                raise self._fault(error.status, error.headers or {}, "not a WebSocket") from None
            except aiohttp.ClientConnectorError:
                if guard.refused:
                    raise Refused(f"a link was not followed: {PRIVATE}.", mistaken=True) from None
                raise

    async def fetch(
        self, url: URL, *, json: object = None, headers: Mapping[str, str] | None = None
    ) -> HttpReply:
        """One attempt at a GET, or at a POST if there is `json`."""
        timeout = self.options.timeout
        async with (
            self.options.requests,
            self.session(url, timeout) as session,
            asyncio.timeout(timeout * _TIMEOUTS_PER_REPLY),
            session.request("GET" if json is None else "POST", url, json=json, headers=headers) as response,
        ):
            await self.require_success(response)
            body = await _body(response)
        self.stamp(len(body))
        landed = response.url  # which has lost the login
        landed = url.join(landed.relative()) if landed.origin() == url.origin() else landed
        return HttpReply(response.status, response.headers, body, landed)

    async def ask(self, url: URL, read: Callable[[Any], T], json: object = None) -> T:
        """Request JSON until `read` accepts it. It raises Setback if the reply is partial."""
        return (await self.ask_and_locate(url, read, json))[0]

    async def ask_and_locate(self, url: URL, read: Callable[[Any], T], json: object = None) -> tuple[T, URL]:
        """Also return where the reply came from."""

        async def attempt() -> tuple[T, URL]:
            reply = await self.fetch(url, json=json, headers={"Accept": "application/json"})
            value = reply.json()
            try:
                return read(value), reply.url
            except (LookupError, TypeError, AttributeError):
                raise Setback(f"the reply is not what a {self.kind} source sends") from None

        return await self.retrying(attempt)

    async def require_success(self, response: aiohttp.ClientResponse) -> None:
        if response.status < 300 or response.status == 304:
            return
        try:
            value = HttpReply(response.status, {}, await _body(response), response.url).json()
            said = as_text(column([value], _ERROR_PATHS)[0]) if isinstance(value, dict) else ""
        except Setback:
            said = ""
        raise self._fault(response.status, response.headers, said or response.reason or "")

    def records(self, items: list[Any], shape: Callable[[Row], Row] | None = None) -> list[Record]:
        """Reject the items that are no records, and reshape the others."""
        records = unpack([items], lambda number: f"{self.name}, result {number}").records
        return [shape(each) if shape and isinstance(each, dict) else each for each in records]

    async def _authorize(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        """Runs for each step of a redirect. A login is sent encoded, and may be echoed that way."""
        is_own = request.url.origin() in self._origins
        if is_own and (token := self.address.token):
            request.headers["Authorization"] = token if " " in token else f"Bearer {token}"
        if sent := request.headers.get("Authorization"):
            self.address.secrets.add(sent.rpartition(" ")[2])
        response = await send(request)
        location = response.headers.get("Location") if response.status // 100 == 3 else None
        if self.redirects_token and is_own and location and (target := as_link(location, request.url)):
            self.adopt(target)
        return response

    def _fault(self, status: int, headers: Mapping[str, str], said: str) -> Exception:
        reason = f"HTTP {status} ({self.address.secrets.redact(said)[:300]})"
        if status in (408, 429) or status >= 500:
            reason += f". {self.advice[status].removesuffix('.')}" if status in self.advice else ""
            return Setback(reason, busy=True, wait=retry_after(headers, self.options.wall()))
        if status < 400:
            return Setback(reason)
        usual = _LOGIN_ADVICE if status in (401, 403) else "Check the address and the query."
        return Refused(f"{reason}. {self.advice.get(status, usual)}", mistaken=status in self.mistakes)


def listed(value: object) -> list[Any]:
    """For a function that reads a reply: the value, which must be a list."""
    if not isinstance(value, list):
        raise TypeError
    return value


async def _body(response: aiohttp.ClientResponse) -> bytes:
    body = await read_body(response, MAX_DOCUMENT_BYTES)
    if len(body) > MAX_DOCUMENT_BYTES:
        raise Setback(f"the reply is over the limit of {MAX_DOCUMENT_BYTES / 10**6:g} MB")
    return body
