"""Keep text that is written to a CSV file from running as a formula."""

import re

_FORMULA_STARTS = frozenset("=+-@\t\r\n ＝＋－＠")
_FORMULA = re.compile(r"[\t\r]|\s*(?:[=@＝＠]|[-+－＋](?![\d.,]*(?:[eE][-+]?\d+)?%?\Z))")
"""What a spreadsheet may run. A signed number is not among that."""


def inert(text: str) -> str:
    return f"'{text}" if text[:1] in _FORMULA_STARTS and _FORMULA.match(text) else text
