import gc
import json
from types import SimpleNamespace

import pytest

from streamclust.cli import main


@pytest.fixture
def run(capfd):
    """Run the command line in this process."""

    def run(*arguments):
        thresholds = gc.get_threshold()
        status = main([str(argument) for argument in arguments])
        gc.unfreeze()
        gc.set_threshold(*thresholds)
        out, err = capfd.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run


@pytest.fixture
def rows():
    """Two topics, interleaved, and one stray."""
    texts = [
        "Ferry crossing cancelled as gales close the harbour",
        "Tomato seedlings wilt in a hot greenhouse",
        "Gales keep the ferry crossing cancelled, harbour says",
        "Why greenhouse tomato seedlings wilt overnight",
        "Harbour ferry crossing cancelled again by gales",
        "Saving tomato seedlings that wilt in the greenhouse",
        "Violinist wins a prize",
    ]
    return [{"id": key, "text": text} for key, text in zip("abcdefg", texts, strict=True)]


@pytest.fixture
def save(tmp_path):
    def save(rows):
        path = tmp_path / "rows.jsonl"
        path.write_text("".join(f"{row if isinstance(row, str) else json.dumps(row)}\n" for row in rows))
        return path

    return save
