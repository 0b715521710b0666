import orjson
import pytest

from streamclust.core.config import MAX_DOCUMENT_BYTES, MAX_JSON_DEPTH, MAX_SNIPPET_BYTES
from streamclust.errors import InputError

SHAPES = [("a.jsonl", "%s\n%s\n"), ("a.json", "[%s,\n%s]")]


def nested(depth):
    return '{"text": "deep", "x": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}"


@pytest.mark.parametrize(("name", "shape"), SHAPES)
def test_half_an_emoji_nan_and_nul_are_read_and_can_be_written(read, write, name, shape):
    result = read(write(name, shape % (r'{"text": "cut \ud83d", "n": NaN}', r'{"text": "a\u0000b"}')))
    assert result.texts == ["cut \ufffd", "a\0b"]
    assert orjson.loads(orjson.dumps(result.snippets[0].fields)) == {"text": "cut \ufffd", "n": None}


@pytest.mark.parametrize(("name", "shape"), SHAPES)
def test_the_depth_limit(read, write, name, shape):
    result = read(write(name, shape % (nested(MAX_JSON_DEPTH + 1), nested(MAX_JSON_DEPTH))))
    assert result.ids == ["2"]
    assert "64 levels" in result.rejected[0].reason


def test_nesting_that_no_parser_survives(read, write):
    assert read(write("a.jsonl", nested(100_000) + '\n{"text": "one"}')).ids == ["2"]
    with pytest.raises(InputError, match="64 levels"):
        read(write("a.json", "[" * 100_000))


def test_a_broken_first_line_costs_only_itself(read, write):
    assert read(write("data", 'xt": "tail"}\n{"text": "one"},\n7\n"bare"\n')).ids == ["2", "4"]


def test_a_record_with_a_list_of_objects_is_not_a_reply(read_rows):
    assert read_rows([{"text": "Order late", "items": [{"title": "Lamp"}]}]).texts == ["Order late"]


def test_a_broken_document_names_its_line(read, write):
    with pytest.raises(InputError, match="line 3"):
        read(write("a.json", '[\n{"text": "one"}\n{"text": "two"}]'))


def test_size_limits_of_a_document(read, write):
    result = read(write("a.json", orjson.dumps(["one", "x" * (MAX_SNIPPET_BYTES + 1), "three"])))
    assert (result.ids, result.rejected[0].place[-8:]) == (["1", "3"], "record 2")
    with pytest.raises(InputError, match="64 MB"):
        read(write("a.json", b'["' + b"x" * MAX_DOCUMENT_BYTES + b'"]'))
    with pytest.raises(InputError, match="objects and arrays"):
        read(write("a.json", "[" + "[]," * 3_000_000 + "[]]"))
