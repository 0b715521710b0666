"""A digest in words, and as Markdown."""

import re
from collections.abc import Iterator
from datetime import datetime
from urllib.parse import quote

from streamclust.derived.history.digest import SECTIONS, Digest, TopicChange
from streamclust.derived.history.samples import Sample

_MARKUP = re.compile(r"[\\`*_\[\]<>|~&#@$:]")
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_SAMPLES_SHOWN = 2


def moment(when: datetime) -> str:
    clock = " %H:%M:%S" if when.second else " %H:%M"
    return f"{when:%a %Y-%m-%d{clock}}"


def heading(digest: Digest) -> str:
    return f"{moment(digest.since)} to {moment(digest.until)} ({digest.timezone})"


def summary(digest: Digest) -> str:
    totals, topics = digest.totals, sum(topic.count > 0 for topic in digest.topics)
    muted = f", muted: {totals['muted']['count']:,}" if totals["muted"]["count"] else ""
    return (
        f"Snippets: {totals['all']['count']:,}, against {totals['all']['previous']:,} in the span before, "
        f"from {moment(digest.previous_since)}. "
        f"Topics: {topics:,}. Snippets in none: {totals['unclustered']['count']:,}{muted}."
    )


def sections(digest: Digest) -> Iterator[tuple[str, list[TopicChange]]]:
    """Those that have any topics, each with its title."""
    for name in SECTIONS:
        if topics := getattr(digest, name):
            every = sum(t.count > 0 if name == "largest" else t.change == name for t in digest.topics)
            yield name.title() + (f" ({len(topics)} of {every:,})" if every > len(topics) else ""), topics


def difference(topic: TopicChange) -> str:
    return topic.change if topic.change in ("new", "ended") else f"{topic.count - topic.previous:+,}"


def link(sample: Sample) -> str | None:
    """Only an address on the web, with nothing in it that could end a link."""
    if sample.url and re.match("https?://", sample.url, re.IGNORECASE):
        return quote(sample.url, safe="%/:?#=&+,;@!$*~")
    return None


def markdown(digest: Digest) -> str:
    lines = [f"# {heading(digest)}", "", summary(digest), ""]
    lines += [line for note in digest.notes for line in (f"> {note}", "")]
    for title, topics in sections(digest):
        lines += [f"## {title}", "", "| Id | Topic | Count | Before | Change | Samples |"]
        lines.append("|--:|---|--:|--:|--:|---|")
        for topic in topics:
            samples = " · ".join(map(_linked, topic.samples[:_SAMPLES_SHOWN]))
            counts = f"{topic.count:,} | {topic.previous:,} | {difference(topic)}"
            lines.append(f"| {topic.id} | {_text(topic.label)} | {counts} | {samples} |")
        lines.append("")
    return "\n".join(lines)


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", _CONTROLS.sub("", text))


def _linked(sample: Sample) -> str:
    address = link(sample)
    return f"[{_text(sample.text)}]({address})" if address else _text(sample.text)
