"""A digest as one HTML page, with charts in SVG."""

from collections.abc import Iterator
from html import escape

from streamclust.derived.history.digest import Digest, TopicChange
from streamclust.derived.history.forms import difference, heading, link, sections, summary
from streamclust.derived.history.samples import Sample

_DATES = {"hour": "%b %d %H:%M", "day": "%b %d", "week": "%Y-%m-%d", "month": "%b %Y", "year": "%Y"}
_AXIS, _TOP = 18, 14
_STYLE = """
:root { color-scheme: light dark; --now: #2a7ab8; --faint: #8888 }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.4rem } h2 { margin: 2rem 0 .3rem } h3 { font-size: 1rem; margin: 0 }
article { display: flex; flex-wrap: wrap; gap: .5rem 1.5rem; padding: .7rem 0; border-top: 1px solid #8884;
  break-inside: avoid; align-items: center }
article div { flex: 1 1 20rem; min-width: 0; overflow-wrap: anywhere }
article p, ul { margin: .15rem 0 } ul { padding-left: 1.1rem; font-size: .9rem }
small { font-weight: normal; opacity: .7 } a { color: inherit; text-decoration-color: var(--faint) }
.note { border-left: 3px solid #d9930d; padding-left: .7rem }
svg { max-width: 100%; height: auto } text { font-size: 11px; fill: currentColor; opacity: .75 }
rect { fill: var(--now) } rect.before { fill: var(--faint) } path { stroke: var(--faint) }
"""


def page(digest: Digest) -> str:
    title = escape(heading(digest))
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">",
        '<meta name="viewport" content="width=device-width"><meta name="referrer" content="no-referrer">',
        f"<title>Digest: {title}</title><style>{_STYLE}</style>",
        f"<h1>{title}</h1><p>{escape(summary(digest))}</p>",
        *(f'<p class="note">{escape(note)}</p>' for note in digest.notes),
        *_chart(digest, digest.series, 990, 170),
        f"<p><small>Snippets by {digest.by}. The span before is grey. Each chart has its own scale.</small></p>",
    ]
    for name, topics in sections(digest):
        parts.append(f"<h2>{name}</h2>")
        parts += [part for topic in topics for part in _topic(digest, topic)]
    return "\n".join([*parts, "</html>\n"])


def _topic(digest: Digest, topic: TopicChange) -> Iterator[str]:
    yield f"<article><div><h3><bdi>{escape(topic.label)}</bdi> <small>#{topic.id}</small></h3>"
    yield f"<p><b>{topic.count:,}</b> against {topic.previous:,} ({difference(topic)})</p>"
    yield f"<ul>{''.join(map(_sample, topic.samples))}</ul></div>"
    yield from _chart(digest, topic.series, 380, 90)
    yield "</article>"


def _sample(sample: Sample) -> str:
    text, address = escape(sample.text), link(sample)
    return '<li dir="auto">' + (f'<a href="{escape(address)}">{text}</a>' if address else text) + "</li>"


def _chart(digest: Digest, counts: list[int], width: int, height: int) -> Iterator[str]:
    step, base, peak = width / len(counts), height - _AXIS, max(counts)
    dates = [f"{start:{_DATES[digest.by]}}" for start in digest.periods]
    since = digest.since.timestamp()
    current = sum(start.timestamp() <= since for start in digest.periods) - 1
    yield f'<svg viewBox="0 0 {width} {height}" width="{width}" role="img" aria-label="Snippets by {digest.by}">'
    yield f'<text y="10">most in one {digest.by}: {peak:,}</text><path d="M0 {base}.5H{width}"/>'
    for at, count in enumerate(counts):
        if count:
            size = max((base - _TOP) * count / peak, 1)
            yield (
                f'<rect class="{"before" if at < current else "now"}" x="{at * step:.1f}" y="{base - size:.1f}" '
                f'width="{step * 0.85:.1f}" height="{size:.1f}"><title>{dates[at]}: {count:,}</title></rect>'
            )
    every = int(90 / step) + 1
    for at in range(current % every, len(counts), every):
        if at * step <= width - 70:
            yield f'<path d="M{at * step:.1f} {base}v5"/><text x="{at * step:.1f}" y="{height - 2}">{dates[at]}</text>'
    yield "</svg>"
