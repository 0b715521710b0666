import random
from itertools import product

import pytest

from streamclust import Clusterer, InputError
from streamclust.core.engine.alerts import AlertRules
from tests.bursts import ferries, steady


def alerts_of(items, algorithm="hybrid", window=None, **rules):
    clusterer = Clusterer(algorithm, window=window)
    clusterer.tune_alerts(**rules)
    clusterer.add_many(items)
    return clusterer.alerts()


def test_a_burst_raises_one_alert_with_its_counts_and_samples():
    burst = ferries(40)
    (alert,) = alerts_of(steady(600) + burst)
    first = burst[:5]
    assert (alert.id, alert.kind, alert.count, alert.among, alert.before) == (1, "new", 5, 5, 0)
    assert "ferry" in alert.label.lower() and alert.snippets == tuple(each["id"] for each in first)
    assert (alert.since, alert.time) == (first[0]["time"], first[-1]["time"])
    assert [(s.text, s.url) for s in alert.samples] == [(each["text"], each["url"]) for each in first[:1:-1]]


def test_a_story_that_falls_into_several_clusters_has_one_alert():
    clusterer = Clusterer()
    clusterer.add_many(steady(600) + ferries(60, letters=2))
    assert sum(cluster.members[0][0] == "f" and cluster.size > 4 for cluster in clusterer.clusters()) > 1
    assert len(clusterer.alerts()) == 1


def test_a_story_whose_clusters_are_each_too_small_is_found_by_its_words():
    clusterer = Clusterer()
    clusterer.tune_alerts(least_size=14)
    clusterer.add_many(steady(600) + ferries(60, letters=2))
    (alert,) = clusterer.alerts()
    assert alert.size < 14 <= alert.count and all(id.startswith("f") for id in alert.snippets)


def test_two_stories_at_once_have_an_alert_each():
    floods = [
        each["text"].replace("Ferry crossing cancelled", "River floods village") for each in ferries(8, 50)
    ]
    stream = [each for pair in zip(ferries(8), floods, strict=True) for each in pair]
    assert len(alerts_of(steady(600) + stream)) == 2


def test_a_topic_alerts_again_only_after_it_has_calmed_down():
    stream = steady(600) + ferries(8) + steady(900, seed=1) + ferries(20, start=8)
    assert [alert.kind for alert in alerts_of(stream)] == ["new", "rising"]


def thinned(story, gap):
    return [each for n, snippet in enumerate(story) for each in (*steady(gap, seed=n), snippet)]


def test_a_surge_within_a_story_that_goes_on_is_the_same_burst():
    stream = steady(6000) + ferries(6) + thinned(ferries(50, 6), 14) + thinned(ferries(20, 56), 1)
    assert len(alerts_of(stream)) == 1


def test_a_second_outage_after_a_short_silence_has_its_own_alert():
    stream = steady(3000) + ferries(25) + steady(550, seed=1) + ferries(25, start=25)
    assert len(alerts_of(stream)) == 2


@pytest.mark.parametrize(("lasting", "gap"), [(30, 0), (150, 2)])
def test_a_topic_that_came_to_stay_can_still_burst(lasting, gap):
    stream = steady(3000) + thinned(ferries(lasting), 30) + thinned(ferries(60, lasting), gap)
    assert [alert.kind for alert in alerts_of(stream)] == ["new", "rising"]


@pytest.mark.parametrize("window", [None, 150])
def test_a_steady_stream_raises_none(window):
    assert alerts_of(steady(20_000), window=window) == []


def test_nothing_is_raised_while_a_stream_starts():
    assert alerts_of(steady(150) + ferries(12)) == []


@pytest.mark.parametrize(("algorithm", "window"), list(product(["hybrid", "stc"], [None, 250])))
def test_batches_readers_and_restarts_change_no_alert(algorithm, window, tmp_path):
    stream = steady(520) + ferries(12, author=lambda n: f"user{n // 2}") + steady(900, seed=1)
    stream += ferries(20, start=12) + steady(300, seed=2)
    clusterer, found, chance, at = Clusterer(algorithm, window=window), [], random.Random(0), 0
    while at < len(stream):
        clusterer.add_many(stream[at : (at := at + chance.choice([1, 1, 2, 7]))])
        found += clusterer.alerts()
        if 515 < at < 535:
            clusterer.clusters()
            clusterer.save(tmp_path)
            clusterer = Clusterer.load(tmp_path)
    assert len(found) >= 2 and found == alerts_of(stream, algorithm, window)


