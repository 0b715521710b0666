from itertools import count

import pytest
from sklearn.metrics import adjusted_rand_score

from streamclust import InputError, Snippet, cluster
from streamclust.core.config import Settings
from streamclust.core.engine import Clustering, Engine
from streamclust.derived.evaluation.comparison import Case, compare
from streamclust.derived.evaluation.forms import excerpts, keywords, vectors
from streamclust.derived.evaluation.runs import able, run
from streamclust.derived.evaluation.trial import summary


def test_an_excerpt_is_the_title_and_fifty_words():
    words = [f"w{n}" for n in range(80)]
    long, short = Snippet("<p>" + " ".join(words), title="Title"), Snippet("<b>a</b> few words")
    cut, kept, unspaced = excerpts([long, short, Snippet("火山" * 80)])
    assert (cut.title, cut.text.split(), kept, unspaced.text) == ("Title", words[:50], short, "火山" * 50)


def test_keywords_are_the_rarest_words_in_order():
    rare = "zebra yak wombat vulture tapir sloth raccoon quail panda otter"
    snippets = [Snippet(f"The lava and {rare}"), Snippet("the"), Snippet("of lava", title="Craters")]
    assert [snippet.text for snippet in keywords(snippets, Settings())] == [rare, "", "Craters lava"]
    assert vectors(snippets, Settings()).power(2).sum(axis=1) == pytest.approx([1, 0, 1])


def test_the_clocks_cover_arrivals_and_reading_but_not_loading(monkeypatch):
    now = [0]

    def costs(owner, name, seconds):
        method = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given: now.append(seconds(*given)) or method(*given))

    costs(Engine, "__init__", lambda *_: 1000)
    costs(Engine, "feed", lambda _, snippets: len(snippets))
    costs(Clustering, "clusters", lambda _: 100)
    outcome = run("kmeans", [Snippet("molten lava", id="same")] * 4, Settings(), lambda: sum(now))
    assert outcome == ([[0, 1, 2, 3]], ["Molten lava"], 104_000, 101_000)


def test_summary():
    assert summary([1, 2, 9]) == {"mean": 4, "min": 1, "max": 9, "range": 8, "mid_range": 5}


def test_a_method_that_cannot_take_the_input_is_left_out(caplog):
    assert able(Settings(("single-link", "kmeans")), 10**6) == ["kmeans"]
    assert "single-link" in caplog.text
    with pytest.raises(InputError, match="buckshot"):
        able(Settings(("single-link",)), 10**6)


def compared(*cases):
    return compare(cases, Settings(("kmeans",)), clock=count().__next__, progress=lambda *_: None)[0]


def test_scores_are_means_over_cases_of_the_judged_rows(recordings):
    cases, expected = [], []
    for query, rows in ("mercury", recordings["search"]), ("", recordings["news"]):
        cases.append(
            Case(query, [Snippet(r["text"], title=r["title"]) for r in rows], [r["truth"] for r in rows])
        )
        ids = cluster(rows, "kmeans", query=query).cluster_ids
        judged = [
            (r["truth"], id or -n) for n, (r, id) in enumerate(zip(rows, ids, strict=True)) if r["truth"]
        ]
        expected.append(adjusted_rand_score(*zip(*judged, strict=True)))
    assert compared(*cases)["ari"] == pytest.approx(sum(expected) / 2, abs=1e-4)


@pytest.mark.parametrize("shape, tolerance", [("{0} {1}", 1), ("{1} {0}", 0), ("{0}", None)])
def test_tolerance_shows_whether_the_topic_is_in_the_excerpt(shape, tolerance):
    snippets = [Snippet(shape.format(topic, "the " * 60)) for topic in ["molten lava", "violin sonata"] * 4]
    assert compared(Case("", snippets, None))["snippet_tolerance"] == tolerance
