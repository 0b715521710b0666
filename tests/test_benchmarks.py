"""The benchmarks' input is what their tables say it is."""

from time import process_time

import pytest

from benchmarks import formats
from benchmarks.measuring import Bench
from benchmarks.texts import generate, read_texts, repeated
from streamclust import Clusterer


@pytest.mark.parametrize("count", [1, 10, 1000])
def test_generated_texts_are_seeded_and_of_the_size_asked_for(count):
    texts = list(generate(count, 30))
    assert texts == list(generate(count, 30))
    assert [len(text.split()) for text in texts] == [30] * count


@pytest.mark.parametrize("chinese", [False, True])
def test_generated_texts_have_topics(chinese):
    clusterer = Clusterer()
    clusterer.add_many(generate(1000, chinese=chinese))
    sizes = [cluster.size for cluster in clusterer.clusters()]
    assert sum(sizes) > 800 and max(sizes) < 200 and len(sizes) < 150


@pytest.mark.parametrize("suffix", formats._WRITERS)
def test_each_format_is_read_back_whole(tmp_path, suffix):
    texts = list(repeated(["Ferry & bus fares rise, again", "Tomato blight spreads"], 5))
    path = formats.write(Bench(1000, [], process_time, tmp_path, None), texts, suffix)
    assert len(set(texts)) == 5
    assert [text.replace("&amp;", "&") for text in read_texts(path)] == texts
