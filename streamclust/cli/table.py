"""Results for people to read."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment
from rich.style import Style

from streamclust.cli.drawing import (
    ACCENT,
    BOLD,
    DIM,
    Line,
    bar,
    clip,
    colour,
    counted,
    duration,
    joined,
    lag_line,
    pad,
)
from streamclust.cli.output import printable
from streamclust.cli.subclusters import Parts
from streamclust.core.records import Cluster

if TYPE_CHECKING:
    from streamclust.core.engine import BaseEngine

_CLUSTERS_ON_A_TERMINAL = 20
_PIPED_WIDTH = 110
_SAMPLES = 2
_DOMAINS = 3


def print_clusters(engine: "BaseEngine", reports: Sequence[Mapping[str, Any]], parts: Parts | None) -> None:
    console = new_console()
    lines: list[Line] = []
    for clustering, report in zip(engine.clusterings, reports, strict=True):
        clusters = clustering.outlines(_CLUSTERS_ON_A_TERMINAL if sys.stdout.isatty() else None)
        indent = max(4, len(f"{max((cluster.size for cluster in clusters), default=0):,}")) + 2
        for cluster in clusters:
            below = parts(clustering, cluster.id) if parts else []
            lines += _cluster_lines(engine, cluster, indent, console.width, 0 if below else _SAMPLES)
            for part in below:
                lines += _cluster_lines(engine, part, 2 * indent, console.width, 1, colour(cluster.id))
        if hidden := len(clustering) - len(clusters):
            more = f"and {hidden:,} more. To see all, pipe this to a pager or use --format csv."
            lines.append([Segment(" " * indent + more, DIM)])
        if not clusters:
            lines.append([Segment("No clusters: no two snippets share a topic.")])
        if len(report["themes"]) < len(clustering):
            lines += _theme_lines(report["themes"], console.width)
        if "new_clusters" in report:
            lines += _new_lines(engine, clustering.some(report["new_clusters"]), indent, console.width)
        lines += [[], _counts_line(report)]
        if clustering is not engine.clusterings[-1]:
            lines.append([])
    finish = [Segment("  finish ", DIM), Segment(duration(reports[0]["finish_ms"]), BOLD)]
    print_lines(console, [*lines, lag_line(reports[0]["lag_ms"]) + finish])


def print_explanation(engine: "BaseEngine", snippet_id: str) -> None:
    console = new_console()
    lines: list[Line] = []
    for clustering in engine.clusterings:
        explanation = clustering.explain(snippet_id)
        place = [Segment(" puts it in no cluster")]
        if explanation.label is not None:
            place = [Segment(" puts it in "), Segment(printable(explanation.label), BOLD)]
            place.append(Segment(f" (cluster {explanation.cluster_id})", DIM))
        lines += [[], [Segment(clustering.name, ACCENT), *place]]
        heaviest = max((weight for _, weight in explanation.words), default=0) or 1
        width = min(40, max((cell_len(word) for word, _ in explanation.words), default=0))
        lines += (
            [Segment(f"  {pad(word, width)}  {weight:6.3f}  "), Segment(bar(weight / heaviest, 20), ACCENT)]
            for word, weight in explanation.words
        )
    print_lines(
        console, [[Segment(clip(f"{snippet_id}: {engine.display(snippet_id)}", console.width))], *lines]
    )


def _cluster_lines(
    engine: "BaseEngine", cluster: Cluster, indent: int, width: int, samples: int, style: Style | None = None
) -> Iterator[Line]:
    """The label and its runners-up, then typical snippets with their near-duplicates folded in."""
    label = printable(cluster.label)
    line = [
        Segment(f"{cluster.size:,}".rjust(indent - 2) + "  ", BOLD),
        Segment(label, style or BOLD + colour(cluster.id)),
    ]
    if phrases := clip(" · ".join(cluster.phrases[:3]), width - indent - cell_len(label) - 2):
        line.append(Segment(f"  {phrases}", DIM))
    yield line
    if not samples:
        return
    for copies in engine.fold(dict.fromkeys((*cluster.typical, *cluster.members)))[:samples]:
        note = ""
        if len(copies.ids) > 1:
            domains = ", ".join(copies.domains[:_DOMAINS]) + ", …" * (len(copies.domains) > _DOMAINS)
            more = "+" * (len(cluster.members) < cluster.size)
            note = "  " + clip(f"×{len(copies.ids):,}{more} {domains}", width // 2 - indent)
        text = clip(engine.display(copies.ids[0]), width - indent - cell_len(note))
        yield [Segment(" " * indent + text), Segment(note, DIM)]


def _theme_lines(themes: Sequence[Mapping[str, Any]], width: int) -> Iterator[Line]:
    """They come after the clusters, where a terminal still shows them."""
    yield from ([], [Segment(counted(len(themes), "theme"), BOLD)])
    digits = max([4, *(len(f"{theme['size']:,}") for theme in themes)])
    for theme in themes:
        note = "  " + counted(len(theme["clusters"]), "cluster")
        yield [
            Segment(f"{theme['size']:{digits},}  ", BOLD),
            Segment(clip(theme["label"], width - digits - 2 - len(note)), BOLD + colour(theme["id"])),
            Segment(note, DIM),
        ]


def _new_lines(engine: "BaseEngine", new: list[Cluster], indent: int, width: int) -> Iterator[Line]:
    """The clusters that have formed beside the fixed topics, largest first."""
    yield from (
        [],
        [Segment(counted(len(new), "new cluster"), BOLD), Segment(" beside the fixed topics", DIM)],
    )
    shown = sorted(new, key=lambda cluster: -cluster.size)
    for cluster in shown[: _CLUSTERS_ON_A_TERMINAL if sys.stdout.isatty() else None]:
        yield from _cluster_lines(engine, cluster, indent, width, 1)


def _counts_line(report: Mapping[str, Any]) -> Line:
    counts = dict(report["counts"])
    read = counted(counts.pop("read"), "snippet")
    fates = ", ".join(
        counted(number, "duplicate") if name == "duplicates" else f"{number:,} {name}"
        for name, number in counts.items()
        if number
    )
    return [
        Segment(counted(len(report["clusters"]), "cluster"), BOLD),
        Segment(f" from {read} by {report['algorithm']}"),
        Segment(f": {fates}" if fates else "", DIM),
    ]


def new_console() -> Console:
    return Console(width=None if sys.stdout.isatty() else _PIPED_WIDTH)


def print_lines(console: Console, lines: Sequence[Line]) -> None:
    with console.capture() as captured:  # rich would turn a closed pipe into exit status 1
        console.print(joined(lines), crop=False)
    print(captured.get(), end="", flush=True)
