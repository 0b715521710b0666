"""Tables as xlsx and Parquet, read back by other libraries."""

import io

import openpyxl
import pyarrow.parquet
import pytest
from python_calamine import CalamineWorkbook

from streamclust.derived.tables import Table
from streamclust.errors import InputError
from streamclust.runtime.storage.tables import xlsx
from streamclust.runtime.storage.tables.parquet import parquet

NO_TOPICS = Table(["label"], [])
TEXTS = [
    "=1+1",
    "{=A1}",
    "+44 20",
    "007",
    "1e5",
    "2026-03-01",
    "TRUE",
    "#N/A",
    "https://example.org/",
    " é 𝄞 ",
]
TEXTS += ["a\nb\tc", "<b>&amp;</b>", "<r><t>a</t></r>", "<r>&</r>", "<r></r>"]


def column(values):
    return Table(["=name"], [{"=name": value} for value in values])


def through_xlsx(values):
    file = io.BytesIO(xlsx.workbook(column(values), NO_TOPICS))
    sheet = CalamineWorkbook.from_filelike(file).get_sheet_by_name("Rows", load_merged_cells=False)
    return [row[0] for row in sheet.to_python()[1:]]


def test_text_stays_text():
    cells = openpyxl.load_workbook(io.BytesIO(xlsx.workbook(column(TEXTS), NO_TOPICS)))["Rows"]["A"]
    assert [(c.value, c.data_type, c.hyperlink) for c in cells] == [(t, "s", None) for t in ["=name", *TEXTS]]


def test_characters_that_xml_forbids_come_back():
    texts = ["a\x00b\x1b", "a\rb", "_x0041_"]
    assert through_xlsx([*texts, "a\r\nb", "a\ud800"]) == [*texts, "a\nb", "a?"]
    openpyxl.load_workbook(
        io.BytesIO(xlsx.workbook(column([*texts, "\ufffe\uffff", "<r>\x01</r>"]), NO_TOPICS))
    )


def test_values_that_a_number_cell_cannot_hold_are_text():
    values = [7, 0.5, 0, False, 10**15 + 1, float("inf"), float("nan"), {"a": [1]}]
    assert through_xlsx(values) == [7, 0.5, 0, False, "1000000000000001", "inf", "nan", '{"a":[1]}']


def test_long_cells_are_cut_with_a_note(caplog):
    found = through_xlsx(["a" * 32_767, "a" * 32_768, "a" + "𝄞" * 20_000])
    assert found == ["a" * 32_767, "a" * 32_766 + "…", "a" + "𝄞" * 16_382 + "…"]
    assert "holds: 2." in caplog.text


@pytest.mark.parametrize("count, sheets", [(0, 1), (3, 1), (4, 2), (6, 2), (7, 3)])
def test_rows_go_on_in_further_sheets(monkeypatch, count, sheets):
    monkeypatch.setattr(xlsx, "MAX_ROWS", 4)
    book = openpyxl.load_workbook(io.BytesIO(xlsx.workbook(column(range(count)), NO_TOPICS)))
    assert book.sheetnames == [*["Rows", "Rows 2", "Rows 3"][:sheets], "Topics"]
    assert [cell.value for sheet in book for cell in sheet["A"][1:]] == list(range(count))


def test_too_many_columns_are_refused():
    with pytest.raises(InputError, match="Use CSV or Parquet"):
        xlsx.workbook(Table(list(map(str, range(16_385))), []), NO_TOPICS)


@pytest.mark.parametrize(
    "values, expected",
    [
        ([2**62 + 1, None], [2**62 + 1, None]),
        ([1, 0.5], [1.0, 0.5]),
        ([True, None], [True, None]),
        ([2**62 + 1, 0.5], ["4611686018427387905", "0.5"]),
        ([2**64 - 1], ["18446744073709551615"]),
        ([1, "=a", {}, [1], "\ud800", None], ["1", "=a", "{}", "[1]", "?", None]),
        ([], []),
    ],
)
def test_a_parquet_column_has_one_type_and_loses_no_digit(values, expected):
    assert pyarrow.parquet.read_table(io.BytesIO(parquet(column(values))))["=name"].to_pylist() == expected
