"""A source's name in the output, the state and the recording."""

import json

import pytest

from streamclust.sources.live import address, open_sources
from streamclust.sources.live.base import Options


@pytest.fixture
def tail(net, run, tmp_path):
    def tail(*texts):
        net.pages["a.test/?appid=SECRET"] = {"text": json.dumps([{"id": t, "text": t} for t in texts])}
        source, kept = f"json+{net.url('a.test/?appid=SECRET')}", tmp_path / "kept"
        kept.mkdir(exist_ok=True)
        result = run(
            "tail", source, "--once", "-f", "jsonl", "--state", kept / "s", "--record", kept / "r.jsonl"
        )
        result.texts = [json.loads(line)["text"] for line in result.out.splitlines()]
        result.saved = b"".join(path.read_bytes() for path in kept.rglob("*") if path.is_file())
        return result

    return tail


def test_a_parameters_value_is_neither_shown_nor_saved(tail):
    result = tail("Roof leak")
    assert "appid=***" in result.out and b"appid=***" in result.saved
    assert "SECRET" not in result.out + result.err and b"SECRET" not in result.saved
    assert tail("Roof leak", "Piano tuning").texts == ["Piano tuning"]


def test_a_cursor_saved_under_the_released_name_resumes(tail, monkeypatch):
    with monkeypatch.context() as released:
        released.setattr(address, "_hide", lambda url: (url, []))
        assert "appid=SECRET" in tail("Roof leak").out
    assert tail("Roof leak", "Piano tuning").texts == ["Piano tuning"]
    assert tail("Roof leak", "Piano tuning", "Lost cat").texts == ["Lost cat"]


def test_the_tag_is_the_released_one():
    [source] = open_sources(["json+https://a.test/?appid=SECRET&api_key=x"], Options())
    assert source.tag == "json-b589511184:"
