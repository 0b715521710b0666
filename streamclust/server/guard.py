"""What every request passes through: who may ask, and how errors are answered."""

import asyncio
import hmac
import logging
from contextlib import suppress
from ipaddress import ip_address

import orjson
from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from streamclust.core.config import MAX_DOCUMENT_BYTES
from streamclust.core.surrogates import encodable
from streamclust.errors import InputError, NotFound, StreamclustError
from streamclust.server.pool import Busy

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; object-src 'none'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}
_WRITE_BYTES = 1 << 18
_CAUSES = {
    404: "There is nothing at this path. /openapi.json lists the routes.",
    405: "This path does not take this method. /openapi.json lists the routes.",
    413: f"The request is over the limit of {MAX_DOCUMENT_BYTES // 10**6} MB. Send it in parts.",
}


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def reply(value: object, status: int = 200) -> web.Response:
    return web.Response(body=orjson.dumps(value), status=status, content_type="application/json")


async def write_in_parts(response: web.StreamResponse, body: bytes) -> None:
    """In one write, all that the socket cannot take yet would be copied while the stream waits."""
    for start in range(0, len(body), _WRITE_BYTES):
        if start:
            await asyncio.sleep(0)
        await response.write(memoryview(body)[start : start + _WRITE_BYTES])


async def _streamed_if_large(request: web.Request, answer: web.StreamResponse) -> web.StreamResponse:
    body = getattr(answer, "body", None)
    if not isinstance(body, bytes) or len(body) <= _WRITE_BYTES or request.method == "HEAD":
        return answer
    response = web.StreamResponse(status=answer.status, headers=answer.headers)
    response.content_length = len(body)
    with suppress(ConnectionError):
        await response.prepare(request)
        await write_in_parts(response, body)
    return response


def _error(request: web.Request, status: int, message: str) -> web.Response:
    message = encodable(message)
    if request.path.startswith("/service/"):
        return reply(
            {"type": "UNHANDLED_ERROR" if status >= 500 else "BAD_REQUEST", "message": message}, status
        )
    response = reply({"error": message}, status)
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _refusal(request: web.Request, token: str | None) -> tuple[int, str] | None:
    """A page elsewhere shows in Origin or Sec-Fetch-Site, or in Host if its name was rebound to us."""
    headers, path = request.headers, request.path
    host = headers.get("Host", "").lower()
    if not token and not is_loopback(host if host.endswith("]") else host.rsplit(":", 1)[0]):
        return 403, "The Host header names another machine. Use localhost, or start the server with a token."
    if path in ("/", "/healthz") or path.startswith("/static/"):
        return None
    origin = headers.get("Origin")
    if (origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}")) or (
        headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
    ):
        return (
            403,
            "The request's Origin is another site. Send it from this server's page, or from a program.",
        )
    scheme, _, given = headers.get("Authorization", "").partition(" ")
    if token and not (
        scheme.lower() == "bearer" and hmac.compare_digest(given.encode(errors="replace"), token.encode())
    ):
        return 401, "The token is missing or wrong. Send the header 'Authorization: Bearer TOKEN'."
    return None


def guard(token: str | None) -> Middleware:
    @web.middleware
    async def guarded(request: web.Request, handler: Handler) -> web.StreamResponse:
        if refusal := _refusal(request, token):
            return _error(request, *refusal)
        if (request.content_length or 0) > MAX_DOCUMENT_BYTES:
            return _error(request, 413, _CAUSES[413])
        try:
            return await _streamed_if_large(request, await handler(request))
        except InputError as error:
            return _error(request, 404 if isinstance(error, NotFound) else 400, str(error))
        except StreamclustError as error:
            response = _error(request, 503, str(error))
            if isinstance(error, Busy):
                response.headers["Retry-After"] = "1"
            return response
        except web.HTTPError as error:
            response = _error(request, error.status, _CAUSES.get(error.status, error.reason))
            if "Allow" in error.headers:
                response.headers["Allow"] = error.headers["Allow"]
            return response
        except (web.RequestPayloadError, ConnectionError):
            return _error(
                request, 400, "The body is cut off, or does not match its Content-Encoding. Send it again."
            )
        except Exception as error:
            logging.getLogger(__name__).exception("%s %s failed: %r", request.method, request.path, error)
            return _error(request, 500, "The server failed. Its standard error has the cause.")

    return guarded


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)
