"""Data frames of any library that narwhals knows: their rows as snippets, and tables as frames of the same kind."""

import logging
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np

from streamclust.core.records import Snippet, is_missing
from streamclust.errors import InputError
from streamclust.sources.fields import FieldNames, Row
from streamclust.sources.files import BATCH_SIZE, shared_query
from streamclust.sources.mapping import RecordMapper

_NAME = "The frame"
_OPTION = re.compile(r"--(\w+)-field")
_CHOICES = re.compile(rf"{_NAME}: \w+ from ['\"]")
_PLAIN = frozenset([str, int, bool, type(None)])


def is_table(value: object) -> bool:
    """Looks at the class, since a lazy frame would work out its columns."""
    return hasattr(type(value), "columns") or hasattr(type(value), "column_names")


def _cell(value: Any) -> Any:
    """As a file would give it."""
    if isinstance(value, np.ndarray):
        return value.tolist() if value.dtype.kind in "OU" else None
    return None if is_missing(value) else list(value) if isinstance(value, tuple) else value


class Frame:
    """The caller's frame, which is never changed."""

    def __init__(self, native: Any) -> None:
        import narwhals  # It takes a while to load.

        self._narwhals = narwhals
        try:
            frame = narwhals.from_native(native, allow_series=True)
            self._frame = frame.collect() if isinstance(frame, narwhals.LazyFrame) else frame
        except narwhals.exceptions.DuplicateError:
            raise InputError("Several columns of the frame have the same name. Rename them.") from None
        except TypeError:
            raise InputError(
                f"A {type(native).__name__} is no frame that can be read. Convert it to pandas or polars."
            ) from None
        if isinstance(frame, narwhals.Series):
            self._frame = (frame if frame.name else frame.alias("text")).to_frame()

    @classmethod
    def of(cls, given: object) -> Self | None:
        """None unless it is a frame, or a column of one."""
        if is_table(given):
            return cls(given)
        libraries = filter(None, map(sys.modules.get, ("pandas", "polars")))
        return cls(given) if any(isinstance(given, library.Series) for library in libraries) else None

    def __len__(self) -> int:
        return len(self._frame)

    def __reduce__(self) -> tuple[Any, ...]:
        return Frame, (self._frame.to_native(),)

    @property
    def columns(self) -> list[Any]:
        return list(self._frame.columns)

    @property
    def is_polars(self) -> bool:
        return bool(self._frame.implementation.is_polars())

    def records(self) -> Iterator[list[Row]]:
        """In batches. A named index counts as a column, and embeddings and other bulky numbers do not."""
        nw, frame = self._narwhals, self._frame
        names = [
            name
            for name, kind in frame.schema.items()
            if not (kind == nw.Binary or (isinstance(kind, nw.List | nw.Array) and kind.inner.is_float()))
        ]
        for start in range(0, len(frame), BATCH_SIZE):
            part = frame[start : start + BATCH_SIZE]
            columns = {str(name): part.get_column(name).to_list() for name in names}
            if (index := nw.maybe_get_index(part)) is not None:
                for level in filter(None, index.names):
                    columns.setdefault(str(level), index.get_level_values(level).tolist())
            cells = ([v if type(v) in _PLAIN else _cell(v) for v in values] for values in columns.values())
            yield [dict(zip(columns, row, strict=True)) for row in zip(*cells, strict=True)]

    def _series(self, name: str, values: list[Any], kind: type) -> Any:
        nw, frame = self._narwhals, self._frame
        if frame.implementation.is_pandas_like() and kind is int and None in values:
            native = nw.get_native_namespace(frame).Series(values, name=name, dtype="Int64")
            return nw.from_native(native, series_only=True)
        dtype = {int: nw.Int64, float: nw.Float64, bool: nw.Boolean, str: nw.String}[kind]
        if frame.implementation.is_pandas_like() and kind is str:  # pandas 2 would spell None as "None".
            return nw.new_series(name, values or np.array([], object), backend=frame.implementation)
        return nw.new_series(name, values, dtype, backend=frame.implementation)

    def beside(self, columns: Mapping[str, tuple[list[Any], type]]) -> Any:
        """The frame with these columns added, each given as its values and their type."""
        return self._frame.with_columns(*(self._series(n, *each) for n, each in columns.items())).to_native()

    def like(self, columns: Mapping[str, tuple[list[Any], type]]) -> Any:
        """A frame of the same library with only these columns."""
        series = {name: self._series(name, *each) for name, each in columns.items()}
        return self._narwhals.from_dict(series, backend=self._frame.implementation).to_native()


class Rows:
    """A frame's rows as snippets. Its columns are found as the command finds a file's."""

    def __init__(self, frame: Frame, wanted: FieldNames) -> None:
        self._frame, self._wanted = frame, wanted
        self._mapper = RecordMapper(_NAME, wanted, look_ahead=frame.records)

    def snippets(self, *, strict: bool = True) -> list[Snippet]:
        """One for each row. All are read before any is clustered, so a wrong column is refused at once.

        Unless `strict`, a column that was asked for may be empty, so long as the text's or the title's is there.
        """
        snippets: list[Snippet] = []
        try:
            for records in self._frame.records():
                snippets += self._read(records, len(snippets) + 1)
            if snippets and (strict or not self._has_text_column(snippets[0])):
                self._mapper.require_usable()
        except InputError as error:
            raise InputError(_OPTION.sub(r"\1=", str(error))) from None
        return snippets

    def _has_text_column(self, snippet: Snippet) -> bool:
        name = self._wanted.text or self._wanted.title or ""
        return not {name, name.partition(".")[0]}.isdisjoint(snippet.fields or ())

    def _read(self, records: Sequence[Row], position: int) -> Iterator[Snippet]:
        mapped = self._mapper.map(records, position)
        for note in mapped.notes:
            if not _CHOICES.match(note):
                logging.getLogger("streamclust").warning("%s", _OPTION.sub(r"\1=", note))
        for item in mapped.items:
            if not isinstance(item, Snippet):
                raise InputError(f"{item.place}: {item.reason}")
            yield item

    def columns(self) -> dict[str, str]:
        """By role: the column that `snippets` took it from."""
        return {role: path for role, path in self._mapper.chosen.items() if role != "id"}

    def query(self, snippets: Sequence[Snippet]) -> str | None:
        """The search that every row says it answers."""
        records: list[Any] = [snippet.fields for snippet in snippets]
        return None if self._mapper.clusters("query") else shared_query([records])