def test_indexing_a_state_anew_keeps_its_alerts_and_raises_none(tmp_path):
    clusterer = Clusterer()
    clusterer.add_many(steady(600) + ferries(8))
    clusterer.save(tmp_path)
    retuned = Clusterer.load(tmp_path, granularity=1.2)
    retuned.add_many(ferries(8, start=8))
    assert retuned.alerts() == clusterer.alerts() != []


@pytest.mark.parametrize("settings", [{"granularity": 1.2}, {}])
def test_the_count_of_arrivals_outlasts_indexing_anew(settings, tmp_path):
    clusterer = Clusterer(window=500)
    clusterer.add_many(steady(2000))
    clusterer.save(tmp_path)
    for cache in () if settings else tmp_path.glob("*.cache"):
        cache.unlink()
    clusterer = Clusterer.load(tmp_path, **settings)
    clusterer.add_many(ferries(8))
    assert [alert.arrival for alert in clusterer.alerts()] == [2005]


def test_after_a_change_of_window_a_restart_changes_nothing(tmp_path):
    Clusterer(window=300).save(tmp_path)
    resized, fresh = Clusterer.load(tmp_path, window=3000), Clusterer(window=3000)
    for clusterer in resized, fresh:
        clusterer.add_many(steady(600) + ferries(8))
    assert resized.engine.structures()[-1].control == fresh.engine.structures()[-1].control


def test_copies_and_one_authors_repeats_count_once():
    assert alerts_of(steady(600) + ["Ferry crossing cancelled as gales close the harbour"] * 30) == []
    assert alerts_of(steady(600) + ferries(30, author=lambda n: {"id": n % 3})) == []
    assert [alert.count for alert in alerts_of(steady(600) + ferries(30, author=lambda n: n // 2))] == [5]


def test_an_author_of_the_whole_stream_is_a_feed():
    stream = [{"text": text, "fields": {"author": "desk"}} for text in steady(600)]
    assert len(alerts_of(stream + ferries(8, author=lambda _: "desk"))) == 1


def test_rules_change_what_is_raised():
    def counts(size, **rules):
        return [alert.count for alert in alerts_of(steady(600) + ferries(size), **rules)]

    assert (counts(12, least_size=9), counts(8, least_size=9)) == ([9], [])
    assert counts(12, sensitivity=0.4)[0] > 5
    assert (counts(3), counts(3, watch=["FERRY"]), counts(3, watch=["piano"])) == ([], [3], [])
    assert (counts(12, ignore="ferry crossing"), counts(12, ignore="fer")) == ([], [5])


def test_a_word_is_found_in_a_script_without_spaces():
    finds = AlertRules(watch=("停电", "outage")).watches
    assert finds("城市停电了") and finds("two outages.") and not finds("routage")


@pytest.mark.parametrize("rules", [{"least_size": 1}, {"sensitivity": float("nan")}, {"watch": [" "]}])
def test_bad_rules_are_refused(rules):
    with pytest.raises(InputError):
        Clusterer().tune_alerts(**rules)


def test_a_muted_cluster_raises_nothing():
    clusterer, burst = Clusterer(), ferries(12)
    clusterer.mute(clusterer.add_many(steady(600) + burst[:3])[-1].cluster_id)
    clusterer.add_many(burst[3:])
    assert clusterer.alerts() == []


def test_a_muted_story_raises_nothing_through_a_small_cluster_with_its_words():
    clusterer, burst = Clusterer(), ferries(20)
    cluster_id = clusterer.add_many(steady(2000) + burst[:3])[-1].cluster_id
    clusterer.mute(cluster_id)
    clusterer.add_many(burst[3:])
    clusterer.add_many(f"Ferry passengers demand refunds: {each['text'][26:]}" for each in ferries(4, 20))
    assert clusterer.cluster_of(len(clusterer)) not in (None, cluster_id)
    assert clusterer.alerts() == []


@pytest.mark.parametrize("later", [0, 400])
def test_deletion_reaches_samples_and_labels_also_beyond_the_window(later):
    clusterer, burst = Clusterer(window=300), ferries(5)
    clusterer.add_many(steady(600) + burst + steady(later))
    clusterer.delete([each["id"] for each in burst])
    (alert,) = clusterer.alerts()
    assert "ferry" not in repr(alert).lower() and alert.snippets == alert.samples == ()


def test_deleting_an_alerts_snippets_does_not_repeat_it():
    clusterer = Clusterer()
    clusterer.add_many(steady(3000) + ferries(20))
    clusterer.delete(clusterer.alerts()[0].snippets)
    clusterer.add_many(ferries(20, start=20))
    assert clusterer.alerts() == []


def test_a_batch_method_says_that_it_raises_none():
    with pytest.raises(InputError, match="raise alerts"):
        Clusterer("kmeans").alerts()
