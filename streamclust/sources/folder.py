"""A folder of text and HTML documents or mail messages, each one record."""

from collections.abc import Iterator
from pathlib import Path

from streamclust.core.config import too_large
from streamclust.errors import InputError
from streamclust.sources.compression import COMPRESSED, decompress, suffix_of
from streamclust.sources.decoding import TOO_LARGE, Encoding, decode, up_to_limit
from streamclust.sources.formats import Part, mail
from streamclust.sources.formats.html import page_fields
from streamclust.sources.formats.part import Head
from streamclust.sources.mapping import Record
from streamclust.sources.protocol import Rejected
from streamclust.sources.streams import CHUNK_BYTES, Stream, readable

_PAGES = {".html", ".htm", ".xhtml"}
_DOCUMENTS = {".txt", ".text", ".md", ".markdown", ".rst", ".eml", "", *_PAGES}
_PART_DOCUMENTS = 50


def read_folder(name: str, encoding: str | None = None) -> Iterator[Part]:
    """Read the documents at any depth, in order of path. A document's id is its path in the folder."""
    root = Path(name)
    with readable(name):
        files = sorted(_files(root))
    documents = [path for path in files if _suffix(path) in _DOCUMENTS]
    others = [path for path in files if _suffix(path) not in _DOCUMENTS]
    if others and not documents:
        raise InputError(
            f"{name}: the folder has no text or HTML documents. "
            f"To read files of records, name the files themselves, such as {others[0]}."
        )
    if others:
        note = (
            f"{name}: left out {len(others)} that are not text or HTML documents, such as {others[0].name}."
        )
        yield Part(notes=[note])
    guessed = set()
    for start in range(0, len(documents), _PART_DOCUMENTS):
        records, notes = [], []
        for path in documents[start : start + _PART_DOCUMENTS]:
            records.append(_document(path, root, used := Encoding(encoding)))
            notes += [] if used.guessed in guessed else used.notes(str(path))
            guessed.add(used.guessed)
        yield Part(records, notes, progress=(start + len(records)) / len(documents))


def _files(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.name.startswith("."):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not path.is_symlink():
            yield from _files(path)


def _suffix(path: Path) -> str:
    suffix = suffix_of(path.name)
    return "" if suffix[1:].isdecimal() else suffix


def _document(path: Path, root: Path, encoding: Encoding) -> Record:
    name = str(path)
    try:
        data = b"".join(up_to_limit(Stream(name).chunks(), name))
        if packed := COMPRESSED.match(data):
            data = b"".join(up_to_limit(decompress([data], name, str(packed.lastgroup)), name))
        if mail.is_message(Head(data, data[:CHUNK_BYTES].decode("ascii", "ignore"), _suffix(path))):
            fields = mail.message_record(data, name, encoding)
        else:
            text = "".join(decode([data], name, encoding))
            fields = page_fields(text) if _suffix(path) in _PAGES else {"text": text.strip()}
    except InputError as error:
        return Rejected(name, str(error).removeprefix(f"{name}: "))
    if isinstance(fields, Rejected):
        return fields
    fields.pop("id", None)
    if too_large(fields["text"]):
        return Rejected(name, TOO_LARGE)
    # A name in another encoding holds surrogates, which no output could write.
    return {"id": path.relative_to(root).as_posix().encode(errors="backslashreplace").decode(), **fields}
