"""A source's address and settings, with its secrets kept apart from its name."""

import os
import re
from collections.abc import Collection
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from streamclust.errors import InputError

HIDDEN = "***"

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_LOGIN = re.compile(r"(?<=://)[^/?]*@")
_SECRET_PARAMETER = re.compile(
    r"([?&;][\w.-]*(?:key|token|secret|pass|passwd|password|auth|sig|signature|jwt)=)(?!\$\{)([^&;]+)",
    re.IGNORECASE,
)
_SETTINGS = re.compile(r"#(?=[\w-]+=)")


class Address(NamedTuple):
    url: str
    shown: str
    """The url with no secret in it."""
    settings: dict[str, str]
    token: str = ""
    secrets: tuple[str, ...] = ()
    own: bool = True
    """Whether the user typed it. Otherwise it is a link in a file."""

    def __repr__(self) -> str:
        return f"Address({self.shown!r})"

    def redact(self, text: str) -> str:
        """Services and libraries quote requests in their errors."""
        for secret in self.secrets:
            text = text.replace(secret, HIDDEN)
        return text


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
    secrets = [found[2] for found in _SECRET_PARAMETER.finditer(url)]
    shown = _SECRET_PARAMETER.sub(rf"\1{HIDDEN}", _LOGIN.sub("", url))
    if own:
        secrets += [_variable(name) for name in _VARIABLE.findall(url)]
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
    secrets += [token.rpartition(" ")[2], parts.password or parts.username or ""]
    spellings = {spelled for each in secrets for spelled in (each, unquote(each), quote(each, safe=""))}
    return Address(url, shown, settings, token, tuple(sorted(spellings - {""}, key=len, reverse=True)), own)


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
