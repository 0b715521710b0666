import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamclust.core.engine.window import Window
from streamclust.core.records import Snippet
from streamclust.sources.ids import IdLedger

TEXTS = ["ferry cancelled", "roof leaks", "piano tuning", "bees swarm", "rent frozen", "ash cloud"]


def rows(keys, texts=TEXTS):
    return [{"id": key, "text": text} for key, text in zip(keys, texts, strict=False)]


def lines(records):
    return "\n".join(map(json.dumps, records))


def test_an_id_with_other_text_is_numbered_and_with_the_same_is_not(read_rows):
    result = read_rows(rows("aabaa", [*TEXTS[:4], TEXTS[1]]) + rows("a"))
    assert result.ids == ["a", "a#2", "b", "a#3", "a#2", "a"]
    assert result.notes.count("'a' as 'a#2'") == result.notes.count("--ids replace") == 1
    assert [snippet.fields["id"] for snippet in result.snippets] == [*"aabaaa"]


def test_replace_leaves_ids_as_they_are(read_rows):
    result = read_rows(rows("abacba"), replace=True)
    assert (result.ids, "share an id" in result.notes) == ([*"abacba"], False)


def test_an_id_column_with_hundreds_of_categories(read_rows):
    keys = random.Random(1).choices(range(1000), k=3000)
    assert len(set(read_rows(rows(keys, [f"word{n}" for n in range(3000)])).ids)) == 3000


def test_a_later_export_adds_only_what_differs(read, write):
    later = rows([1, 2, 3], [*TEXTS[:2], "piano tuning today"])
    paths = write("a.jsonl", lines(rows([1, 2, 3]))), write("b.jsonl", lines(later))
    assert read(*paths).ids == [*"12312", "3#2"]


def test_a_position_yields_to_an_id(read_rows):
    assert read_rows(rows([2, None, None, 3])).ids == ["2", "#2", "#3", "3"]


@pytest.mark.parametrize("replace", [False, True])
def test_an_id_does_not_replace_an_earlier_position(read_rows, replace):
    assert read_rows([{"text": "ash"}] * 600 + rows([7]), window=1000, replace=replace).ids[-1] == "7#2"


def test_a_window_bounds_what_is_remembered():
    ledger = IdLedger(window=10)
    given_out = [ledger.assign([""], [n], [""], ["ash"])[0] for n in range(100)]
    assert ledger.assign([given_out[90], given_out[0]], [100, 101], ["", ""], TEXTS[:2]) == ["90#2", "0"]


@given(
    st.lists(
        st.tuples(st.sampled_from(["", "1", "2", "a", "a#2", "#2"]), st.sampled_from(TEXTS)), max_size=40
    ),
    st.integers(1, 5),
    st.sampled_from([None, 1, 3]),
)
def test_no_record_ever_replaces_another_in_the_window(records, size, limit):
    ledger, window, ids = IdLedger(limit), Window(limit), []
    for start in range(0, len(records), size):
        keys, texts = zip(*records[start : start + size], strict=True)
        ids += ledger.assign(keys, range(start + 1, start + 1 + len(keys)), [""] * len(keys), texts)
    for id, (_, text) in zip(ids, records, strict=True):
        window.plan([Snippet(text, id)])
    assert window.counts["replaced"] == 0
    if limit is None:
        first = {}
        assert all(
            first.setdefault(record, id) == id
            for id, record in zip(ids, records, strict=True)
            if record[0] == "a"
        )
