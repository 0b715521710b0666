"""Formats that are recognised only to be refused, since their lines would make nonsense of the clusters."""

import re

from streamclust.errors import InputError
from streamclust.sources.formats.part import Head

_KINDS = (
    (r"%PDF-", "a PDF document", "Save its text as .txt"),
    (r"\{\\rtf\d", "an RTF document", "Save it as .txt"),
    (r"BEGIN:VCALENDAR\s", "an iCalendar file", "Export the events as CSV"),
    (r"BEGIN:VCARD\s", "a vCard file", "Export the contacts as CSV"),
    (r"\[Script Info\]\s", "a file of SubStation subtitles", "Convert it to SRT or WebVTT"),
    (r"SQLite format 3", "an SQLite database", "Export a table as CSV"),
    (r"!BDN", "an Outlook mail store", "Export the mail as mbox"),
    (r"={20,}\s+Guild: ", "a Discord chat saved as text", "Export it as JSON or CSV"),
)


def refuse(head: Head, name: str) -> None:
    for start, kind, remedy in _KINDS:
        if re.match(start, head.text):
            raise InputError(f"{name}: this is {kind}, a format that cannot be read. {remedy}.")
