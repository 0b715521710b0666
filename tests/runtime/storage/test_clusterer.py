from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pytest

from streamclust import Clusterer, InputError
from streamclust.core.online import ALGORITHMS


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_loaded_clusterer_goes_on_as_the_saved_one_does(tmp_path, stream, algorithm):
    saved = loaded = Clusterer(algorithm, query="storm", window=700, synonyms={"gale": "storm"})
    for part in (stream[:0], stream[:600], stream[600:]):
        given = saved.add_many(part)
        assert loaded is saved or loaded.add_many(part) == given
        loaded.save(tmp_path / "state")
        loaded = Clusterer.load(str(tmp_path / "state"))
        assert loaded.report() == saved.report()
    assert len(list((tmp_path / "state").glob("*.cache"))) == 1


def test_fields_come_back_as_they_were(tmp_path):
    when = datetime(2026, 3, 1, 12, tzinfo=UTC)
    fields = {
        "at": [when, date(2026, 3, 1), time(9), timedelta(days=2)],
        7: -(2**90),
        "\ud83d": Decimal("1.10"),
    }
    clusterer = Clusterer()
    clusterer.add("Half an emoji \ud83d", id="\udc00", fields=fields)
    clusterer.add("Numbers", id="b", fields={(1, 2): np.int64(3)})
    clusterer.add_many(["Filler"] * 600)
    clusterer.save(tmp_path)
    loaded = Clusterer.load(tmp_path)
    assert loaded.snippet("\udc00") == clusterer.snippet("\udc00")
    assert loaded.snippet("b").fields == {(1, 2): 3}


def test_a_failed_save_keeps_the_earlier_one(tmp_path):
    clusterer, endless = Clusterer(), {}
    clusterer.add("Ferry cancelled")
    clusterer.save(tmp_path)
    endless["self"] = endless
    clusterer.add("Ferry delayed", fields=endless)
    with pytest.raises(InputError, match="fields cannot be saved"):
        clusterer.save(tmp_path)
    assert len(Clusterer.load(tmp_path)) == 1


def test_wrong_paths_are_named_and_nothing_is_made(tmp_path):
    with pytest.raises(InputError, match="no saved state"):
        Clusterer.load(tmp_path / "typo")
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(InputError, match="is a file"):
        Clusterer().save(tmp_path / "notes")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
