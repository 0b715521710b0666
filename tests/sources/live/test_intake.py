from streamclust.sources.fields import FieldNames
from streamclust.sources.live.backlog import BacklogPage
from streamclust.sources.live.intake import Intake, Traits
from tests.sources.live.harness import follow, nothing, replies

API = "json+http://HOST/"


def items(ids, texts):
    return [{"id": id, "text": text} for id, text in zip(ids, texts.split(), strict=True)]


def test_a_known_id_with_any_other_text_is_a_new_version():
    got = follow(API, replies(items("ab", "roof door"), items("ab", "lift gate")), steps=[nothing])
    assert got.ids == [*"abab"]


def test_a_lone_item_that_changes_keeps_its_id():
    assert follow(API, replies(items("a", "roof"), items("a", "door")), steps=[nothing]).ids == ["a", "a"]


def test_one_id_on_all_items_is_no_id_even_after_a_restart():
    first = follow(API, replies(items("a", "roof"), items("aaa", "roof door lift")), steps=[nothing])
    later = follow(
        API, replies(items("a", "gate"), items("aa", "gate door")), steps=[nothing], cursor=first.cursor
    )
    assert first.ids + later.ids == ["a", "#2", "#3", "#4"]
    assert "the same id" in first.said


def test_a_stream_with_one_id_on_all_items_loses_none():
    intake, kept = Intake("stream", "", Traits(remembered=10), None, {}), {}
    for record in items("aaaa", "roof door lift gate"):
        kept |= {
            s.id: s.text for s in intake.batch([BacklogPage([record], None, 0, 0)], FieldNames()).snippets
        }
    assert sorted(kept.values()) == ["door", "gate", "lift", "roof"]
