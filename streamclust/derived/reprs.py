"""How a clusterer prints itself in a shell and in a notebook."""

from collections.abc import Sequence
from html import escape

import numpy as np

from streamclust.core.engine import BaseEngine
from streamclust.core.engine.dated import dated
from streamclust.core.engine.wild_times import extent
from streamclust.core.kernels.tables import Array
from streamclust.core.records import Cluster
from streamclust.core.times import in_utc

SHOWN = 20
_SAMPLE_LENGTH = 90
_COLOUR = "#3b82c4"  # It shows on light and on dark pages.
_BAR, _WIDTH, _HEIGHT, _STEPS = 90, 180, 22, 60
_NO_MATHS = 'class="tex2jax_ignore mathjax_ignore"'


def only_printable(line: str) -> str:
    return "".join(filter(str.isprintable, line))


def paragraph(text: str) -> str:
    return f"<p {_NO_MATHS}>{escape(text)}</p>"


def _summary(engine: BaseEngine) -> tuple[str, list[Cluster]]:
    clustering = engine.clustering()
    heading = f"{len(clustering):,} clusters in {len(engine):,} snippets ({clustering.name})"
    return heading + (f"; the best {SHOWN}:" if len(clustering) > SHOWN else ""), clustering.clusters(SHOWN)


def _sample(engine: BaseEngine, cluster: Cluster) -> str:
    return engine.display(cluster.typical[0])[:_SAMPLE_LENGTH]


def text_repr(engine: BaseEngine) -> str:
    with engine.lock:
        heading, clusters = _summary(engine)
        lines = [f"{c.id:>6} {c.size:>7,}  {c.label:<28}  {_sample(engine, c)}" for c in clusters]
    return "\n".join([heading, *map(only_printable, lines)])


def _axis(times: Array) -> tuple[str, Array, Array]:
    """Its caption, each snippet's place on it, and the ends of its steps. Without times, it is the order of arrival."""
    known = times[np.isfinite(times)]
    if 2 * len(known) <= len(times) or known.min() == known.max():
        return "in order of arrival", np.arange(len(times)), np.linspace(0, len(times) - 1, _STEPS)
    first, last = extent(np.sort(known))
    form = "%Y-%m-%d" if last - first > 3 * 86_400 else "%Y-%m-%d %H:%M"
    try:
        caption = f"{in_utc(first):{form}} to {in_utc(last):{form}} UTC"
    except OverflowError:
        caption = "over time"
    return caption, times.clip(first, last), np.linspace(first, last, _STEPS)


def _svg(width: int, title: str, shape: str) -> str:
    return (
        f'<svg width="{width}" height="{_HEIGHT}" role="img" style="vertical-align:middle;max-width:none">'
        f"<title>{title}</title>{shape}</svg>"
    )


def _bar(size: int, largest: int) -> str:
    shape = f'<rect y="5" width="{max(1, _BAR * size // largest)}" height="{_HEIGHT - 10}" fill="{_COLOUR}"/>'
    return _svg(_BAR, f"{size:,} snippets", shape)


def _curve(counts: Array) -> str:
    """`counts` are running totals, drawn up to the last."""
    heights = _HEIGHT - 1 - (_HEIGHT - 2) * counts / max(counts[-1], 1)
    steps = "".join(f"V{y:.1f}H{_WIDTH * step // _STEPS}" for step, y in enumerate(heights.tolist(), 1))
    line = f"M0 {_HEIGHT - 1}{steps}"
    shape = (
        f'<path d="{line}V{_HEIGHT - 1}Z" fill="{_COLOUR}" fill-opacity="0.25"/>'
        f'<path d="{line}" fill="none" stroke="{_COLOUR}" stroke-width="1.5"/>'
    )
    half = (int(counts.searchsorted(counts[-1] / 2)) + 1) / _STEPS
    return _svg(_WIDTH, f"Half of its snippets had come {half:.0%} of the way along", shape)


def _row(tag: str, cells: Sequence[str]) -> str:
    return "<tr>" + "".join(f'<{tag} style="text-align:left">{cell}</{tag}>' for cell in cells) + "</tr>"


def html_repr(engine: BaseEngine) -> str:
    """A table with two drawings for each topic: its size, and its running total."""
    with engine.lock:
        heading, clusters = _summary(engine)
        samples = [_sample(engine, cluster) for cluster in clusters]
        times, at = dated(engine, engine.clustering()).times, {id: at for at, id in enumerate(engine.ids)}
    caption, places, ends = _axis(times)
    growth = f'Growth<div style="width:{_WIDTH}px;font-size:smaller;font-weight:normal">{caption}</div>'
    rows = [_row("th", ("Id", "Label", "Size", growth, "Typical snippet"))]
    largest = max((cluster.size for cluster in clusters), default=1)
    for cluster, sample in zip(clusters, samples, strict=True):
        counts = np.sort(places[[at[id] for id in cluster.members]]).searchsorted(ends, "right")
        size = f'<span style="white-space:nowrap">{_bar(cluster.size, largest)} {cluster.size:,}</span>'
        rows.append(
            _row("td", (str(cluster.id), escape(cluster.label), size, _curve(counts), escape(sample)))
        )
    return f"<table {_NO_MATHS}><caption>{heading}</caption>{''.join(rows)}</table>"
