"""A stock title joins nothing, while a thread's subject and a syndicated headline join their snippets."""

import random
from collections import Counter

import pytest
from sklearn.metrics import adjusted_rand_score

from streamclust import Clusterer


def tickets(count, seed=0):
    """Each is on one of many subjects, and has words of its own, so that a title can outweigh the rest."""
    rng = random.Random(seed)
    for n in range(count):
        subject = rng.randrange(30)
        words = [f"subject{subject}w{i}x" for i in rng.sample(range(6), 2)]
        yield subject, {"text": " ".join([*words, f"own{n}x"])}


def homes(rows):
    clusterer = Clusterer()
    clusterer.add_many(rows)
    return clusterer, [clusterer.cluster_of(id) or -id for id in range(1, len(rows) + 1)]


def among_tickets(rows):
    """The clusters of these rows, when five tickets come before each."""
    others = (row for _, row in tickets(5 * len(rows)))
    return homes([each for row in rows for each in (*(next(others) for _ in range(5)), row)])[1][5::6]


@pytest.mark.parametrize("title", ["Contact form", "Enquiry", "Website message {}"])
def test_a_stock_title_makes_no_topic_even_of_its_first_holders(title):
    subjects, rows = zip(*tickets(600), strict=True)
    titled = [row | {"title": title.format(1000 + n)} if n % 6 == 0 else row for n, row in enumerate(rows)]
    clusterer, found = homes(titled)
    assert adjusted_rand_score(subjects, found) > adjusted_rand_score(subjects, homes(rows)[1]) - 0.03
    assert not [each.label for each in clusterer.clusters() if title.split()[0].lower() in each.label.lower()]


def test_a_subject_joins_a_thread_whose_replies_share_nothing():
    rows = [{"title": "Re: Warehouse lease", "text": f"reply{n}x answer{n}x remark{n}x"} for n in range(10)]
    assert len(set(among_tickets(rows))) == 1


def test_a_subject_joins_a_long_thread_that_takes_it_up_now_and_then():
    rows = [
        {"title": "Re: Warehouse lease", "text": f"reply{n}x answer{n}x " + ("lease" if n % 3 == 0 else "")}
        for n in range(60)
    ]
    assert len(set(among_tickets(rows))) == 1


def test_a_headline_joins_the_many_extracts_of_a_syndicated_story():
    rng, story = random.Random(0), [f"story{n}x" for n in range(14)]
    rows = [{"title": "Stranded whale saved", "text": " ".join(rng.sample(story, 6))} for _ in range(60)]
    rows.append({"title": "Stranded whale saved", "text": "Subscribers can watch the video"})
    assert Counter(among_tickets(rows)).most_common(1)[0][1] == len(rows)


def test_a_stock_title_counts_where_it_is_all_that_a_snippet_says():
    rows = [row | {"title": "Contact form"} for _, row in tickets(60)]
    found = homes([*rows, {"title": "Contact form", "text": "It is"}, {"title": "Contact form", "text": ""}])[
        1
    ]
    assert found[-1] == found[-2]
