"""A history is folded over many commits, and is whole after each of them."""

import random

from streamclust.core.config import Settings
from streamclust.core.engine import Engine
from streamclust.core.engine.wording import Wording
from streamclust.core.records import Snippet
from streamclust.derived.history import archive
from streamclust.runtime.storage import history
from streamclust.runtime.storage.values import pack, unpack


def contents(own):
    days = {number: [bytes(day.rows), day.summed, day.topics] for number, day in own.days.items()}
    return unpack(pack([own.head(), own.topics, days]))


def test_every_commit_is_small_and_leaves_the_whole_history(recordings, monkeypatch):
    monkeypatch.setattr(history, "FOLD_EVERY", 25)
    monkeypatch.setattr(archive, "_PIECE_BYTES", 100)
    monkeypatch.setattr(archive, "_PIECE_TOPICS", 2)
    dice, texts = random.Random(1), [row["text"] for row in recordings["tickets"]]
    engine, facts, heads = Engine(Settings(window=40)), {}, 0
    journal = history.Journal(engine, facts, "3d")
    for n in range(700):
        engine.feed([Snippet(dice.choice(texts), str(n), time=1.7e9 + 800 * n - dice.randrange(9000))])
        if at_once := n % 170 == 0:
            journal.history.erase([str(n - 60)], Wording(""))
        taken = unpack(pack(journal.take()))
        facts = {name: value for name, value in (facts | taken).items() if value is not None}
        heads += "history head" in taken and not at_once
        assert contents(history.archive_in(facts)) == contents(journal.history.archive)
        assert at_once or len(taken) <= 18
        if at_once:  # No spent piece is left with the erased text.
            assert len(facts) == 1 + sum(map(len, facts["history head"][1].values()))
        if n % 97 == 96:  # A kill, most often in the middle of a fold.
            engine = Engine(Settings(window=40))
            journal = history.Journal(engine, unpack(pack(facts)), None)
    assert heads >= 3
    facts = {name: value for name, value in (facts | journal.take(fold=True)).items() if value is not None}
    assert len(facts) == 1 + sum(map(len, facts["history head"][1].values()))
