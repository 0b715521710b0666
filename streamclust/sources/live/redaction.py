"""Takes a source's secrets out of what its service sends back."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

HIDDEN = "***"

_SHORTEST_ANYWHERE = 12
"""A shorter secret may be part of an ordinary text, so a record loses it only as a parameter's value."""
_SHORTEST_SUSPECT = 6
_WORDS = re.compile(r"[A-Z]?[a-z]+(?:[ _+,./-][A-Z]?[a-z]+)*")
_NEVER = re.compile("(?!)")


class Secrets:
    """`known` values are secrets for certain. `suspects` may as well be a topic's name or a page size.

    Those `in_path` may be a public id that every link needs, so only messages lose them.
    """

    def __init__(
        self, known: Iterable[str] = (), suspects: Iterable[str] = (), in_path: Iterable[str] = ()
    ) -> None:
        suspects = {each for each in suspects if len(each) >= _SHORTEST_SUSPECT}
        self._unsaid = {*known, *suspects} - {""}
        self._guarded = self._unsaid - {
            each for each in suspects - {*known} if _WORDS.fullmatch(unquote(each))
        }
        self._unsaid.update(in_path)
        self._compile()

    def add(self, secret: str) -> None:
        if secret not in self._guarded:
            self._unsaid.add(secret)
            self._guarded.add(secret)
            self._compile()

    def is_one(self, value: str) -> bool:
        """Whether a link's parameter holds a secret, or held one before its record was cleaned."""
        return value == HIDDEN or any(value in (each, unquote(each)) for each in self._guarded)

    def redact(self, message: str) -> str:
        """Services and libraries quote requests in their errors."""
        return self._in_messages.sub(HIDDEN, message)

    def clean(self, value: Any) -> Any:
        """A record without the secrets. A private feed's links often repeat its token."""
        if self._in_records is _NEVER:
            return value
        if isinstance(value, dict):
            return {self.clean(key): self.clean(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return list(map(self.clean, value))
        if isinstance(value, str):
            return self._in_records.sub(HIDDEN, value)
        return HIDDEN if type(value) is int and self._in_records.fullmatch(str(value)) else value

    def _compile(self) -> None:
        self._in_messages = _any_of(_spellings(each) for each in _longest_first(self._unsaid))
        self._in_records = _any_of(
            _spellings(each)
            if len(each) >= _SHORTEST_ANYWHERE
            else rf"(?:(?<==)|(?<=%3[Dd])|(?<=Basic )|(?<=Bearer )){_spellings(each)}(?!\w)"
            for each in _longest_first(self._guarded)
            if len(each) >= _SHORTEST_SUSPECT
        )


def _longest_first(secrets: Iterable[str]) -> list[str]:
    decoded = {spelled for each in secrets for spelled in (each, unquote(each))}
    return sorted(decoded, key=lambda each: (-len(each), each))


def _any_of(patterns: Iterable[str]) -> re.Pattern[str]:
    pattern = "|".join(patterns)
    return re.compile(pattern) if pattern else _NEVER


def _spellings(secret: str) -> str:
    """A pattern for the secret as it is, or as an address, HTML or JSON would escape it."""
    return "".join(each if each.isascii() and each.isalnum() else _escapes(each) for each in secret)


def _escapes(character: str) -> str:
    forms = [re.escape(character), re.escape(f"\\{character}"), r"&#?\w{2,6};"]
    with suppress(UnicodeError):
        forms.insert(0, "(?i:" + "".join(f"%(?:25)?{byte:02x}" for byte in character.encode()) + ")")
    if character in " +":  # each stands for the other in a query
        forms.append("[ +]|%20")
    return f"(?:{'|'.join(forms)})"
