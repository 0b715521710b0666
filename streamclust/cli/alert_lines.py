"""An alert for a person to read."""

from contextlib import suppress

from streamclust.cli.output import printable, write
from streamclust.core.engine.alerts import Alert
from streamclust.core.times import in_utc


def print_alert(alert: Alert) -> None:
    when = ""
    if alert.time is not None:
        with suppress(ValueError, OverflowError):  # The time is beyond the calendar.
            when = f"{in_utc(alert.time):%Y-%m-%d %H:%M:%S} UTC  "
    lines = [f"{when}{alert.kind.capitalize()}: {printable(alert.label)} ({alert.comparison})"]
    lines += ["    " + printable(f"{sample.text} {sample.url or ''}") for sample in alert.samples]
    write("\n".join([*lines, ""]).encode(errors="replace"))
