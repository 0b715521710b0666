"""What a run prints at its end, in each format."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal

from streamclust.cli.final_rows import FinalRows
from streamclust.cli.lines import AssignmentLines
from streamclust.cli.options import Options
from streamclust.cli.output import leaves_terminal_free, write_json
from streamclust.cli.subclusters import Parts, parts_from
from streamclust.runtime.consumer import Consumer

if TYPE_CHECKING:
    from streamclust.core.engine import BaseEngine

Reads = Literal["files", "pipe", "live"]


def prepare(
    consumer: Consumer, output_format: str, parts: Parts | None, *, reads: Reads = "files"
) -> Callable[[], None]:
    """Start gathering what the format needs. Return the function that prints it after the run."""
    if output_format == "json":
        return lambda: _write_one_or_list(_reports(consumer, parts))
    if output_format == "table":
        from streamclust.cli.table import print_clusters

        return lambda: print_clusters(consumer.engine, consumer.reports(), parts)
    rows = FinalRows(consumer, parts, as_csv=output_format == "csv")
    consumer.subscribers.append(rows.gather)
    if reads == "pipe":
        consumer.outbox = rows
    elif reads == "live":
        rows.start_with_window()
    return rows.write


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
    return known_on_arrival and bool(options["output_format"] == "jsonl" or _announces(options))


def prepare_stream(consumer: Consumer, options: Options, *, reads: Reads = "live") -> Callable[[], None]:
    """As `prepare`, for a command that follows a stream: JSON Lines are printed as snippets arrive."""
    if not _prints_as_it_goes(consumer, options):
        return prepare(consumer, options["output_format"], parts_from(consumer.engine, options), reads=reads)
    if not _announces(options):
        consumer.outbox = lines = AssignmentLines(consumer)
        consumer.subscribers.append(lines)
    return lambda: None


def stream_view(consumer: Consumer, options: Options) -> Literal["clusters"] | None:
    """The live view must not share a terminal with lines of results."""
    return "clusters" if not _prints_as_it_goes(consumer, options) or leaves_terminal_free() else None


def prepare_explanation(engine: "BaseEngine", output_format: str, snippet_id: str) -> Callable[[], None]:
    if output_format == "table":
        from streamclust.cli.table import print_explanation

        return lambda: print_explanation(engine, snippet_id)
    return lambda: _write_one_or_list(
        [{"algorithm": each.name, **each.explain(snippet_id)._asdict()} for each in engine.clusterings]
    )


def _write_one_or_list(per_algorithm: list[dict[str, object]]) -> None:
    write_json(per_algorithm[0] if len(per_algorithm) == 1 else per_algorithm)
