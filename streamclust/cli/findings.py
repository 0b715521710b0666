"""What `search` prints, in each format."""

from collections.abc import Iterable, Sequence
from typing import Any

from rich.cells import cell_len
from rich.segment import Segment

from streamclust.cli.drawing import ACCENT, BOLD, DIM, Line, bar, clip, colour, counted, pad
from streamclust.cli.output import warn, write_csv, write_json
from streamclust.cli.table import new_console, print_lines
from streamclust.core.engine import BaseEngine, Clustering
from streamclust.core.records import Cluster
from streamclust.derived.explore import Hit, Match, Results, Word

Row = dict[str, Any]

_HIT_COLUMNS = ("id", "score", "cluster_id", "cluster_label", "title", "text", "url")
_CLUSTER_COLUMNS = ("id", "label", "size", "score", "members")
_WIDEST_ID = 100
_SAMPLES = 2


class Findings:
    def __init__(self, engine: BaseEngine, clustering: Clustering, output_format: str) -> None:
        self._engine, self._clustering, self._format = engine, clustering, output_format
        self._console = new_console()

    def matches(self, results: Results) -> None:
        """Clusters first, each with its snippets; then the good snippets that those left out."""
        hits = [hit for match in results.clusters for hit in match.hits]
        shown = {hit.id for hit in hits}
        others = [hit for hit in results.snippets if hit.id not in shown]
        lines: list[Line] = []
        for match in results.clusters:
            lines += [self._heading(match), *self._snippets(hit.id for hit in match.hits), []]
        if others:
            lines += [[Segment("Other matches" if hits else "Matches", BOLD)], *self._scored(others), []]
        self._results(results, hits + others, lines)

    def nearest(self, results: Results) -> None:
        """Snippets first, since an example is one."""
        lines = [[Segment("Nearest snippets", BOLD)], *self._scored(results.snippets), []]
        if results.clusters:
            lines += [[Segment("Nearest clusters", BOLD)]]
            lines += [[Segment(f"  {m.score:.2f}  ", DIM), *self._heading(m)] for m in results.clusters] + [
                []
            ]
        self._results(results, results.snippets, lines)

    def words(self, words: list[Word]) -> None:
        width = min(40, max((cell_len(word) for word, _ in words), default=0))
        lines = [
            [
                Segment(f"{pad(word, width)}  {score:.2f}  "),
                Segment(bar(score / (words[0].score or 1), 20), ACCENT),
            ]
            for word, score in words
        ]
        rows = [word._asdict() for word in words]
        self._print({"words": rows}, Word._fields, rows, lines, self._nothing("No word goes with those."))

    def outliers(self, hits: list[Hit]) -> None:
        rows = list(map(self._row, hits))
        lines = [
            [Segment("Furthest from every cluster (1 shares no word with any)", BOLD)],
            *self._scored(hits),
        ]
        self._print({"snippets": rows}, _HIT_COLUMNS, rows, lines, "No snippet has a content word.")

    def overview(self, clusters: list[Cluster]) -> None:
        note = f"{len(clusters):,} of {counted(len(self._clustering), 'cluster')}. "
        note += "Add words to search them, or --subtopics ID to open one."
        self._clusters(clusters, {}, note, "No clusters: no two snippets share a topic.")

    def subtopics(self, parent_id: int, parts: list[Cluster]) -> None:
        parent = self._clustering.cluster(parent_id)
        assert parent
        held = {id for part in parts for id in part.members}
        left = [id for id in parent.members if id not in held]
        note = f"Parts of {parent.label}; {counted(len(left), 'snippet')} of {parent.size:,} in none. "
        note += f"To open one: --gather {parent.id} --gather ID"
        self._clusters(parts, {"unclustered": left}, note, f"{parent.label} does not divide any further.")

    def view(self, clusters: list[Cluster], unclustered: Sequence[str]) -> None:
        note = (
            f"{counted(len(unclustered), 'snippet')} in none. To pick from these, add another --gather ID,ID"
        )
        self._clusters(
            clusters, {"unclustered": unclustered}, note, "These snippets do not divide any further."
        )

    def _results(self, results: Results, hits: list[Hit], lines: list[Line]) -> None:
        report = {
            "clusters": [m._asdict() | {"hits": list(map(self._row, m.hits))} for m in results.clusters],
            "snippets": list(map(self._row, results.snippets)),
        }
        lines.append(
            [Segment("Next: --like ID for more like a snippet, --subtopics ID to open a cluster.", DIM)]
        )
        self._print(
            report, _HIT_COLUMNS, list(map(self._row, hits)), lines, self._nothing("Nothing matches.")
        )

    def _clusters(self, clusters: list[Cluster], more: dict[str, Any], note: str, if_none: str) -> None:
        lines: list[Line] = []
        for cluster in clusters:
            lines += [self._heading(cluster), *self._snippets(cluster.typical[:_SAMPLES])]
        lines += [[], [Segment(clip(note, 2 * self._console.width), DIM)]]
        rows = [cluster._asdict() | {"members": list(cluster.members)} for cluster in clusters]
        self._print({"clusters": rows} | more, _CLUSTER_COLUMNS, rows, lines, if_none)

    def _print(
        self, report: dict[str, Any], columns: Sequence[str], rows: list[Row], lines: list[Line], if_none: str
    ) -> None:
        if not rows:
            warn(if_none)
        if self._format == "json":
            write_json(report)
        elif self._format == "jsonl":
            write_json(*rows)
        elif self._format == "csv":
            write_csv([columns, *(map(row.get, columns) for row in rows)])
        elif rows:
            print_lines(self._console, lines)

    def _nothing(self, outcome: str) -> str:
        query = self._engine.settings.query
        ignored = f"Stop words, and those of the snippets' own query ({query})," if query else "Stop words"
        return f"{outcome} {ignored} are not searched. Try other words."

    def _row(self, hit: Hit) -> Row:
        snippet = self._engine.snippet(hit.id)
        values = *hit, self._label(hit), snippet.title, snippet.text, snippet.url
        return dict(zip(_HIT_COLUMNS, values, strict=True))

    def _label(self, hit: Hit) -> str | None:
        return self._clustering.label(hit.cluster_id) if hit.cluster_id else None

    def _heading(self, cluster: Cluster | Match) -> Line:
        return [
            Segment(clip(cluster.label, self._console.width // 2), BOLD + colour(cluster.id)),
            Segment(f"  cluster {cluster.id}, {counted(cluster.size, 'snippet')}", DIM),
        ]

    def _snippets(self, ids: Iterable[str]) -> list[Line]:
        return [self._snippet(id, "  ", "") for id in ids]

    def _scored(self, hits: list[Hit]) -> list[Line]:
        return [
            self._snippet(
                hit.id, f"  {hit.score:.2f}  ", f"in {label}" if (label := self._label(hit)) else ""
            )
            for hit in hits
        ]

    def _snippet(self, id: str, before: str, after: str) -> Line:
        """An id is there to be typed, so a long one runs over the line before it is cut."""
        name, after = f" [{clip(id, _WIDEST_ID)}]", "  " * bool(after) + clip(after, 30)
        room = self._console.width - cell_len(before + name + after)
        text = clip(self._engine.display(id), max(room, self._console.width // 2))
        return [Segment(before, DIM), Segment(text), Segment(name, ACCENT), Segment(after, DIM)]
