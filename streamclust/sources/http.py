"""What live sources and the page fetcher share of HTTP."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import aiohttp

from streamclust.core.times import parse_time
from streamclust.errors import InputError
from streamclust.sources.setback import Setback

CONTACT = "STREAMCLUST_CONTACT"
"""The environment variable that says how a service's operator can reach the user."""
_LONGEST_RETRY_AFTER = 86_400


def user_agent() -> str:
    contact = os.environ.get(CONTACT, "").strip()
    if not contact.isprintable():
        raise InputError(f"{CONTACT} is not one line of text. Set it to an email address or a web page's.")
    return f"streamclust ({contact or 'clusters search results and feeds'})"


@contextmanager
def as_setbacks() -> Iterator[None]:
    """Turn the network's faults into Setbacks."""
    try:
        yield
    except TimeoutError:
        raise Setback("the service stalled") from None
    except aiohttp.InvalidURL:
        raise Setback("the address is malformed") from None
    except aiohttp.ClientSSLError as error:
        raise Setback(f"TLS failed ({error.os_error})") from None
    except aiohttp.ClientConnectorError as error:
        number = error.errno or 0
        raise Setback(f"cannot connect ({os.strerror(number) if number > 0 else error.strerror})") from None
    except (aiohttp.ClientError, ConnectionError) as error:  # their messages quote the address
        raise Setback(f"the reply broke off or was unreadable ({type(error).__name__})") from None


def retry_after(headers: Mapping[str, str], now: float) -> float:
    """For how many seconds a reply asks to be left alone."""
    value = headers.get("Retry-After", "").strip()
    seconds = float(value) if value.isdecimal() else (parse_time(value) or 0) - now
    return min(max(seconds, 0), _LONGEST_RETRY_AFTER)


async def read_body(response: aiohttp.ClientResponse, limit: int) -> bytes:
    """Stop as soon as there are more bytes than the limit, counted as they are decompressed."""
    body = bytearray()
    async for chunk in response.content.iter_any():
        body += chunk
        if len(body) > limit:
            break
    return bytes(body)
