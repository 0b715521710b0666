import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamclust.sources.ids import IdLedger

TEXTS = ["ferry cancelled", "roof leaks", "piano tuning", "bees swarm", "rent frozen", "ash cloud"]


def rows(keys, texts=TEXTS):
    return [{"id": key, "text": text} for key, text in zip(keys, texts, strict=False)]


def lines(records):
    return "\n".join(map(json.dumps, records))


@pytest.mark.parametrize("keys", ["aaaaaa", "ababab", "abcabc"])
def test_ids_that_are_not_unique_give_way_to_positions(read_rows, keys):
    result = read_rows(rows(keys) + rows(keys)[1:2])
    assert result.ids == [*"123456", "2"]
    assert "not unique" in result.notes


def test_a_shared_footer_does_not_make_records_versions_of_one(read_rows):
    texts = [f"{text}. This message is meant only for the named recipient" for text in TEXTS]
    assert len(set(read_rows(rows("aaaaaa", texts)).ids)) == 6


def test_an_id_column_with_hundreds_of_categories(read_rows):
    keys = random.Random(1).choices(range(1000), k=3000)
    assert len(set(read_rows(rows(keys, [f"word{n}" for n in range(3000)])).ids)) == 3000


def test_redeliveries_and_updates_keep_their_id(read_rows):
    texts = ["ferry cancelled", "roof leaks", "ferry cancelled", "bees", "roof leaks again", "wholly new"]
    assert read_rows(rows("abacba", texts)).ids == [*"abacba"]


def test_a_record_may_be_updated_many_times(read_rows):
    edits = [{"id": "a", "title": "Live: storm", "text": text} for text in TEXTS * 2]
    assert read_rows(edits).ids == ["a"] * 12


def test_unrelated_stories_with_one_id_are_both_kept(read_rows):
    first, second = ({"id": "x", "title": text, "text": ""} for text in ("Crossword", "Pollen forecast"))
    result = read_rows([*rows("abcd"), first, second, first, second])
    assert result.ids[4:] == ["x", "x#6", "x", "x#6"]


def test_two_files_that_number_from_one(read, write):
    texts = [f"ticket about the {word}" for word in ("roof", "door", "lift", "gate")]
    paths = write("a.jsonl", lines(rows([1, 2], texts))), write("b.jsonl", lines(rows([1, 2], texts[2:])))
    assert read(*paths).ids == ["1", "2", "1#3", "2#4"]


def test_a_later_export_updates_an_earlier_one(read, write):
    later = rows([1, 2, 3], [*TEXTS[:2], "piano tuning today"])
    assert read(write("a.jsonl", lines(rows([1, 2, 3]))), write("b.jsonl", lines(later))).ids == [*"123123"]


def test_a_position_yields_to_an_id(read_rows):
    assert read_rows(rows([2, None, None, 3])).ids == ["2", "#2", "#3", "3"]


def test_an_id_does_not_replace_an_earlier_position(read_rows):
    assert read_rows([{"text": "ash"}] * 600 + rows([7], ["ash"]), window=1000).ids[-1] == "7#601"


def test_one_id_on_a_slow_stream():
    ledger = IdLedger()
    ledger.begin(["a"], [""], TEXTS[:1])
    assert len({ledger.assign(["a"], [n], [""], [text])[0] for n, text in enumerate(TEXTS)}) == len(TEXTS)


def test_a_window_bounds_what_is_remembered():
    ledger = IdLedger(window=10)
    ledger.begin([], [], [])
    given_out = [ledger.assign([""], [n], [""], ["ash"])[0] for n in range(100)]
    assert ledger.assign([given_out[90], given_out[0]], [100, 101], ["", ""], TEXTS[:2]) == ["90#100", "0"]


@given(
    st.lists(st.tuples(st.sampled_from(["", "1", "2", "3", "a"]), st.sampled_from(TEXTS))), st.integers(1, 5)
)
def test_titled_strangers_share_an_id_only_with_their_redeliveries(records, size):
    ledger, ids = IdLedger(), []
    for start in range(0, len(records), size):
        keys, titles = zip(*records[start : start + size], strict=True)
        if not start:
            ledger.begin(keys, titles, titles)
        ids += ledger.assign(keys, range(start + 1, start + 1 + len(keys)), titles, titles)
    identities = [record if record[0] else index for index, record in enumerate(records)]
    assert [ids.index(each) for each in ids] == [identities.index(each) for each in identities]
