from datetime import datetime

import openpyxl
import pytest

from streamclust.core.times import parse_time
from streamclust.errors import InputError


@pytest.fixture
def book():
    book = openpyxl.Workbook()
    book.active.append(["Tickets of March"])
    sheet = book.create_sheet("Tickets")
    book.create_sheet("Empty")
    for row in [
        ["Export"],
        [],
        [None, "ID", "Subject", "Created"],
        [None, 7, "Jam", datetime(2024, 3, 1, 9)],
    ]:
        sheet.append(row)
    return book


def test_the_table_is_found_and_its_cells_are_plain_values(read, book, tmp_path):
    book["Tickets"]["ZZ900000"].number_format = "0.0"
    book.save(tmp_path / "a.xlsx")
    result = read(str(tmp_path / "a.xlsx"))
    fields = {"1": "", "ID": 7, "Subject": "Jam", "Created": "2024-03-01 09:00:00"}
    assert result.snippets == [("", "7", "Jam", None, parse_time("2024-03-01T09"), fields, None)]
    assert "'Tickets'" in result.notes


def test_a_value_in_the_far_corner_is_refused_before_it_fills_memory(read, book, tmp_path):
    book["Tickets"]["XFD1048576"] = "x"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="20,000,000 cells"):
        read(str(tmp_path / "a.xlsx"))
