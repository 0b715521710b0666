"""Sources that hold a connection open and are sent records."""

from streamclust.core.config import MAX_SNIPPET_BYTES
from streamclust.core.times import in_utc
from streamclust.sources.decoding import TOO_LARGE
from streamclust.sources.formats.json_lines import read_line
from streamclust.sources.live.intake import Traits
from streamclust.sources.live.web import WebSource
from streamclust.sources.mapping import Record
from streamclust.sources.protocol import Rejected

_LONGEST_LULL = 600.0
"""A public firehose is never silent for so many seconds."""


class Pushed(WebSource):
    traits = Traits(remembered=1024)

    def prepare(self) -> None:
        if self.options.once:
            raise self.refuse("a stream has no current results to fetch. Drop --once, and stop with Ctrl-C.")

    async def listen(self) -> None:
        """Deliver what one connection brings. Raise Setback to connect again, or return to end."""
        raise NotImplementedError

    async def follow(self) -> None:
        await self.retrying(self.listen)

    def parse(self, message: str) -> list[Record]:
        """A message is JSON, with one record or several, or else a plain text."""
        place = f"{self.name}, a message"
        if message.lstrip().startswith(("{", "[{", '["', "[]", "[\n", "[ ", '"')):
            records = list(read_line(message, place).records)
            if not (message.lstrip().startswith('"') and isinstance(records[0], Rejected)):
                return records
        if len(message) > MAX_SNIPPET_BYTES:
            return [Rejected(place, TOO_LARGE)]
        return [message] if message.strip() else []

    async def report_break(self) -> None:
        now = _spelled(self.options.wall())
        await self.report_gap(f"connected again at {now}, and what was sent meanwhile cannot be asked for.")

    async def check_replay(self, asked: float, first: float) -> None:
        """A service that no longer has the events asked for silently starts later."""
        if first - asked > _LONGEST_LULL:
            await self.report_gap(
                f"the service replayed nothing from {_spelled(asked)} to {_spelled(first)}."
            )


def _spelled(seconds: float) -> str:
    return in_utc(seconds).strftime("%Y-%m-%d %H:%M:%S UTC")
