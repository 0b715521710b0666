"""A typed table's dates are still dates in the tables that are saved."""

import subprocess
import sys
from datetime import datetime
from functools import partial

import pandas as pd
import pytest

TIMES = [datetime(2024, 3, 1), datetime(2024, 3, 2, 9, 30), None]
WRITERS = {"xlsx": pd.DataFrame.to_excel, "parquet": pd.DataFrame.to_parquet}
READERS = {"xlsx": partial(pd.read_excel, engine="openpyxl"), "parquet": pd.read_parquet}


def saved(tmp_path, frame, given, wanted, *options):
    source, target = tmp_path / f"in.{given}", tmp_path / f"out.{wanted}"
    WRITERS[given](frame.assign(text="Roof leak"), source, index=False)
    subprocess.run(
        [sys.executable, "-m", "streamclust", "cluster", source, "-o", target, *options], check=True
    )
    return READERS[wanted](target)


@pytest.mark.parametrize(("given", "wanted"), [("xlsx", "xlsx"), ("xlsx", "parquet"), ("parquet", "xlsx")])
def test_dates_stay_dates_and_text_stays_text(tmp_path, given, wanted):
    frame = pd.DataFrame({"created": TIMES, "version": "2024-03-01", "amount": [1.5, None, 2]})
    rows = saved(tmp_path, frame, given, wanted, "--state", tmp_path / "state")
    assert list(rows["created"][:2]) == TIMES[:2] and pd.isna(rows["created"][2])
    assert set(rows["version"]) == {"2024-03-01"} and rows["amount"].sum() == 3.5


def test_a_time_with_a_zone_keeps_its_instant(tmp_path):
    frame = pd.DataFrame({"created": pd.to_datetime(TIMES[:2]).tz_localize("Asia/Kolkata")})
    assert list(saved(tmp_path, frame, "parquet", "parquet")["created"]) == list(frame["created"])
    assert saved(tmp_path, frame, "parquet", "xlsx")["created"][1] == "2024-03-02T09:30:00+05:30"
