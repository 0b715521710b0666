"""What a table's cell was, where its text alone does not show it."""

from datetime import date, datetime


class DateCell(str):
    """A date or time of a typed table, in ISO 8601. It is text, but to the formats that have dates of their own."""

    __slots__ = ()

    def value(self) -> date | datetime:
        return datetime.fromisoformat(self) if ":" in self else date.fromisoformat(self)
