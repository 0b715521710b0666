import asyncio
import json
from types import SimpleNamespace

import pytest

from streamclust.sources.files import FieldNames, FileSource


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return str(path)

    return write


@pytest.fixture
def read():
    """Read paths to the end. Keywords other than the source's own are field names."""

    def read(*paths, cursor=None, in_time_order=False, window=None, replace=False, encoding=None, **fields):
        source = FileSource(
            paths,
            FieldNames(**fields),
            in_time_order=in_time_order,
            window=window,
            replace=replace,
            encoding=encoding,
        )

        async def collect():
            return [batch async for batch in source.batches(cursor)]

        batches = asyncio.run(collect())
        snippets = [snippet for batch in batches for snippet in batch.snippets]
        return SimpleNamespace(
            source=source,
            batches=batches,
            snippets=snippets,
            ids=[snippet.id for snippet in snippets],
            texts=[snippet.text for snippet in snippets],
            times=[snippet.time for snippet in snippets],
            rejected=[rejected for batch in batches for rejected in batch.rejected],
            notes="\n".join(note for batch in batches for note in batch.notes),
        )

    return read


@pytest.fixture
def read_rows(read, write):
    """Read mappings, saved as JSON Lines."""
    return lambda rows, **options: read(write("rows.jsonl", "\n".join(map(json.dumps, rows))), **options)
