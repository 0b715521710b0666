"""What a request asks for, in its address or its JSON body."""

import re
import time
from typing import Any

import orjson
from aiohttp import web

from streamclust.core.engine import BaseEngine, Clustering
from streamclust.derived.explore import Period
from streamclust.errors import InputError

MOST_BODY_BYTES = 8_000_000
MOST_CHARACTERS = 100_000


def number(spelled: str | None, name: str) -> int | None:
    if spelled and not (spelled.isdecimal() and len(spelled) <= 18):
        raise InputError(f"{name} is {spelled[:40]!r}. Use a whole number, 0 or more.")
    return int(spelled) if spelled else None


def flag(request: web.Request, name: str, default: bool) -> bool:
    spelled = request.query.get(name, str(default)).lower()
    if spelled not in ("true", "false", "1", "0", ""):
        raise InputError(f"{name} is {spelled[:40]!r}. Use true or false.")
    return spelled not in ("false", "0")


def clustering_of(request: web.Request, engine: BaseEngine) -> Clustering:
    return engine.clustering(request.query.get("algorithm"))


def query_of(request: web.Request) -> str:
    return request.query.get("q", "").strip()


def format_of(request: web.Request, *known: str) -> str:
    form = request.query.get("format", "json").lower()
    if form not in known:
        raise InputError(f"There is no format {form[:40]!r}. Use {', '.join(known)}.")
    return form


def cluster_id_of(request: web.Request) -> int:
    return number(request.match_info["id"], "The cluster's id") or 0


def period_of(request: web.Request) -> Period:
    since, until, zone = (request.query.get(name) or None for name in ("since", "until", "timezone"))
    return Period(since, until, zone, time.time())


def numbers(request: web.Request, name: str, most: int) -> list[int] | None:
    """Whole numbers that are parted by commas."""
    if name not in request.query:
        return None
    parts = request.query[name].split(",")
    if len(parts) > most or not all(re.fullmatch(r"-?\d{1,15}", part) for part in parts):
        raise InputError(
            f"{name} is {request.query[name][:40]!r}. Use up to {most} whole numbers, as in 3,7."
        )
    return list(map(int, parts))


def count(request: web.Request, name: str, default: int, most: int) -> int:
    given = number(request.query.get(name), name)
    if given is not None and not 1 <= given <= most:
        raise InputError(f"{name} is {given}. Use 1 to {most}.")
    return given or default


async def body_of(request: web.Request, *names: str) -> dict[str, Any]:
    """A JSON object with some of these names, and no others."""
    body = await request.read()
    if len(body) > MOST_BODY_BYTES:
        raise InputError(f"The body is over this route's limit of {MOST_BODY_BYTES // 10**6} MB. Send less.")
    try:
        given = orjson.loads(body)
    except orjson.JSONDecodeError:
        given = None
    remedy = f"Send a JSON object with {' or '.join(names)}."
    if not isinstance(given, dict):
        raise InputError(f"The body is not what this route takes. {remedy}")
    if unknown := given.keys() - names:
        raise InputError(f"The body has an unknown field, {min(unknown)[:40]!r}. {remedy}")
    return {name: value for name, value in given.items() if value is not None}


def text_in(body: dict[str, Any], name: str) -> str:
    text = body.get(name, "")
    if not isinstance(text, str) or len(text) > MOST_CHARACTERS:
        raise InputError(f"{name} is not a string of up to {MOST_CHARACTERS:,} characters. Make it one.")
    return text


def list_in(body: dict[str, Any], name: str, most: int, kinds: tuple[type, ...] = (str, int)) -> list[Any]:
    values = body.get(name, [])
    if isinstance(values, list) and len(values) > most:
        raise InputError(f"{name} has {len(values):,} entries, and the limit is {most:,}. Send fewer.")
    if not isinstance(values, list) or not set(map(type, values)) <= set(kinds):
        raise InputError(
            f"{name} is not a list of {'strings' if str in kinds else 'whole numbers'}. Make it one."
        )
    return values
