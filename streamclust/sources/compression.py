"""Compressed streams and zip archives, opened with a bound on how far they expand."""

import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from io import BytesIO
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from streamclust.core.config import MAX_DOCUMENT_BYTES
from streamclust.errors import InputError
from streamclust.sources.streams import CHUNK_BYTES

if TYPE_CHECKING:
    from zipfile import ZipFile

COMPRESSED = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<zstd>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"
    rb"|(?P<bzip2>BZh[1-9]1AY&SY)|(?P<xz>\xfd7zXZ\0)"
)
ZIP_MAGIC = b"PK\x03\x04"
MAX_RATIO = 250

_SUFFIX = re.compile(r"\.(?:gz|zstd?|bz2|xz)$")
_LONGEST_ZSTD_WINDOW = 31  # in bits, as `zstd --long=31` writes large dumps
_OFFICE_MEMBERS = {"[Content_Types].xml", "mimetype", "xl/workbook.xml"}
_RECORDS = re.compile(r"\.(?:csv|tsv|tab|json|jsonl|ndjson|js|xml|xlsx|parquet|arrow|mbox|eml|srt|vtt)")
_TEXTS = re.compile(r"\.(?:txt|log)")


def suffix_of(name: str) -> str:
    """In lower case, and without that of a compression."""
    return PurePosixPath(_SUFFIX.sub("", name.lower())).suffix


def _decompressor(kind: str) -> tuple[Any, type[Exception]]:
    """For one member of a stream, with the error that it raises."""
    if kind == "gzip":
        return zlib.decompressobj(wbits=31), zlib.error
    if kind == "bzip2":
        import bz2

        return bz2.BZ2Decompressor(), OSError
    if kind == "xz":
        import lzma

        return lzma.LZMADecompressor(), lzma.LZMAError
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    options: dict[int, int] = {zstd.DecompressionParameter.window_log_max: _LONGEST_ZSTD_WINDOW}
    return zstd.ZstdDecompressor(options=options), zstd.ZstdError


def _check_expansion(packed: int, expanded: int, name: str, last_step: int = 0) -> None:
    if last_step > MAX_DOCUMENT_BYTES or expanded > max(MAX_DOCUMENT_BYTES, packed * MAX_RATIO):
        raise InputError(
            f"{name}: it expands to over {MAX_DOCUMENT_BYTES // 10**6} MB and over the limit of "
            f"{MAX_RATIO} times its size. If that is intended, decompress it first."
        )


def decompress(chunks: Iterable[bytes], name: str, kind: str) -> Iterator[bytes]:
    """Decompress every member of a stream. `kind` is the group of COMPRESSED that its start matches."""
    member, damage = _decompressor(kind)
    packed = expanded = 0
    held: list[bytes] = []
    for chunk in chunks:
        packed += len(chunk)
        rest = chunk
        while rest := rest.lstrip(b"\0") if member.eof else rest:
            if member.eof:
                member, _ = _decompressor(kind)
            try:
                held.append(member.decompress(rest, MAX_DOCUMENT_BYTES + 1))
            except damage as error:
                raise InputError(f"{name}: the {kind} data is damaged ({error}). Copy it again.") from None
            expanded += len(held[-1])
            _check_expansion(packed, expanded, name, len(held[-1]))
            rest = member.unused_data
        # What is heading for the limit is held back, so that the refusal comes before the work.
        if expanded <= packed * MAX_RATIO or not chunk:
            yield from _drain(held)
        if not chunk:
            yield b""
    yield from _drain(held)
    if not member.eof:
        raise InputError(f"{name}: the {kind} data is cut off. Copy it again.")


def _drain(held: list[bytes]) -> Iterator[bytes]:
    for data in held:
        for start in range(0, len(data), CHUNK_BYTES):
            yield data[start : start + CHUNK_BYTES]
    held.clear()


def unzip(data: bytes, name: str, bounded: bool) -> dict[str, Callable[[], Iterator[bytes]]] | None:
    """By name, what opens each of an archive's files of records. None for an office document.

    If it is `bounded`, they have together the limit of a file that is parsed whole.
    """
    from zipfile import ZipFile

    with _sound_zip(name):
        archive = ZipFile(BytesIO(data))
    if _OFFICE_MEMBERS.intersection(archive.namelist()):
        return None
    files = [path for path in archive.namelist() if not re.search(r"(?:^|/)(?:\.[^/]|__MACOSX/)|/$", path)]
    # A table often comes with a README, and a chat with its pictures.
    for kind in (_RECORDS, _TEXTS):
        files = [path for path in files if kind.fullmatch(suffix_of(path))] or files
    if not files or (len(files) > 1 and not _RECORDS.fullmatch(suffix_of(files[0]))):
        raise unclear_archive(name, files)
    expanded = sum(archive.getinfo(path).file_size for path in files)
    _check_expansion(len(data), expanded, name)
    if bounded and expanded > MAX_DOCUMENT_BYTES:
        raise InputError(
            f"{name}: it expands to over the limit of {MAX_DOCUMENT_BYTES // 10**6} MB. Use: streamclust cluster"
        )
    return {path: partial(_member_chunks, archive, path, name) for path in sorted(files)}


def unclear_archive(name: str, files: Sequence[str]) -> InputError:
    examples = f", such as {files[0]!r} and {files[1]!r}" if files else ""
    return InputError(
        f"{name}: this zip archive holds {len(files)} files{examples}. Unzip it, and name those to read."
    )


def _member_chunks(archive: "ZipFile", member: str, name: str) -> Iterator[bytes]:
    with _sound_zip(name), archive.open(member) as file:
        yield from iter(lambda: file.read(CHUNK_BYTES), b"")


@contextmanager
def _sound_zip(name: str) -> Iterator[None]:
    from lzma import LZMAError
    from zipfile import BadZipFile

    try:
        yield
    except (BadZipFile, EOFError, LZMAError, OSError, RuntimeError, ValueError, zlib.error) as error:
        raise InputError(
            f"{name}: this is not a readable zip archive or xlsx workbook ({error}). "
            "Copy it again, or save it without a password."
        ) from None
