"""A zip archive of several files, as Slack exports one for each channel and day."""

from collections.abc import Callable, Iterator, Sequence

from streamclust.sources.compression import suffix_of, unclear_archive
from streamclust.sources.fields import names_text
from streamclust.sources.formats.part import Part

MEMBER_FIELD = "archive_file"
_NAMED = 5


def read(members: Sequence[str], parts_of: Callable[[str], Iterator[Part]], name: str) -> Iterator[Part]:
    """The records of the files that are of its main kind. Each says which file it is from."""
    kinds: dict[tuple[str, frozenset[str]], list[str]] = {}
    for member in members:
        if fields := _telling_fields(parts_of(member)):
            kinds.setdefault((suffix_of(member), fields), []).append(member)
    with_text = [files for (_, fields), files in kinds.items() if names_text(fields)]
    candidates = sorted(with_text or kinds.values(), key=len)
    filled = [member for files in kinds.values() for member in files]
    if not candidates or (len(candidates) > 1 and 2 * len(candidates[-1]) <= len(filled)):
        raise unclear_archive(name, members)
    yield Part(notes=[_note(name, candidates[-1], sorted(set(filled).difference(candidates[-1])))])
    for member in candidates[-1]:
        for part in parts_of(member):
            rows = [row | {MEMBER_FIELD: member} if isinstance(row, dict) else row for row in part.records]
            yield part._replace(records=rows, query=None, progress=None)


def _telling_fields(parts: Iterator[Part]) -> frozenset[str]:
    """The first records' fields that have a usual name for a text or title, or else all. Others come and go."""
    records = next((part.records for part in parts if part.records), ())
    fields = {key for row in records for key in (row if isinstance(row, dict) else ["text"])}
    return frozenset({field for field in fields if names_text([field])} or fields)


def _note(name: str, chosen: Sequence[str], others: Sequence[str]) -> str:
    which = repr(chosen[0]) if len(chosen) == 1 else f"{len(chosen):,} files like {chosen[0]!r}"
    left = ", ".join(map(repr, others[:_NAMED])) + (
        f" and {len(others) - _NAMED:,} more" * (len(others) > _NAMED)
    )
    return f"{name}: reading {which} from the archive." + (
        f" Left out, with other fields: {left}." * bool(others)
    )
