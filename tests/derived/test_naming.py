"""A user's function as the labeller."""

import asyncio
import threading

import pytest

import streamclust
from streamclust import Clusterer, InputError, TextClusterer

ROOF = ["Roof leak by the chimney", "Roof leak again", "Roof leak after rain"]
PIANO = ["Piano tuning wanted", "Piano tuning prices"]
PATIENCE = 60


class Model:
    """Names by subject, and can be held in mid-call."""

    def __init__(self, held=False):
        self.calls, self.entered, self.go = [], threading.Event(), threading.Event()
        if not held:
            self.go.set()

    def __call__(self, phrases, snippets):
        self.calls.append((phrases, snippets))
        self.entered.set()
        assert self.go.wait(PATIENCE)
        return "Building" if "Roof" in snippets[0] else "Music"


def filled(labeller, algorithm="hybrid", **settings):
    clusterer = Clusterer(algorithm, labeller=labeller, **settings)
    clusterer.add_many(ROOF + PIANO)
    return clusterer


def labels(clusterer, **how):
    return [cluster.label for cluster in clusterer.clusters(**how)]


def finish_background():
    for thread in threading.enumerate():
        if thread.name == "streamclust labeller":
            thread.join(PATIENCE)


READERS = {
    "clusters": lambda c: c.clusters(1)[0].label,
    "report": lambda c: c.report()["clusters"][0]["label"],
    "events": lambda c: next(e.label for e in c.events() if e.cluster_id == c.cluster_of(1)),
    "explain": lambda c: c.explain(1).label,
    "search": lambda c: c.search("roof").clusters[0].label,
    "similar": lambda c: c.similar("roof leak").clusters[0].label,
    "feedback": lambda c: c.feedback(iter([1])).clusters[0].label,
    "repr": lambda c: repr(c).splitlines()[1].split()[2],
}


@pytest.mark.parametrize("first", READERS)
def test_every_reader_gets_the_name_from_one_call(first):
    clusterer = filled(model := Model())
    assert not model.calls
    assert READERS[first](clusterer) == "Building"
    assert {read(clusterer) for name, read in READERS.items() if name != first} == {"Building"}
    assert len(model.calls) == 2


def test_only_the_clusters_that_are_read_are_named():
    filled(model := Model()).clusters(1)
    [(phrases, snippets)], built_in = model.calls, filled(None).clusters()[0]
    assert phrases == [built_in.label, *built_in.phrases]
    assert sorted(snippets) == sorted(ROOF)


@pytest.mark.parametrize("window", [None, 8])
def test_it_is_asked_again_only_after_a_real_change(window):
    clusterer = filled(model := Model(), window=window)
    clusterer.explain(1)
    clusterer.add_many(["Roof leak today"] * 3)
    clusterer.explain(1)
    assert len(model.calls) == 1
    clusterer.add_many(["Roof leak today"] * 2)
    clusterer.explain(10)
    assert len(model.calls) == 2


def test_a_live_reader_and_arrivals_go_on_during_a_call():
    clusterer, built_in = filled(model := Model(held=True)), labels(filled(None))
    assert labels(clusterer, wait=False) == built_in
    assert model.entered.wait(PATIENCE)
    clusterer.add("Roof leak today")
    clusterer.events(wait=False)
    model.go.set()
    finish_background()
    assert {e.label for e in clusterer.events(wait=False) if e.type == "relabelled"} == {"Building", "Music"}
    assert len(model.calls) == 2


def test_a_waiting_reader_holds_up_no_arrival_and_repeats_no_call():
    clusterer, seen = filled(model := Model(held=True)), []
    readers = [threading.Thread(target=lambda: seen.append(labels(clusterer))) for _ in range(2)]
    for reader in readers:
        reader.start()
    assert model.entered.wait(PATIENCE)
    clusterer.add("Roof leak today")
    model.go.set()
    for reader in readers:
        reader.join(PATIENCE)
    assert seen == [["Building", "Music"]] * 2
    assert len(model.calls) == 2


def test_the_function_may_read_the_clusterer():
    clusterer = filled(lambda phrases, snippets: f"{len(snippets)} in {len(clusterer.clusters())}")
    assert labels(clusterer) == ["3 in 2", "2 in 2"]


def test_a_rename_wins():
    clusterer = filled(model := Model())
    clusterer.rename(clusterer.cluster_of(1), "Music")
    assert labels(clusterer) == ["Music", f"Music ({clusterer.cluster_of(4)})"]
    assert len(model.calls) == 1
    clusterer.rename(clusterer.cluster_of(1), "")
    assert labels(clusterer) == ["Building", "Music"]


