"""Formats that are recognised only to be refused, since their lines would make nonsense of the clusters."""

import re

from streamclust.errors import InputError
from streamclust.sources.formats.part import Head

_AS_TABLE = "Convert it to CSV, with a row for each message"
_KINDS = (
    (r"%PDF-", "a PDF document", "Save its text as .txt"),
    (r"\{\\rtf\d", "an RTF document", "Save it as .txt"),
    (r"BEGIN:VCALENDAR\s", "an iCalendar file", "Export the events as CSV"),
    (r"BEGIN:VCARD\s", "a vCard file", "Export the contacts as CSV"),
    (r"\[Script Info\]\s", "a file of SubStation subtitles", "Convert it to SRT or WebVTT"),
    (r"SQLite format 3", "an SQLite database", "Export a table as CSV"),
    (r"!BDN", "an Outlook mail store", "Export the mail as mbox"),
    (r"={20,}\s+Guild: ", "a Discord chat saved as text", "Export it as JSON or CSV"),
    (
        r"[^\r\n]{0,60}, \[\d[\d./-]{5,9} [\d:]{4,8} ?(?:[AP]M)?\]\r?\n",
        "a chat copied from Telegram",
        "Export it as JSON",
    ),
    (
        r"\d\d:\d\d:\d\d(?:\s+From [^\r\n]{0,60} [Tt]o [^\r\n]{0,60}:|\t[^\t\r\n]{0,60}:\t)",
        "a Zoom chat",
        _AS_TABLE,
    ),
    (r"\[LINE\] ", "a LINE chat", _AS_TABLE),
)


def refuse(head: Head, name: str) -> None:
    for start, kind, remedy in _KINDS:
        if re.match(start, head.text):
            raise InputError(f"{name}: this is {kind}, a format that cannot be read. {remedy}.")
