"""Mail: an mbox file, or one message as in an `.eml` file."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from streamclust.core.config import MAX_DOCUMENT_BYTES
from streamclust.core.surrogates import encodable
from streamclust.errors import InputError
from streamclust.sources.decoding import Encoding, decode
from streamclust.sources.fields import Row
from streamclust.sources.formats.html import page_fields
from streamclust.sources.formats.part import Head, Part
from streamclust.sources.hints import NO_HINTS, Hints
from streamclust.sources.protocol import Rejected

if TYPE_CHECKING:
    from email.message import MIMEPart

_ENVELOPE = rb"From \S+ [^\r\n]{0,80}\d\d?:\d\d[^\r\n]{0,40}(?:\r\n?|\n)"
_NEXT_MESSAGE = re.compile(rb"[\r\n](?=" + _ENVELOPE + rb"[!-9;-~]+:)")
_MAILBOX = re.compile(_ENVELOPE.decode() + r"(?:[!-9;-~]+:|\Z)")
_HEADERS = re.compile(r"(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*)+")
_MAIL_HEADER = re.compile(r"^(from|to|date|subject|received|message-id|mime-version):", re.I | re.M)
_ESCAPED_FROM = re.compile(rb"(?<=[\r\n])>(?=>*From )")
_REPLY_MARKS = re.compile(r"^(?:(?:re|fwd?|aw|wg|sv|vs|tr|rv|odp|antw)(?:\[\d+\])? ?:\s*)+", re.IGNORECASE)
_LONGEST_ENVELOPE = 1000


def matches(head: Head) -> bool:
    return head.suffix == ".mbox" or bool(_MAILBOX.match(head.text)) or is_message(head)


def is_message(head: Head) -> bool:
    if head.suffix == ".eml":
        return True
    headers = _HEADERS.match(head.text)
    names = [name.lower() for name in _MAIL_HEADER.findall(headers[0])] if headers else []
    return names.count("from") == 1 and len(set(names)) >= 3


def read(chunks: Iterator[bytes], name: str, hints: Hints = NO_HINTS) -> Iterator[Part]:
    held, count = bytearray(), 0
    for chunk in chunks:
        searched = max(0, len(held) - _LONGEST_ENVELOPE)
        held += chunk
        records, start = [], 0
        for end in [found.end() for found in _NEXT_MESSAGE.finditer(held, searched)]:
            if (data := bytes(held[start:end])).strip():
                count += 1
                records.append(message_record(data, f"{name}, message {count}", hints.encoding))
            start = end
        del held[:start]
        if len(held) > MAX_DOCUMENT_BYTES:
            raise InputError(
                f"{name}, message {count + 1}: it is over the limit of {MAX_DOCUMENT_BYTES // 10**6} MB. "
                "Remove the message or its attachments."
            )
        yield Part(records)
    if held.strip():
        yield Part([message_record(bytes(held), f"{name}, message {count + 1}", hints.encoding)])


def message_record(data: bytes, place: str, encoding: Encoding | None = None) -> Row | Rejected:
    """A message's subject and body, the plain one for choice. Attachments are left out."""
    from email import message_from_bytes, policy

    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    if data.startswith(b"From "):
        data = _ESCAPED_FROM.sub(b"", data)
    try:
        message = message_from_bytes(data, policy=policy.default)
        if not message.keys():
            return Rejected(place, "It has no mail headers. Save it as mbox or .eml.")
        bodies = (message.get_body((kind,)) for kind in ("plain", "html"))
        texts = (_text(body, place, encoding) for body in bodies if body is not None)
        row: Row = {
            "id": str(message["message-id"] or "").strip("<> \t") or None,
            "subject": _REPLY_MARKS.sub("", str(message["subject"] or "").strip()),
            "text": next(filter(None, texts), ""),
        }
        return row | {name: str(message[name] or "") or None for name in ("date", "from", "to")}
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError, InputError) as error:
        # The standard library's parser raises all of these for malformed headers.
        return Rejected(place, f"It is not well-formed mail ({error}). Repair or remove the message.")


def _text(body: "MIMEPart", place: str, encoding: Encoding | None) -> str:
    data = body.get_payload(decode=True)
    assert isinstance(data, bytes)
    try:
        text = data.decode(body.get_content_charset("ascii")).replace("\r\n", "\n").replace("\r", "\n")
    except (LookupError, ValueError):  # The part names no charset, or not its own.
        text = "".join(decode([data], place, encoding))
    if body.get_content_subtype() == "html":
        text = "\n".join(page_fields(text).values())
    return encodable(text).strip()
