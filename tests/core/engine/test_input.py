"""What comes out of a table is understood, and a mistake is refused before it changes anything."""

import numpy as np
import pandas as pd
import pytest

from streamclust import Clusterer, InputError, Snippet
from streamclust.core.text.embedding import packed
from streamclust.core.text.side import values_of


@pytest.mark.parametrize("empty", [float("nan"), np.float32("nan"), pd.NA, ""])
def test_rows_with_an_empty_id_do_not_replace_each_other(empty):
    rows = [{"text": text, "id": empty} for text in ("Roof leak", "Piano tuning")]
    assert [(given.id, given.status) for given in Clusterer().add_many(rows)] == [
        ("1", "added"),
        ("2", "added"),
    ]


def test_a_table_is_not_taken_for_its_column_names():
    with pytest.raises(InputError, match="records"):
        Clusterer().add_many(pd.DataFrame({"text": ["Roof leak"]}))


def test_numpy_times_and_counts():
    clusterer = Clusterer(window=np.int64(2))
    for time in ("NaT", "1970-01-02", "1970-01-02T00:00:01.500000000", "NaT"):
        clusterer.add("Roof leak", time=np.datetime64(time, "ns"))
    assert [clusterer.snippet(id).time for id in (3, 4)] == [86401.5, None] and len(clusterer) == 2


@pytest.mark.parametrize(
    ("cell", "values"), [(np.array(["A", "b"]), ["a", "b"]), (pd.NA, []), (pd.NaT, []), (np.int64(7), ["7"])]
)
def test_cells_as_side_values(cell, values):
    assert values_of(Snippet("", fields={"tags": cell}), "tags") == values


@pytest.mark.parametrize(
    "mistake",
    [
        {"fields": pd.Series({"tags": "a", "author": "b"})},
        {"vector": b"abc"},
        {"vector": np.ones(8, np.float32).tobytes()},
        {"vector": [1, 10**400]},
    ],
)
def test_a_bad_snippet_leaves_the_clusterer_usable(mistake):
    clusterer = Clusterer()
    with pytest.raises(InputError):
        clusterer.add("Roof leak", **mistake)
    assert clusterer.add("Roof leak").id == "1"


@pytest.mark.parametrize("width", [2, 384, 4096])
def test_a_packed_vector_is_taken_again(width):
    for vector in (np.zeros(width), np.ones(width), np.random.default_rng(0).normal(size=width)):
        assert packed(packed(vector)) == packed(vector)


def test_the_items_before_a_vector_of_another_width_are_kept():
    clusterer, vectors = Clusterer(), [[1, 2], float("nan"), [2, 1], [1, 2, 3], [1, 1]]
    with pytest.raises(InputError, match="Item 4: A vector has 3"):
        clusterer.add_many({"text": "Roof leak", "vector": vector} for vector in vectors)
    assert len(clusterer) == 3


def test_a_refused_batch_does_not_set_the_width():
    clusterer = Clusterer()
    with pytest.raises(InputError):
        clusterer.engine.feed([Snippet("Roof", vector=packed(vector)) for vector in ([1, 2], [1, 2, 3])])
    assert clusterer.add("Roof leak", vector=[1, 2, 3]).status == "added"


def test_a_lone_id_is_not_taken_for_its_digits():
    clusterer = Clusterer()
    clusterer.add_many(["Roof leak"] * 13)
    assert [copies.ids for copies in clusterer.fold([1, 2])] == [("1", "2")]
    clusterer.split(1, "12")
    assert [id for id in range(1, 14) if clusterer.cluster_of(id) != 1] == [12]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("algorithm", ["hybrid"]),
        ("query", ["jaguar"]),
        ("language", 5),
        ("stop_words", [2024]),
        ("side_fields", [1]),
        ("synonyms", {"car": ["auto", "motor"]}),
        ("synonyms", {"": "car"}),
        ("granularity", "2"),
        ("phrase_words", 2.5),
    ],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(InputError, match=name.removesuffix("s")):
        Clusterer(**{name: value})
