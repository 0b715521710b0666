"""robots.txt, as in RFC 9309, with the common Crawl-delay record.

urllib.robotparser takes the first match and not the longest. Protego lets a group for "stream" stand for
"streamclust", ends a group at Crawl-delay, and takes an allowed /index.html to allow / too.
"""

import re
from typing import NamedTuple
from urllib.parse import quote, unquote_to_bytes

PRODUCT = "streamclust"
MOST_BYTES = 500 * 1024

_RECORD = re.compile(rb"[ \t]*(user-agent|allow|disallow|crawl-delay)[ \t]*:([^#]*)", re.IGNORECASE)
_AGENT = re.compile(rb"\*(?!\S)|[a-z_-]+")
_SECONDS = re.compile(rb"\d*\.?\d+")
_ESCAPED_SLASH = re.compile(rb"%2[Ff]")


class _Rule(NamedTuple):
    length: int
    allows: bool
    pieces: list[str]
    """What stands between the wildcards. A line break marks the end of the path."""

    def matches(self, path: str) -> bool:
        """Each piece is found as early as it can be, so nothing is tried twice."""
        if not path.startswith(self.pieces[0]):
            return False
        at = 0
        for piece in self.pieces:
            if (at := path.find(piece, at)) < 0:
                return False
            at += len(piece)
        return True


class Robots:
    """The rules of the groups that name this program, or else of those for `*`."""

    def __init__(self, file: bytes = b"") -> None:
        lines = file[:MOST_BYTES].removeprefix(b"\xef\xbb\xbf").splitlines()
        if len(file) > MOST_BYTES:
            lines.pop()  # Half a rule may allow more than the whole.
        own = PRODUCT.encode()
        records: dict[bytes, list[tuple[bytes, bytes]]] = {}
        agents: set[bytes] = set()
        has_rules = False
        for record in filter(None, map(_RECORD.match, lines)):
            name, value = record[1].lower(), record[2].strip()
            if name != b"user-agent":
                has_rules |= name != b"crawl-delay"
                for agent in agents:
                    records[agent].append((name, value))
                continue
            if has_rules:
                agents, has_rules = set(), False
            if (named := _AGENT.match(value.lower())) and named[0] in (own, b"*"):
                agents.add(named[0])
                records.setdefault(named[0], [])
        ours = records.get(own, records.get(b"*", []))
        delays = (value for name, value in ours if name == b"crawl-delay" and _SECONDS.fullmatch(value))
        self.delay = max(map(float, delays), default=0.0)
        rules = (_rule(value, name == b"allow") for name, value in ours if value and name != b"crawl-delay")
        self._rules = sorted(rules, reverse=True)

    def allows(self, path: str) -> bool:
        """The longest rule that matches the path and query decides, and Allow wins a tie."""
        path, mark, query = path.partition("?")
        path, query = _spelled(path.encode()) + mark, _spelled(query.encode())
        # In a query, a slash means the same escaped or not. After a wildcard, a rule may have either.
        spellings = {f"{path}{query.replace(*slashes)}\n" for slashes in (("%2F", "/"), ("/", "%2F"))}
        deciding = (rule.allows for rule in self._rules if any(map(rule.matches, spellings)))
        return path == "/robots.txt" or next(deciding, True)


def _rule(pattern: bytes, allows: bool) -> _Rule:
    path, mark, query = pattern.removesuffix(b"$").partition(b"?")
    pieces = [_spelled(piece) for piece in (path + mark + _ESCAPED_SLASH.sub(b"/", query)).split(b"*")]
    if pattern.endswith(b"$"):
        pieces[-1] += "\n"
    return _Rule(len("*".join(pieces)), allows, pieces)


def _spelled(path: bytes) -> str:
    """One spelling for all that mean the same. An escaped slash is not a slash."""
    parts = _ESCAPED_SLASH.split(path)
    return "%2F".join(quote(unquote_to_bytes(part), safe="/?=&:@!$'()*+,;") for part in parts)
