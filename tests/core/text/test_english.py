"""The light stemmer, against Snowball."""

import re
from collections import defaultdict
from itertools import combinations

import pytest
import Stemmer
from hypothesis import given
from hypothesis import strategies as st

from streamclust import Clusterer
from streamclust.core.text.corpus import words_of
from streamclust.core.text.english import stem


def light(word):
    text = bytearray(word.encode())
    return bytes(text[: stem(text, 0, len(text))])


@pytest.mark.parametrize(
    "family",
    [
        "study studies studied studying",
        "run runs running",
        "hope hopes hoped hoping",
        "box boxes",
        "class classes",
        "virus viruses",
        "install installed installation installer",
        "connect connects connection connected",
        "manage managing management manager",
        "cancel cancelled canceled",
        "movie movies",
    ],
)
def test_a_family_has_one_stem(family):
    assert len(set(map(light, family.split()))) == 1


@pytest.mark.parametrize("pair", ["plan plane", "hop hope", "car care", "ear early", "bus bu", "win wing"])
def test_other_words_stay_apart(pair):
    assert len(set(map(light, pair.split()))) == 2


def test_it_joins_nearly_the_pairs_that_snowball_does(recordings):
    text = " ".join(f"{row['title']} {row['text']}" for rows in recordings.values() for row in rows)

    def pairs(stemmer):
        families = defaultdict(list)
        for word in sorted(set(re.findall("[a-z]{3,}", text.lower()))):
            families[stemmer(word)].append(word)
        return {pair for family in families.values() for pair in combinations(family, 2)}

    ours, theirs = pairs(light), pairs(Stemmer.Stemmer("english").stemWord)
    assert len(ours & theirs) > 0.9 * max(len(ours), len(theirs)) > 300


ENDINGS = st.sampled_from(["", "s", "es", "ed", "ing", "ly", "ations", "ement", "y", "ll"])


@given(st.lists(st.tuples(st.text("aeiltzé", min_size=1, max_size=7), ENDINGS), min_size=1, max_size=9))
def test_a_stop_word_is_stemmed_as_the_texts_are_and_rules_change_no_other_term(parts):
    words = ["q" + start + ending for start, ending in parts]

    def keys(**settings):
        clusterer = Clusterer(language="en", **settings)
        clusterer.add(" ".join(words))
        corpus = clusterer.engine.pipeline.corpus
        return corpus.terms.rows["key"][words_of(corpus, 1)["term"]].tolist()

    assert keys() == keys(stop_words=["unrelated"])
    assert Clusterer(language="en", stop_words=words).add(" ".join(words)).cluster_id is None


@pytest.mark.parametrize("word", ["abỻing", "abࠠed"])
def test_a_character_that_ends_in_two_equal_bytes_is_not_cut(word):
    assert Clusterer(language="english").add(f"The {word}").cluster_id == 1
