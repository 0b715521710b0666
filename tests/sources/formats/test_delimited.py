import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamclust.sources.formats import delimited

CELLS = st.text('ab,;\t"\n', min_size=1, max_size=6).map("x{}".format)


@settings(deadline=None)
@given(st.lists(st.tuples(CELLS, CELLS)), st.sampled_from(",;\t"), st.integers(1, 40))
def test_agrees_with_the_csv_module_wherever_chunks_end(rows, separator, size):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("title", "text"), *rows])
    data = text.getvalue().encode()
    parts = delimited.read(iter([data[at : at + size] for at in range(0, len(data), size)]), "a")
    assert [tuple(record.values()) for part in parts for record in part.records] == rows


@pytest.mark.parametrize(
    "table",
    [
        "\n,,\nID,TITLE,TEXT\n,,\n1,Rain,Wet day\n\n2,Sun,Dry day\n , ,\n",
        "sep=;\nid;title;text\n1;Rain;Wet day\n2;Sun;Dry day",
        "Title,Weather,\nid,title,text\n1,Rain,Wet day\n2,Sun,Dry day",
        'id, title, text\n1, Rain, "Wet day"\n2, Sun, Dry day',
        "id,title,text\n1,Rain,Wet day,,\nid,title,text\n2,Sun,Dry day",
        ",title,text,note\n0,Rain,Wet day\n1,Sun,Dry day,x",
        "text\nWet day\nDry day",
        "Remarks\nWet day\nDry day",
        "7,Wet day\n8,Dry day",
        "Wet day\nDry day",
    ],
)
def test_tables_as_people_save_them(read, write, table):
    result = read(write("a.csv", table))
    assert (result.ids, result.texts, result.rejected) == (["1", "2"], ["Wet day", "Dry day"], [])


@pytest.mark.parametrize("table", ['text\n"Wet day"\nDry day', "n,remark\n1,Wet day\n2,Dry day"])
def test_a_table_without_a_suffix(read, write, table):
    assert read(write("data", table)).texts == ["Wet day", "Dry day"]


def test_a_cell_that_reads_like_a_name_does_not_make_its_row_the_header(read, write):
    table = "Kind,Customer said\nbug,The printer jams daily\nquestion,How do I pay"
    assert read(write("a.csv", table)).texts == ["The printer jams daily", "How do I pay"]


def test_one_column_keeps_its_commas(read, write):
    assert read(write("a.csv", 'text\nWet, cold\n"Dry, hot"')).texts == ["Wet, cold", "Dry, hot"]


def test_columns_of_one_name_are_both_kept(read, write):
    assert read(write("a.csv", "text,text\none,two")).snippets[0].fields == {"text": "one", "text (2)": "two"}


@pytest.mark.parametrize("row", ['b,"never closed', "b,too,many", "End of report"])
@pytest.mark.parametrize("last", ["c,three", 'c,"three"'])
def test_a_broken_row_costs_only_itself(read, write, row, last):
    result = read(write("a.csv", f'id,text\na,"one\nmore"\n{row}\n{last}\n'))
    assert result.ids == ["a", "c"]
    assert [place[-6:] for place, _ in result.rejected] == ["line 4"]


def test_quotes_written_as_they_come(read, write):
    texts = ['"Never" said the mayor', '"Open quote', 'A 5" nail']
    assert read(write("a.tsv", "n\ttext\n" + "".join(f"1\t{text}\n" for text in texts))).texts == texts


def test_an_oversized_cell_of_many_lines_is_one_rejected_record(read, write):
    result = read(write("a.csv", 'id,text\na,"' + "x,y\n" * 600_000 + '"\nb,two\n'))
    assert (result.ids, len(result.rejected)) == (["b"], 1)


SAID = ["The lift is broken again", "No seats on the late train", "Ticket gates reject my card"] * 2
CODES = "StartDate,Progress,ResponseId,Q1,Q2"
QUESTIONS = "Start Date,Progress,Response ID,How was it?,What should we put right first?"
IMPORT_IDS = ",".join(f'"{{""ImportId"":""{name}""}}"' for name in CODES.split(","))


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ([CODES, QUESTIONS, IMPORT_IDS], "2025-03-14 09:10:00,100,R_{n},Good,{text}"),
        ([CODES, QUESTIONS], "3/14/2025 9:10,100,R_{n},Good,{text}"),
        (
            [
                "Respondent ID,Collector ID,Start Date,How was it?,What else?",
                ",,,Response,Open-Ended Response",
            ],
            "11{n},45,03/14/2025 09:10:00 AM,Good,{text}",
        ),
        (["Befragten-ID,Collector-ID,Was fehlt?", ",,Offene Antwort"], "11{n},45,{text}"),
        (["What should we put right first?"], "{text}"),
        (["Please tell us why you gave this score"], "{text}"),
        (["Open customer feedback"], "{text}"),
        (["Things to improve"], "{text}"),
        (["Anything else you would like to tell us"], "{text}"),
        (["Q1,Q2", "How was it?,What should we put right?"], "Good,{text}"),
        (["ResponseId,Q1", "Response ID,What should we put right?"], "R_{n},{text}"),
        (["n,Q1", "Respondent number,What should we put right?"], "{n},{text}"),
    ],
)
def test_no_header_row_is_an_answer(read, write, header, row):
    rows = [row.format(n=n, text=text) for n, text in enumerate(SAID)]
    assert read(write("a.csv", "\n".join(header + rows))).texts == SAID


@pytest.mark.parametrize("first", ["N/A,N/A,N/A", "1,,", "none,2,3"])
def test_a_first_row_with_gaps_is_an_answer(read, write, first):
    rows = [f"{'1,2,3' if n else first},{text}" for n, text in enumerate(SAID)]
    assert read(write("a.csv", "\n".join(["age,score,visits,text", *rows]))).texts == SAID


def test_a_first_answer_may_be_a_question(read, write):
    texts = ["Why is the lift broken?", *SAID]
    assert read(write("a.csv", "\n".join(["Q1,Q2", *(f"Good,{text}" for text in texts)]))).texts == texts


def test_a_column_of_questions_has_no_header(read, write):
    texts = ["How do I pay?", "Where is my parcel?", "Cancel my order"]
    assert read(write("a.csv", "\n".join(texts))).texts == texts
