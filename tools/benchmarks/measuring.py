"""What the parts share: sizes, input, the clock and the tables."""

import resource
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

from benchmarks.texts import generate, repeated

T = TypeVar("T")
STREAMCLUST = sys.executable, "-m", "streamclust"
_RUNS, _ENOUGH_SECONDS = 3, 1.0


def processor_time() -> float:
    """Of this process and the commands that it has waited for."""
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


@dataclass
class Bench:
    size: int
    given: list[str]
    """The user's texts, if any."""
    clock: Callable[[], float]
    folder: Path
    chart: Path | None

    @property
    def sizes(self) -> tuple[int, int, int]:
        return self.size // 10, self.size, self.window

    @property
    def window(self) -> int:
        """The largest size, which is the window wherever one is filled."""
        return self.size * 10

    def texts(self, count: int) -> Iterator[str]:
        return repeated(self.given, count) if self.given else generate(count)

    @cached_property
    def streams(self) -> list[list[str]]:
        """One of each size."""
        return [list(self.texts(size)) for size in self.sizes]

    def once(self, work: Callable[[], object]) -> float:
        start = self.clock()
        work()
        return self.clock() - start

    def seconds(self, work: Callable[[], object]) -> float:
        """The best of three runs, or of as many as start within a second."""
        times: list[float] = []
        while len(times) < _RUNS and sum(times) < _ENOUGH_SECONDS:
            times.append(self.once(work))
        return min(times)

    def costs(self, work: Callable[[Sequence[T]], object], streams: Sequence[Sequence[T]]) -> list[float]:
        """Microseconds an item for each stream, after an untimed run that loads whatever the work needs."""
        work(streams[0])
        return [1e6 * self.seconds(partial(work, stream)) / len(stream) for stream in streams]


def command(*arguments: object, env: dict[str, str] | None = None) -> bytes:
    """Run streamclust as a process of its own, and return its output."""
    done = subprocess.run([*STREAMCLUST, *map(str, arguments)], capture_output=True, env=env)
    if done.returncode:
        sys.exit(f"streamclust {arguments[0]} failed: {done.stderr.decode()}")
    return done.stdout


def figure(value: float | str) -> str:
    if isinstance(value, str):
        return value
    return f"{value:,.{0 if value >= 9.95 else 1 if value >= 0.995 else 2}f}"


class Table:
    """Prints each row as soon as it is measured."""

    def __init__(self, title: str, unit: str, columns: Iterable[float | str]) -> None:
        heads = list(columns)
        self._width = len(heads)
        print(f"\n### {title}\n")
        self.row(unit, heads)
        print("|---|" + "--:|" * self._width)

    def row(self, name: str, values: Sequence[float | str]) -> None:
        cells = [name, *map(figure, values), *[""] * (self._width - len(values))]
        print(f"| {' | '.join(cells)} |", flush=True)


class Goals(Table):
    def __init__(self, title: str) -> None:
        super().__init__(title, "", ["Measured", "Goal", "Met"])

    def under(self, name: str, value: float, goal: float) -> None:
        self.row(name, [value, f"under {figure(goal)}", "yes" if value < goal else "**no**"])

    def at_least(self, name: str, value: float, goal: float) -> None:
        self.row(name, [value, f"at least {figure(goal)}", "yes" if value >= goal else "**no**"])
