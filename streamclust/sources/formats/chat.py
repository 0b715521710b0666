"""Chats saved as text, as by WhatsApp or an IRC client: a time and a sender start each message."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import dropwhile

from streamclust.core.config import MAX_SNIPPET_BYTES
from streamclust.sources.decoding import read_lines
from streamclust.sources.fields import Row
from streamclust.sources.formats.part import Head, Part
from streamclust.sources.hints import NO_HINTS, Hints

_DATE = r"(?P<date>\d{1,4}[./-] ?\d\d?[./-] ?\d{1,4})\.?"
_CLOCK = r"(?P<before>[^\d\[\]:]{0,12})(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d))?"
_STAMP = re.compile(
    rf"(?P<open>\[)?(?:{_DATE})?{_CLOCK}(?P<after>[^\d\[\]:<-]{{0,16}}?)"
    r"(?:,? (?P<late_date>\d\d?[./]\d\d?[./]\d{2,4}))?(?(open)\] |(?: [-–] | (?=<)))"
)
_SENDER = re.compile(r"<[ @+]?([^<>\s]+)> |([^:：]{0,50}?) ?[:：](?: |$)")
_LEVELS = "TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL|CRITICAL"
_LOG_LEVEL = re.compile(rf"\b(?:{_LEVELS})\b|^(?i:{_LEVELS})$|[\[=]")
_AFTERNOON = re.compile(r"p\.? ?m|下午|晚上|午後|오후|nachm|abends|ÖS|μ\.?μ|م", re.IGNORECASE)
_MORNING = re.compile(r"\ba\.? ?m|上午|凌晨|午前|오전|nachts|ÖÖ|π\.?μ|ص", re.IGNORECASE)
_LEFT_TO_RIGHT = "\u200e"
"""On an iPhone, WhatsApp starts its own words with this mark, in every language."""
_PLACEHOLDER = re.compile(
    r"<[^<>]*>|null|\S+\.\w{3,4} \([^()]*\)|This message was deleted\.?|You deleted this message\.?"
)
_EDITED = re.compile(r" \u200e?<[^<>]* [^<>]*>$")
_SAMPLE_LINES = 50
_TITLE_LINES = 10
_FEWEST_UNDER_A_TITLE = 3


def matches(head: Head) -> bool:
    """A log's lines start with times too, but then come levels, or nobody's name."""
    lines = head.text.splitlines()[:_SAMPLE_LINES]
    if head.suffix in (".csv", ".tsv") or not any(map(_stamp, lines[: _TITLE_LINES + 1])):
        return False
    stamps = [stamp for line in lines if (stamp := _stamp(line))]
    below = list(filter(str.strip, dropwhile(lambda line: not _stamp(line), lines)))
    # A list of texts may quote a message or two.
    if not _stamp(lines[0]) and len(stamps) < max(_FEWEST_UNDER_A_TITLE, len(below) / 2):
        return False
    senders = [sender for stamp in stamps if (sender := _SENDER.match(stamp.string, stamp.end()))]
    names = [sender[2] for sender in senders if not sender[1]]  # those not in angle brackets
    is_local_date = re.match(r"\d\d?[./]", stamps[0]["date"] or "")
    are_programs = names and all(map(str.islower, names)) and not is_local_date
    if are_programs or any(map(_LOG_LEVEL.search, names)):
        return False
    if _has_notices(stamps[0]) or not names:
        return len(senders) * 2 >= len(stamps)
    return len(senders) == len(stamps) and bool(stamps[0]["open"])


def _has_notices(stamp: re.Match[str]) -> bool:
    """Whether this is the form of WhatsApp on Android, whose own words have no sender."""
    return bool(stamp["date"]) and not stamp["open"] and not stamp["second"]


def read(chunks: Iterator[bytes], name: str, hints: Hints = NO_HINTS) -> Iterator[Part]:
    message: Row = {}
    is_open = False
    for _, lines in read_lines(chunks, name, hints.encoding):
        done, notes = [], []
        for line in lines:
            line = line.lstrip("\u200e\u200f\ufeff").replace("\u202f", " ").replace("\xa0", " ")
            if stamp := _stamp(line):
                done += [message] if is_open else []
                message, is_open = _message(stamp, line), True
            elif is_open and len(message["text"]) <= MAX_SNIPPET_BYTES:
                message["text"] += f"\n{line}"
            elif not message and line.strip():
                notes.append(f"{name}: skipped {line.strip()[:60]!r}, a title above the first message.")
            elif not is_open and line.strip():
                message, is_open = message | {"text": line}, True
        if is_open and not lines:  # The input pauses, and the next message may be long in coming.
            done, is_open = [message], False
        yield Part([_finished(each) for each in done], notes)
    if is_open:
        yield Part([_finished(message)])


def _stamp(line: str) -> re.Match[str] | None:
    found = _STAMP.match(line)
    return found if found and (found["date"] or not found["before"]) else None


def _message(stamp: re.Match[str], line: str) -> Row:
    """What the app says itself, such as who joined, is a notice and not text."""
    row: Row = {"time": _time(stamp), "sender": None, "text": "", "notice": None}
    said = line[stamp.end() :]
    if not (sender := _SENDER.match(said)):
        return row | {"notice" if _has_notices(stamp) else "text": said}
    said = said[sender.end() :]
    is_notice = said.startswith(_LEFT_TO_RIGHT) or _PLACEHOLDER.fullmatch(said)
    return row | {"sender": sender[1] or sender[2], "notice" if is_notice else "text": said}


def _finished(message: Row) -> Row:
    return message | {"text": _EDITED.sub("", message["text"].strip())}


def _time(stamp: re.Match[str]) -> str | None:
    """The order of day and month stays as written, for the whole column to settle."""
    if not (date := stamp["date"] or stamp["late_date"]):
        return None
    hour, words = int(stamp["hour"]), f"{stamp['before']} {stamp['after']}"
    if _AFTERNOON.search(words):
        hour = hour % 12 + 12
    elif _MORNING.search(words):
        hour %= 12
    date = date.replace(" ", "")
    if date[:4].isdecimal():
        date = "{}-{:0>2}-{:0>2}".format(*re.split(r"\D", date))
    written = f"{date} {hour:02}:{stamp['minute']}:{stamp['second'] or '00'}"
    return "".join(str(unicodedata.decimal(character, character)) for character in written)
