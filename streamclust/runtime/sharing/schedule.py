"""Which worker reads which part of the files, and how far they have got."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from streamclust.runtime.scale.crew import Crew
from streamclust.runtime.sharing.cursors import cursors_for, key_of
from streamclust.runtime.sharing.parts import Survey, parts_of, survey
from streamclust.runtime.sharing.reading import Plan, Read, Task
from streamclust.sources.files import FileSource


class Schedule:
    """Its dictionaries are by the file's number."""

    def __init__(self, source: FileSource, saved: Mapping[str, Any] | None) -> None:
        """`saved` are the cursors of the state, if there is one."""
        self._source, self._lasting = source, saved is not None
        self._cursors = {each.number: each for each in cursors_for(source.paths, saved or {})}
        self._paths = dict(zip(self._cursors, source.paths, strict=True))
        self._parts = {
            file: parts_of(str(Path(path).absolute()), source.encoding) for file, path in self._paths.items()
        }
        self._surveys: dict[int, list[Survey]] = {}

    def survey(self, crew: Crew) -> list[str]:
        """Count the lines before each part, and under a state see whether the files have changed. Return notes."""
        wanted = [
            (part, self._cursors[file].size)
            for file, parts in self._parts.items()
            for part in parts
            if self._lasting or part.number is not None
        ]
        answers = crew.ask(survey, {shard: (wanted[shard :: crew.size],) for shard in range(crew.size)})
        found = {part: answers[at % crew.size][at // crew.size] for at, (part, _) in enumerate(wanted)}
        notes = []
        for file, parts in self._parts.items():
            self._surveys[file] = [found.get(part, Survey(0, 0, 0)) for part in parts]
            notes.append(self._cursors[file].renew(parts, self._surveys[file]))
        return list(filter(None, notes))

    def plans(self, shards: int) -> list[Plan]:
        """For what is left. Each part goes to the worker that has the fewest bytes so far."""
        tasks, loads = [list[Task]() for _ in range(shards)], [0] * shards
        for file, cursor in self._cursors.items():
            for task in cursor.tasks(self._parts[file], self._surveys[file]):
                shard = loads.index(min(loads))
                tasks[shard].append(task)
                loads[shard] += task.part.bytes
        # Under a state a made id may come back in a later run, and then its owner has to know it.
        staying = not self._lasting and 4 * min(loads) >= 3 * max(loads)
        return [Plan(own, self._source.fields, self._source.encoding, staying) for own in tasks]

    def advance(self, reads: Sequence[Read]) -> set[int]:
        """Return the files whose cursors have moved."""
        for read in reads:
            for (file, part), count in read.counts.items():
                self._cursors[file].done[part] += count
            for file, part in read.finished:
                self._cursors[file].finished[part] = True
            for file in read.without_ids:
                self._cursors[file].without_ids = True
        return {file for read in reads for file, _ in (*read.counts, *read.finished)}

    def to_save(self, files: Iterable[int] | None = None) -> dict[str, Any] | None:
        """The cursors of these files, or of all."""
        if not self._lasting:
            return None
        wanted = self._cursors if files is None else files
        return {key_of(self._paths[file]): self._cursors[file].as_data() for file in wanted}

    def progress(self, reads: Sequence[Read]) -> float:
        begun = dict(read.progress for read in reads if read.progress)
        done = sum(
            part.bytes * (self._cursors[file].finished[at] or begun.get((file, at), 0))
            for file, parts in self._parts.items()
            for at, part in enumerate(parts)
        )
        return done / max(sum(parts[0].size for parts in self._parts.values()), 1)
