"""Stand-ins for time and for sources."""

import asyncio

from streamclust.pacing import Clock


class FakeClock(Clock):
    """Time passes only in a sleep, or when a test moves it."""

    def __init__(self):
        self.time = 0.0

    def now(self):
        return self.time

    async def sleep(self, seconds):
        self.time += seconds
        await asyncio.sleep(0)


class ListSource:
    """Yields each batch, raises each exception and awaits each event that it is given."""

    name = "list"

    def __init__(self, *steps):
        self.steps = steps
        self.yielded = 0

    async def batches(self, cursor=None):
        for step in self.steps:
            if isinstance(step, Exception):
                raise step
            if isinstance(step, asyncio.Event):
                await step.wait()
            else:
                self.yielded += 1
                yield step
