import numpy as np
import pytest

from streamclust import Clusterer
from streamclust.core.engine.wild_times import extent, newest

START, FAR_AHEAD = 1.7e9, 9e9
USUAL = (START + 60 * np.arange(300)).tolist()


@pytest.mark.parametrize("wild", [[], [0], [0, 1, START + 1e7], [FAR_AHEAD] * 50])
def test_wild_times_do_not_stretch_an_axis(wild):
    assert extent(np.sort(USUAL + wild)) == (USUAL[0], USUAL[-1])


def test_times_ahead_count_only_if_there_is_no_other():
    assert newest(np.array([FAR_AHEAD, *USUAL, START + 1e7])) == START + 1e7
    assert newest(np.array([FAR_AHEAD])) == FAR_AHEAD and newest(np.array([])) is None


def test_a_search_counts_back_from_the_newest_time_that_is_not_wild():
    clusterer = Clusterer()
    times = {"old": START - 1e6, "recent": START, "wild": FAR_AHEAD}
    clusterer.add_many({"id": id, "text": f"Ferry {id}", "time": time} for id, time in times.items())
    assert {hit.id for hit in clusterer.search("ferry", since="1d", until="now").snippets} == {"recent"}
