import json
import shutil
from pathlib import Path

import pytest


def test_a_tour_of_the_page_raises_no_error(isolated):
    """Firefox calls its maker's servers at start, so it gets no network."""
    if not (firefox := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("this test needs firefox on PATH")
    assert json.loads(isolated(Path(__file__).with_name("in_firefox.py"), firefox).stdout) == []
