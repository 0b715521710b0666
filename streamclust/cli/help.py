"""--help, with the options that most people need first and the rest under headings."""

from collections.abc import Sequence
from typing import Any

import click

_COMMON, _OTHER = "Common options", "Other options"
_HEADINGS = {
    "Input": "text-field title-field id-field url-field time-field encoding ids fetch-pages allow-private interval",
    "Topics": "query granularity semantic model language stop-word ban-label synonym side-field stemmer settings",
    "Algorithms": "algorithm clusters similarity subclusters",
    "Output": "format output topics html explain events plot",
    "Time": "since until timezone speed rate",
    "Exploring": "related similar like unlike outliers subtopics gather",
    "Alerts": "alerts webhook webhook-format alert-size alert-sensitivity alert-watch alert-ignore",
    "What is kept": "window state retention reset fixed-topics record",
    "Scaling out": "workers ray query-processes",
}
"""The options under each, by their long names. An option has the same heading in every command."""


class Sectioned(click.Command):
    def __init__(self, *arguments: Any, common: str, **settings: Any) -> None:
        """`common` has the long names of the options to show first."""
        super().__init__(*arguments, **settings)
        self._common = common

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        left = {
            max(option.opts, key=len).removeprefix("--"): record
            for option in self.get_params(ctx)
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx))
        }
        for heading, names in ({_COMMON: self._common} | _HEADINGS).items():
            _write(formatter, heading, [left.pop(name) for name in names.split() if name in left])
        _write(formatter, _OTHER, list(left.values()))


def _write(formatter: click.HelpFormatter, heading: str, records: Sequence[tuple[str, str]]) -> None:
    if records:
        with formatter.section(heading):
            formatter.write_dl(records)
