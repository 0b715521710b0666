"""What a run prints or saves at its end, in each format."""

from collections.abc import Callable
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal

from streamclust.cli.final_rows import FinalRows
from streamclust.cli.lines import AssignmentLines
from streamclust.cli.options import Options
from streamclust.cli.output import json_lines, leaves_terminal_free, write_csv, write_json
from streamclust.cli.saving import format_of, save, save_table
from streamclust.cli.scaling import in_shares, save_shares
from streamclust.cli.subclusters import Parts, parts_from
from streamclust.derived.tables import Table, topic_table
from streamclust.derived.themes import Themer, labels_by_cluster
from streamclust.runtime.consumer import Consumer
from streamclust.runtime.storage.tables.text import in_blocks

if TYPE_CHECKING:
    from streamclust.core.engine import BaseEngine

Reads = Literal["files", "pipe", "live"]


class _Result:
    """Gathers what its format needs from the moment that it is made."""

    def __init__(self, consumer: Consumer, options: Options, reads: Reads, *, printed: bool = False) -> None:
        """`printed` says that standard output gets its lines during the run."""
        self._consumer, self._engine = consumer, consumer.engine
        self._path, self._topics_path = options.get("output"), options.get("topics")
        self._format = format_of(self._path) if self._path else options["output_format"]
        self._parts = parts_from(self._engine, options)
        self._themers = [Themer(self._engine, each) for each in self._engine.clusterings]
        self._main: Callable[[], None]
        if options.get("explain") is not None:
            self._main = lambda: _explain(self._engine, self._format, options["explain"])
        elif printed and not self._path:
            self._main = lambda: None
        elif self._format in ("table", "json"):
            self._main = self._write_reports
        elif self._path and in_shares(options):
            path, themer = self._path, self._themers[0]
            self._main = lambda: save_shares(self._engine, path, labels_by_cluster(themer.themes()))
        else:
            self._main = self._gather_rows(reads).write

    def finish(self) -> None:
        if self._topics_path:  # first, since the reader of standard output may stop early
            save_table(self._topics_path, self._topics())
        self._main()

    def _gather_rows(self, reads: Reads) -> FinalRows:
        rows = FinalRows(self._consumer, self._parts, self._themers, self._write_rows)
        self._consumer.subscribers.append(rows.gather)
        if reads == "pipe":
            self._consumer.outbox = rows
        elif reads == "live":
            rows.start_with_window()
        return rows

    def _topics(self) -> Table:
        return topic_table(self._engine, self._engine.clusterings, self._themers)()

    def _write_rows(self, table: Table) -> None:
        if self._path:
            save_table(self._path, table, self._topics() if self._format == "xlsx" else None)
        elif self._format == "csv":
            write_csv(chain([table.columns], table.cells()))
        else:
            for rows in in_blocks(table.rows):
                write_json(*rows)

    def _write_reports(self) -> None:
        if self._format == "table":
            from streamclust.cli.table import print_clusters

            print_clusters(self._engine, self._consumer.reports(outline=True), self._parts)
        elif self._path:
            save(self._path, [json_lines([_one_or_list(_reports(self._consumer, self._parts))])])
        else:
            write_json(_one_or_list(_reports(self._consumer, self._parts)))


def prepare(consumer: Consumer, options: Options, *, reads: Reads = "files") -> Callable[[], None]:
    """Start gathering what the options need. Return the function that prints or saves it after the run."""
    return _Result(consumer, options, reads).finish


def _reports(consumer: Consumer, parts: Parts | None) -> list[dict[str, Any]]:
    reports = consumer.reports()
    if parts:
        for clustering, report in zip(consumer.engine.clusterings, reports, strict=True):
            for cluster in report["clusters"]:
                cluster["subclusters"] = [part._asdict() for part in parts(clustering, cluster["id"])]
    return reports


def _announces(options: Options) -> bool:
    return bool(options.get("events") or options.get("alerts"))


def _prints_as_it_goes(consumer: Consumer, options: Options) -> bool:
    known_on_arrival = consumer.engine.incremental and not options.get("subclusters")
    as_lines = options["output_format"] == "jsonl" and not options.get("output")
    return known_on_arrival and (as_lines or _announces(options))


def prepare_stream(consumer: Consumer, options: Options, *, reads: Reads = "live") -> Callable[[], None]:
    """As `prepare`, for a command that follows a stream: JSON Lines are printed as snippets arrive."""
    from streamclust.core.text.segmenting import load_dictionaries

    load_dictionaries()
    as_it_goes = _prints_as_it_goes(consumer, options)
    if as_it_goes and not _announces(options):
        consumer.outbox = lines = AssignmentLines(consumer)
        consumer.subscribers.append(lines)
    return _Result(consumer, options, reads, printed=as_it_goes).finish


def stream_view(consumer: Consumer, options: Options) -> Literal["clusters"] | None:
    """The live view must not share a terminal with lines of results."""
    return "clusters" if not _prints_as_it_goes(consumer, options) or leaves_terminal_free() else None


def _explain(engine: "BaseEngine", output_format: str, snippet_id: str) -> None:
    if output_format == "table":
        from streamclust.cli.table import print_explanation

        print_explanation(engine, snippet_id)
    else:
        found = [
            {"algorithm": each.name, **each.explain(snippet_id)._asdict()} for each in engine.clusterings
        ]
        write_json(_one_or_list(found))


def _one_or_list(per_algorithm: list[dict[str, object]]) -> object:
    return per_algorithm[0] if len(per_algorithm) == 1 else per_algorithm