def test_no_two_clusters_share_a_name():
    clusterer = filled(lambda *_: " Jobs\n")
    assert labels(clusterer) == ["Jobs", f"Jobs ({clusterer.cluster_of(4)})"]
    other = labels(filled(None))[1]
    clusterer = filled(lambda _, snippets: other if "Roof" in snippets[0] else None)
    assert labels(clusterer) == [other, f"{other} ({clusterer.cluster_of(4)})"]


@pytest.mark.parametrize("bad", [OSError("no route"), 7, "", " \n", "x" * 201])
def test_a_failure_is_logged_and_can_be_tried_again(bad, caplog):
    answers = [bad, "Music", "Building"]

    def labeller(phrases, snippets):
        if isinstance(answer := answers.pop(0), Exception):
            raise answer
        return answer

    clusterer = filled(labeller)
    assert labels(clusterer) == labels(clusterer) == [labels(filled(None))[0], "Music"]
    assert caplog.text.count("The labeller failed") == 1
    clusterer.relabel()
    assert labels(clusterer) == ["Building", "Music"]
    answers += ["A", "B"]
    clusterer.relabel(everything=True)
    assert labels(clusterer) == ["A", "B"]


@pytest.mark.parametrize("labeller", ["a model", asyncio.sleep])
def test_what_cannot_be_called_is_refused(labeller):
    with pytest.raises(InputError, match="The labeller is"):
        Clusterer(labeller=labeller)


@pytest.mark.parametrize("during_the_call", [False, True])
def test_a_deleted_snippet_leaves_the_name(during_the_call):
    model = Model(held=during_the_call)
    clusterer = filled(lambda phrases, snippets: model(phrases, snippets) and " ".join(snippets))
    clusterer.clusters(1, wait=not during_the_call)
    assert model.entered.wait(PATIENCE)
    clusterer.delete(1)
    model.go.set()
    finish_background()
    assert "chimney" not in str(labels(clusterer, wait=False))
    assert "after rain" in clusterer.explain(2).label


def test_a_deletion_drops_a_word_that_came_through_the_phrases():
    clusterer = Clusterer(labeller=lambda phrases, _: phrases[0].upper())
    clusterer.add_many(["because of " * 60 + "roof leak " + word for word in ("the", "of", "a", "an")])
    clusterer.add_many(PIANO)
    roof = clusterer.cluster_of(1)
    assert clusterer.explain(1).label.isupper() and clusterer.explain(5).label.isupper()
    [unread, *_] = {"1", "2", "3", "4"} - set(clusterer.engine.clustering().suggestions.by_id[roof].shown)
    clusterer.delete(unread)
    assert list(clusterer.engine.clustering().given) == [clusterer.cluster_of(5)]


def test_names_are_saved_and_a_deletion_erases_them(tmp_path):
    clusterer = filled(lambda _, snippets: "Zanzibar" if "Roof" in snippets[0] else "Music")
    clusterer.clusters()
    clusterer.save(tmp_path)
    assert labels(Clusterer.load(tmp_path, labeller=(model := Model()))) == ["Zanzibar", "Music"]
    assert not model.calls
    plain = Clusterer.load(tmp_path)
    assert labels(plain) == ["Zanzibar", "Music"]
    plain.delete(1)
    plain.save(tmp_path)
    assert not any(b"Zanzibar" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    plain.add_many(["Piano tuning today"] * 3)
    assert "Music" not in labels(plain)


def test_names_follow_a_batch_method_that_renumbers():
    clusterer = filled(model := Model(), "kmeans")
    assert labels(clusterer) == ["Building", "Music"]
    clusterer.add_many(["Piano tuning", "Piano tuning now"])
    assert labels(clusterer) == ["Music", "Building"]
    assert len(model.calls) == 2


def test_the_other_ways_in():
    assert streamclust.cluster(ROOF + PIANO, labeller=Model()) == ["Building"] * 3 + ["Music"] * 2
    assert labels(TextClusterer(labeller=Model()).fit(ROOF + PIANO).clusterer_) == ["Building", "Music"]

    async def texts():
        for text in ROOF:
            yield text

    async def report():
        stream = streamclust.stream(texts(), Clusterer(labeller=Model()))
        assert len([assignment async for assignment in stream]) == 3
        return stream.report()

    assert asyncio.run(report())["clusters"][0]["label"] == "Building"
