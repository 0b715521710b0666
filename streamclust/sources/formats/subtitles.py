"""Subtitles in SRT, WebVTT or SBV, one record a cue."""

import re
from collections.abc import Iterator
from itertools import chain

from streamclust.sources.decoding import read_lines
from streamclust.sources.fields import Row
from streamclust.sources.formats.part import Head, Part
from streamclust.sources.hints import NO_HINTS, Hints

_MOMENT = r"(?:\d+:)?\d\d?:\d\d(?:[.,]\d{1,3})?"
_TIMING = re.compile(rf"\s*({_MOMENT})(?:\s*-->\s*|(?<=\.\d{{3}}),)({_MOMENT})(?:\s|$)")
_START = re.compile(rf"WEBVTT\b|(?:\d+\s+)?{_TIMING.pattern}")
_VOICE = re.compile(r"<v[.\w]* ([^<>]+)>")
_SPEAKER = re.compile(r"([^\W\d][\w.'’-]*(?: [\w.'’()-]+){0,3}): ")
_STYLE = re.compile(r"</?(?:[biucv]|font|lang|ruby|rt)\b[^<>]*>|<[\d:.]+>|\{\\[^{}]*\}")
_SOUND = re.compile(r"\[[^\[\]]*\]|^\([^()]*\)$")


def matches(head: Head) -> bool:
    return head.suffix in (".srt", ".vtt", ".sbv") or bool(_START.match(head.text))


def read(chunks: Iterator[bytes], name: str, hints: Hints = NO_HINTS) -> Iterator[Part]:
    """Only lines under a timing are text, which leaves out numbers, notes and styles."""
    timing: re.Match[str] | None = None
    said: list[str] = []
    shown = ("", "")  # the end and the last line of the cue before
    for _, lines in chain(read_lines(chunks, name, hints.encoding), [(0, [""])]):
        cues = []
        for line in lines:
            following = _TIMING.match(line)
            if timing and (following or not line):
                if following and said and said[-1].strip().isdecimal():
                    said.pop()
                texts = [text for each in said if (text := _SOUND.sub("", _STYLE.sub("", each)).strip())]
                # Captions that roll start with the line that the cue before ended on.
                rolled = texts and shown == (timing[1], texts[0])
                shown = (timing[2], texts[-1] if texts else "")
                if texts[1:] or not rolled:
                    cues.append(_cue(timing, " ".join(texts[1:] if rolled else texts), "".join(said)))
                timing, said = None, []
            if following:
                timing = following
            elif timing:
                said.append(line)
        yield Part(cues)


def _cue(timing: re.Match[str], text: str, written: str) -> Row:
    """Meeting transcripts name the speaker in a voice tag, or before a colon."""
    speaker = _VOICE.search(written)
    if not speaker and (named := _SPEAKER.match(text)) and named[1] == _capitalised(named[1]):
        speaker, text = named, text[named.end() :]
    return {"start": timing[1], "end": timing[2], "speaker": speaker and speaker[1], "text": text}


def _capitalised(name: str) -> str:
    return " ".join(word[0].upper() + word[1:] for word in name.split(" "))
