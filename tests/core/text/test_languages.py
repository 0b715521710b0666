import random
import re
import subprocess
import sys
from itertools import groupby
from pathlib import Path

import pytest

from streamclust import Clusterer
from streamclust.core.text.corpus import words_of
from streamclust.core.text.languages import ENGLISH, LANGUAGES, word_list
from streamclust.core.text.rules import folded_words


def read_samples():
    _, *parts = re.split(r"\[(.*)\]\n", Path(__file__).with_name("samples.txt").read_text(encoding="utf-8"))
    lines = ([line.split(": ") for line in part.splitlines()] for part in parts[1::2])
    return {
        name: {word: texts.split(" | ") for word, texts in topics}
        for name, topics in zip(parts[::2], lines, strict=True)
    }


SAMPLES = read_samples()


def in_turn(name):
    return [text for row in zip(*SAMPLES[name].values(), strict=True) for text in row]


def filled(texts, **settings):
    clusterer = Clusterer(**settings)
    clusterer.add_many({"id": text, "text": text} for text in texts)
    return clusterer


def found(clusterer, query):
    return {hit.id for hit in clusterer.search(query, limit=50).snippets}


@pytest.mark.parametrize("name", SAMPLES)
def test_topics_are_found_and_named_without_a_language_being_given(name):
    labels = {frozenset(cluster.members): cluster.label for cluster in filled(in_turn(name)).clusters()}
    assert set(labels) == set(map(frozenset, SAMPLES[name].values()))
    for word, texts in SAMPLES[name].items():
        assert folded_words(word)[0] in "".join(folded_words(labels[frozenset(texts)]))


def test_batches_do_not_show_in_a_stream_of_many_scripts():
    texts = [text for name in SAMPLES for text in in_turn(name)]
    random.Random(1).shuffle(texts)
    singly = Clusterer()
    for text in texts:
        singly.add(text, id=text)
    singly.check_invariants()
    assert singly.clusters() == filled(texts).clusters()


@pytest.mark.parametrize("name", [name for name in SAMPLES if "list" not in name])
def test_only_a_language_without_a_list_has_suspects(name):
    snippets = filled(in_turn(name)).engine.pipeline.corpus.snippets
    assert not snippets.rows["unlisted"][4:].any()  # The first few may mislead.


def test_a_short_subject_is_cleared_of_suspicion():
    rng = random.Random(2)

    def word(letters):
        return "".join(rng.choices("ბგდევზთკლმნოპრსტ", k=letters))

    subjects = {word(3): [word(7) for _ in range(12)] for _ in range(6)}
    particles = [word(2) for _ in range(4)]
    texts = [
        " ".join([subject, *rng.sample(particles, 2), *rng.sample(subjects[subject], 3)])
        for subject in rng.choices(list(subjects), k=400)
    ]
    clusterer = filled(texts)
    assert clusterer.engine.pipeline.corpus.snippets.rows["unlisted"].any()
    terms = words_of(clusterer.engine.pipeline.corpus, 1)["term"]
    subject, *others = clusterer.engine.clustering().algorithm.vectors.terms.rows["doubt"][terms[:3]]
    assert subject < 0.1 and min(others) > 0.8


def test_english_keywords_are_no_unknown_language():
    texts = [
        "php sql query error",
        "css div layout broken",
        "git ssh key denied",
        "dog park dog food dog",
    ] * 3
    pipeline = filled(f"{text} {number}" for number, text in enumerate(texts)).engine.pipeline
    assert not pipeline.corpus.snippets.rows["unlisted"].any()
    assert set(pipeline.reader.vocabulary.forms.rows["language"].tolist()) == {ENGLISH}


def test_a_long_run_of_korean_endings_is_read():
    clusterer = filled(["배송 " + "하다고" * 200 + "꽃", "배송이 늦어요"])
    assert len(found(clusterer, "배송")) == 2


def test_a_lone_character_finds_the_words_that_have_it():
    texts = ["动物园大熊猫幼崽满月", "我的猫不吃东西", "小区里的流浪猫越来越多", "电动汽车充电桩不够用"]
    clusterer = filled(texts)
    assert found(clusterer, "猫") == set(texts[:3])
    assert found(clusterer, "熊猫") == {texts[0]}
    assert found(clusterer, "汽车") == found(clusterer, "车") == {texts[3]}
    clusterer.delete(texts[0])
    assert found(clusterer, "熊") == set()


def test_related_words_are_whole():
    related = {word.word for word in filled(in_turn("chinese")).related("模型", limit=50)}
    assert {"人工智能", "发布会"} <= related
    assert not related & {"工智", "能大", "布会"}


def test_own_stop_words_are_cut_as_the_text_is():
    assert found(filled(in_turn("chinese"), stop_words=["快递"]), "快递") <= {"快递员把包裹弄丢了"}


def test_the_languages_of_a_script_stand_together_and_have_lists():
    scripts = [script for script, _ in groupby(language.script for language in LANGUAGES)]
    assert len(scripts) == len(set(scripts))
    assert all(index < 31 for index, language in enumerate(LANGUAGES) if language.letters), "a bit for each"
    assert all(len(word_list(language.name)) > 30 for language in LANGUAGES)


def test_spaced_text_loads_no_dictionary():
    program = (
        "import sys, streamclust; streamclust.Clusterer(query='café').add('“Café” в Москве');"
        "print([name for name in sys.modules if 'jieba' in name or 'icu4py' in name or 'segmenting' in name])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
