"""Each command, as a whole process."""

from functools import partial
from pathlib import Path
from tempfile import mkdtemp

from benchmarks.formats import write
from benchmarks.measuring import Bench, Table, command

_LINES = (
    "cluster FILE",
    "cluster FILE --format csv",
    "cluster FILE --html PAGE",
    "cluster FILE -o XLSX",
    "cluster FILE -o PARQUET",
    "cluster FILE --algorithm all",
    "replay FILE --alerts",
    "replay FILE --format jsonl",
    "replay FILE --events",
    "replay FILE --state NEW",
    "replay FILE --record NEW",
    "tail FILE --once",
    "search WORD FILE",
    "search WORD --state SAVED",
    "trial FILE --algorithm hybrid --trials 1",
    "compare FILE --algorithm hybrid",
)
_COMPILING = "cluster FILE --algorithm all --html PAGE", "search WORD FILE", *_LINES[-2:]
"""Between them, these load every kernel that the commands need."""


def _run(line: str, file: Path, word: str) -> None:
    new = Path(mkdtemp(dir=file.parent), "new")
    meanings = {
        "FILE": file,
        "WORD": word,
        "NEW": new,
        "PAGE": new.with_suffix(".html"),
        "XLSX": new.with_suffix(".xlsx"),
        "PARQUET": new.with_suffix(".parquet"),
        "SAVED": file.with_suffix(".state"),
    }
    command(*(meanings.get(argument, argument) for argument in line.split()))


def run(bench: Bench) -> None:
    inputs = [(write(bench, texts), max(texts[0].split(), key=len)) for texts in bench.streams]
    for file, word in inputs:
        _run("replay FILE --state SAVED", file, word)
    for line in _COMPILING:
        _run(line, *inputs[0])
    table = Table("Commands", "Seconds, whole process", bench.sizes)
    table.row("`--help`", [bench.seconds(partial(command, "--help"))])
    for line in _LINES:
        table.row(f"`{line}`", [bench.once(partial(_run, line, *each)) for each in inputs])
