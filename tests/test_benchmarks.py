"""The benchmarks' input is what their tables say it is."""

import json
from time import process_time

import pytest

from benchmarks import formats, quality, scoring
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


def test_quality_scores_a_folder_of_labelled_sets(tmp_path):
    texts = ["Ferry fire", "Tomato blight"] * 2
    rows = [{"text": text, "truth": text, "truth_description": "a ferry"} for text in texts]
    for part in ("streams", "queries"):
        (tmp_path / part).mkdir()
        (tmp_path / part / f"{part}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    scores = scoring.score(tmp_path, {}, shuffle=1)
    assert scores.pop(("queries", "Label hits")) == 0.5
    assert list(scores.values()) == [1.0] * 5


def test_only_a_tuned_number_can_be_varied():
    assert quality.read_variation("JOIN_FIT=0.1,0.2") == [{"JOIN_FIT": 0.1}, {"JOIN_FIT": 0.2}]
    with pytest.raises(ValueError, match="JOIN_FAT"):
        quality.read_variation("JOIN_FAT=0.1")
