import pytest

from streamclust.errors import InputError


def test_usual_names_in_any_case(read_rows):
    row = {"GUID": 0, "Headline": "Rain", "Full Text": ["Wet", "day"], "LINK": "u", "created_at": 9, "n": 1}
    result = read_rows([row])
    assert result.snippets == [("Wet\nday", "0", "Rain", "u", 9, row, None)]
    assert "text from 'Full Text', title from 'Headline', id from 'GUID'" in result.notes


def test_a_usual_name_must_hold_what_it_promises(read_rows):
    result = read_rows([{"comments": 4, "review": "Good value", "time": "10:30", "date": "1970-01-02"}])
    assert (result.texts, result.times) == (["Good value"], [86_400])


def test_titles_alone_are_enough(read_rows):
    result = read_rows([{"title": "Rain due", "publisher": "The Daily Drizzle"}])
    assert result.snippets[0][:3] == ("", "1", "Rain due")


def test_prose_is_found_under_any_name(read_rows):
    rows = [{"sku": f"a-{n}", "team": "Customer care north", "why": f"Part {n} came late"} for n in range(9)]
    assert read_rows(rows).texts[0] == "Part 0 came late"


def test_names_of_people_are_no_rival_to_prose(read_rows):
    assert read_rows([{"who": "Ann Lee", "why": "The box arrived wet"}]).texts == ["The box arrived wet"]


def test_a_summary_above_a_description_is_the_title(read_rows):
    snippet = read_rows([{"Summary": "Login fails", "Description": "Since Monday"}]).snippets[0]
    assert (snippet.title, snippet.text) == ("Login fails", "Since Monday")


def test_a_saved_error_reply_has_no_text(read_rows):
    with pytest.raises(InputError, match="'error', 'status'"):
        read_rows([{"error": {"reason": "no such index here"}, "status": 404}])


def test_two_fields_of_prose_are_ambiguous(read_rows):
    rows = [{"pros": "Light and very cheap", "cons": "Breaks in the rain"}]
    with pytest.raises(InputError, match=r"'pros' or 'cons'.*--text-field"):
        read_rows(rows)
    assert read_rows(rows, text="CONS").texts == ["Breaks in the rain"]


def test_dotted_paths_read_objects_and_lists(read_rows):
    rows = [{"a": {"parts": [{"v": "one"}, {"v": "two"}]}, "x.y": "key", "text": "unused"}]
    assert read_rows(rows, text="a.parts.v", title="a.parts.1.v", id="x.y").snippets[0][:3] == (
        "one\ntwo",
        "key",
        "two",
    )


def test_a_named_field_must_exist(read_rows):
    with pytest.raises(InputError, match=r"'bdy' \(found: 'title', 'body'\).*--text-field"):
        read_rows([{"title": "Rain", "body": "Wet day"}], text="bdy")


def test_nested_fields_count_only_beside_the_text(read_rows):
    author = {"id": 7, "url": "u", "description": "I like rain"}
    assert read_rows([{"text": "Wet day", "user": author}]).snippets[0][:4] == ("Wet day", "1", "", None)
    assert read_rows([{"_id": "a", "_source": {"body": "Wet day"}}]).snippets[0][:2] == ("Wet day", "a")


def test_fields_that_appear_later_are_used(read_rows):
    result = read_rows([{"text": "one"}] * 600 + [{"id": "z", "body": "two", "title": "Two"}])
    assert result.snippets[-1][:3] == ("two", "z", "Two")
    assert "title from 'title', id from 'id'" in result.notes


def test_empty_text_is_still_a_snippet(read_rows):
    assert read_rows([{"text": None}, {"text": ""}, {}, {"text": "one"}]).texts == ["", "", "", "one"]


ANSWERS = [f"The lift at gate {letter} is broken" for letter in "abcdefghijkl"]


@pytest.mark.parametrize("name", ["question", "message", "subject", "Comment"])
@pytest.mark.parametrize("values", [["What should we put right?"], ["Yes", "No"]])
@pytest.mark.parametrize("prose", ["answer", "feedback"])
def test_a_category_with_a_usual_name_yields_to_prose(read_rows, name, values, prose):
    result = read_rows([{name: values[n % len(values)], prose: text} for n, text in enumerate(ANSWERS)])
    assert [(s.title, s.text) for s in result.snippets] == [("", text) for text in ANSWERS]


def test_a_category_does_not_come_back_with_a_later_field(read_rows):
    rows = [{"subject": "Form", "body": f"Lift {n} is broken"} for n in range(600)]
    assert read_rows([*rows, rows[0] | {"url": "u"}]).snippets[-1].title == ""


def test_repeated_messages_stay_the_text_where_there_is_no_prose(read_rows):
    rows = [
        {"message": ("Disk full", "Link down")[n % 2], "owner": f"Ann {c}"} for n, c in enumerate("ABCDEFGH")
    ]
    assert read_rows(rows).texts[:2] == ["Disk full", "Link down"]


def test_a_constant_id_beside_the_text_yields_to_the_records_own(read_rows):
    rows = [{"id": f"p{n}", "name": {"id": "title", "title": text}} for n, text in enumerate(ANSWERS)]
    assert read_rows(rows).ids[:2] == ["p0", "p1"]


def test_a_logs_few_messages_do_not_yield_to_a_rare_field(read_rows):
    rows = [{"message": text} for text in ANSWERS * 4]
    rows[0] = rows[0] | {"details": "The motor drew too much current"}
    assert read_rows(rows).texts == ANSWERS * 4


def test_prose_is_found_one_level_down(read_rows):
    assert read_rows([{"form": {"why": text}} for text in ANSWERS]).texts == ANSWERS


@pytest.mark.parametrize(
    "tree",
    [
        {
            "type": "doc",
            "version": 1,
            "content": [
                {
                    "type": "paragraph",
                    "content": [
                        {"type": "text", "text": "Lift bro"},
                        {"type": "text", "text": "ken", "marks": [{"type": "link", "attrs": {"href": "u"}}]},
                        {"type": "hardBreak"},
                        {"type": "emoji", "attrs": {"shortName": "sad"}},
                        {"type": "text", "text": "Since May"},
                    ],
                }
            ],
        },
        [
            {"type": "p", "children": [{"text": "Lift "}, {"text": "broken", "bold": True}]},
            {"text": "Since May"},
        ],
        {"blocks": [{"key": "k", "type": "unstyled", "text": text} for text in ("Lift broken", "Since May")]},
        {"ops": [{"insert": "Lift broken", "attributes": {"color": "red"}}, {"insert": "Since May"}]},
        {"nodeType": "document", "content": [{"nodeType": "text", "value": "Lift broken\nSince May"}]},
        {
            "root": {
                "type": "root",
                "children": [{"type": "text", "mode": "normal", "text": "Lift broken\nSince May"}],
            }
        },
        ["Lift bro", {"type": "bold", "text": "ken"}, "\nSince May"],
        {"contentType": "text", "content": "Lift broken\nSince May"},
    ],
)
def test_rich_text_gives_only_its_words(read_rows, tree):
    assert read_rows([{"id": 1, "body": tree}]).texts == ["Lift broken\nSince May"]
