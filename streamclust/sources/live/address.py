"""A source's address and settings, with its secrets kept apart from its name."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from urllib.parse import quote, unquote, urlsplit

from streamclust.errors import InputError
from streamclust.sources.live.redaction import HIDDEN, Secrets

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_LOGIN = re.compile(r"(?<=://)[^/?]*@")
_KEY = re.compile(
    r"([?&;][\w.-]*(?:key|token|secret|pass|passwd|password|auth|sig|signature|jwt)=)(?!\$\{)([^&;]+)",
    re.IGNORECASE,
)
"""A parameter that says who asks, and not what for. Saved cursors and ids depend on this pattern."""
_PARAMETER = re.compile(r"(?P<mark>[?&;])(?P<name>[^?&;=]*=)?(?P<value>[^?&;]*)")
_HARMLESS = re.compile(
    r"""q|query|search|keywords?|tags?|topic|cat|category|lang|language|locale|hl|gl|ceid|country|region
    |page|per_?page|page_?size|limit|count|size|rows|offset|since|until|sort|order|fields
    |format|output|type|feed|rss|atom|json|xml""",
    re.IGNORECASE | re.VERBOSE,
)
_CREDENTIAL = re.compile(r"app|api|client|access|cred|session|licen[cs]e|pw|key|token|secret", re.IGNORECASE)
"""Under such a name, even plain words are a secret."""
_PLACEHOLDER = re.compile(rf"\$?\{{\w+\}}|{re.escape(HIDDEN)}|")
_TOKEN = re.compile(
    r"(?<![\w{-])(?:[\w-]*?(?=[a-z]*\d)[a-z\d]{16}|[\da-f]{8}(?:-[\da-f]{4}){3}-)[\w-]*",
    re.ASCII | re.IGNORECASE,
)
"""A word that looks made by a machine: a UUID, or one with 16 letters and digits in a row."""
_LONGEST_FLAG = 5
"""As in api_version=2 or client=web."""
_ORIGIN = re.compile(r"(?:\w+://)?[^/?]*")
_SETTINGS = re.compile(r"#(?=[\w-]+=)")


@dataclass(frozen=True, repr=False)
class Address:
    url: str
    shown: str
    """The url with nothing in it that may be a secret."""
    settings: dict[str, str]
    token: str = ""
    secrets: Secrets = field(default_factory=Secrets)
    own: bool = True
    """Whether the user typed it. Otherwise it is a link in a file."""
    identity: str = ""
    """The url without its login and keys, if `shown` hides more than those. It is never shown."""

    def __repr__(self) -> str:
        return f"Address({self.shown!r})"


def split_settings(text: str, kind: str, known: Collection[str]) -> tuple[str, dict[str, str]]:
    """Take `#name=value&name=value` off the end of an argument."""
    text, *fragment = _SETTINGS.split(text, maxsplit=1)
    pairs = (pair.partition("=") for part in fragment for pair in part.split("&"))
    settings = {name: unquote(value) for name, _, value in pairs}
    if unknown := settings.keys() - known:
        raise InputError(f"A {kind} source has no setting {min(unknown)[:20]!r}. Use {', '.join(known)}.")
    return text, settings


def make_address(
    url: str, settings: dict[str, str], schemes: Collection[str], *, own: bool = True
) -> Address:
    """Only in the user's `own` address does ${NAME} stand for an environment variable."""
    known = [found[2] for found in _KEY.finditer(url)]
    identity = _KEY.sub(rf"\1{HIDDEN}", _LOGIN.sub("", url))
    shown, hidden = _hide(identity)
    known += [value for name, value in hidden if _CREDENTIAL.search(name) and len(value) > _LONGEST_FLAG]
    if own:
        known += [_variable(name) for name in _VARIABLE.findall(url)]
        url = _VARIABLE.sub(lambda found: quote(_variable(found[1]), safe=""), url)
    try:
        parts = urlsplit(url)
        sound = parts.scheme in schemes and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound:
        raise InputError(
            f"{re.sub('(?<=://).*@', '', shown)!r} is not an address with a host that starts with "
            f"{' or '.join(f'{scheme}://' for scheme in schemes)}. For examples, run: streamclust sources"
        )
    token = _variable(settings["token"]) if "token" in settings else ""
    if token and parts.username is not None:
        raise InputError(f"{shown} has both a login and a token. Keep one of them.")
    known += [token.rpartition(" ")[2], parts.password or parts.username or ""]
    # Some services take the key as the user's name, with any password.
    secrets = Secrets(
        known, [parts.username or "", *(value for _, value in hidden)], _TOKEN.findall(parts.path)
    )
    return Address(url, shown, settings, token, secrets, own, identity if identity != shown else "")


def _hide(url: str) -> tuple[str, list[tuple[str, str]]]:
    """The url with only its harmless values, and the names and values of the other parameters."""
    hidden: list[tuple[str, str]] = []

    def shown(parameter: re.Match[str]) -> str:
        mark, name, value = parameter.groups("")
        if _PLACEHOLDER.fullmatch(value) or _HARMLESS.fullmatch(name.removesuffix("=") or value):
            return parameter[0]
        hidden.append((name, value))
        return f"{mark}{name}{HIDDEN}"

    rest = _ORIGIN.sub("", url, count=1)
    return url.removesuffix(rest) + _TOKEN.sub(HIDDEN, _PARAMETER.sub(shown, rest)), hidden


def _variable(name: str) -> str:
    value = os.environ.get(name, "").strip()
    if value and value.isprintable():
        return value
    # What stands in the place of a name may be the token itself.
    named = f" {name}" if re.fullmatch(r"[A-Z]+(?:_[A-Z\d]+)+|[A-Z]{1,12}", name) else " in the source"
    raise InputError(
        f"The environment variable{named} is not set to one line of text. "
        "Export the secret, and give the variable's name in the source, as in #token=MY_TOKEN."
    )
