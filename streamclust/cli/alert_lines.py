"""An alert for a person to read."""

from contextlib import suppress
from datetime import UTC, datetime

from streamclust.cli.output import printable, write
from streamclust.core.engine.alerts import Alert


def print_alert(alert: Alert) -> None:
    when = ""
    if alert.time is not None:
        with suppress(ValueError, OverflowError, OSError):  # The time is beyond the calendar.
            when = f"{datetime.fromtimestamp(alert.time, UTC):%Y-%m-%d %H:%M:%S} UTC  "
    lines = [f"{when}{alert.kind.capitalize()}: {printable(alert.label)} ({alert.comparison})"]
    lines += ["    " + printable(f"{sample.text} {sample.url or ''}") for sample in alert.samples]
    write("\n".join([*lines, ""]).encode(errors="replace"))
