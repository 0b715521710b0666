"""Exports and replies as services shape them. The samples are model-written."""

import json

import pytest

from streamclust.errors import InputError

TEXTS = ["The café lift is broken", "No seats on the late train", "Ticket gates reject my card"]


def listing(kind, items):
    return {
        "kind": "Listing",
        "data": {"after": None, "children": [{"kind": kind, "data": i} for i in items]},
    }


def tree(text):
    return {"type": "doc", "content": [{"type": "paragraph", "content": [{"type": "text", "text": text}]}]}


ISSUES = [
    {
        "id": str(n),
        "fields": {"summary": "Fault", "description": tree(text), "status": {"description": "Open now"}},
    }
    for n, text in enumerate(TEXTS)
]
PEOPLE = [{"name": "First Person"}, {"name": "Second Person"}]
MESSAGES = [{"sender_name": "A", "content": text.encode().decode("latin-1")} for text in TEXTS]
THREAD = [{"body": TEXTS[1], "replies": listing("t1", [{"body": TEXTS[2], "replies": ""}])}]
EXPORTS = {
    "jira": {"expand": "names", "total": 3, "issues": ISSUES},
    "jira pages": [{"total": 3, "issues": ISSUES[:2]}, {"total": 3, "issues": ISSUES[2:]}],
    "reddit": listing("t3", [{"title": "Fault", "selftext": text} for text in TEXTS]),
    "reddit thread": [listing("t3", [{"title": "Fault", "selftext": TEXTS[0]}]), listing("t1", THREAD)],
    "messenger": {"participants": PEOPLE, "title": "Second Person", "messages": MESSAGES},
    "slack": {"ok": True, "messages": [{"type": "message", "text": text} for text in TEXTS]},
    "telegram": {"name": "Riders", "id": 5, "messages": [{"id": n, "text": t} for n, t in enumerate(TEXTS)]},
    "graphql": {"data": {"repository": {"issues": {"edges": [{"node": {"body": text}} for text in TEXTS]}}}},
    "described": {"title": "Poll", "description": "Run in May", "items": [{"text": text} for text in TEXTS]},
    "status": {"message": "All went well", "data": [{"text": text} for text in TEXTS]},
    "unusual names": {"survey": "s1", "responses": [{"why": text} for text in TEXTS]},
    "titled, unusual names": {"title": "Poll", "responses": [{"why": text} for text in TEXTS]},
    "bare texts": {"count": 3, "answers": TEXTS},
}


@pytest.mark.parametrize("export", EXPORTS)
@pytest.mark.parametrize(("indent", "end"), [(None, ""), (None, "\n"), (2, "\n")])
def test_the_records_are_found(read, write, export, indent, end):
    assert read(write("a.json", json.dumps(EXPORTS[export], indent=indent) + end)).texts == TEXTS


def test_a_nested_summary_is_the_title(read, write):
    assert read(write("a.json", json.dumps(EXPORTS["jira"]))).snippets[0][:3] == (TEXTS[0], "0", "Fault")


@pytest.mark.parametrize(
    "record",
    [
        {"title": "Fault", "body": "Lift broken", "comments": [{"body": text} for text in TEXTS]},
        {"id": "1", "fields": {"summary": "Fault", "description": tree("Lift broken")}},
    ],
)
def test_a_lone_record_is_no_wrapper(read, write, record):
    assert read(write("a.json", json.dumps(record))).texts == ["Lift broken"]


@pytest.mark.parametrize("beside", [{}, {"id": "q"}, {"title": "Fault"}])
@pytest.mark.parametrize("as_array", [False, True])
def test_a_path_into_a_list_keeps_the_records_whole(read, read_rows, write, beside, as_array):
    rows = [beside | {"answers": [{"body": text}, {"body": "Same here"}]} for text in TEXTS]
    path = "answers.body"
    result = read(write("a.json", json.dumps(rows)), text=path) if as_array else read_rows(rows, text=path)
    assert result.texts == [f"{text}\nSame here" for text in TEXTS]


def test_a_twitter_archive(read, write):
    tweets = [
        {"tweet": {"id_str": "7", "created_at": "Thu Jan 01 00:01:00 +0000 1970", "full_text": TEXTS[0]}}
    ]
    result = read(write("tweets.js", "window.YTD.tweets.part0 = " + json.dumps(tweets, indent=2)))
    assert (result.ids, result.texts, result.times) == (["7"], TEXTS[:1], [60])


@pytest.mark.parametrize("key", ["tickets", "data"])
def test_an_empty_usual_list_does_not_hide_the_records(read, write, key):
    texts = ["The lift is broken", "No seats left"]
    export = {"items": [], key: [{"body": text} for text in texts]}
    assert read(write("a.json", json.dumps(export))).texts == texts


def test_the_errors_of_an_empty_reply_are_no_records(read, write):
    reply = {"data": [], "errors": [{"message": "Too many requests"}, {"message": "Try again later"}]}
    with pytest.raises(InputError):
        read(write("a.json", json.dumps(reply)))
