"""Stand-ins for time and for sources."""

import asyncio
import random

from streamclust.core.records import Cluster
from streamclust.runtime.pacing import Clock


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


class Mirror:
    """A client that knows only events, as docs/events.md describes them."""

    def __init__(self):
        self._held = {}

    def apply(self, events):
        for event in events:
            if event["type"] == "alert":
                continue
            old = self._held.pop(event["cluster_id"], None)
            members = [id for id in (old.members if old else ()) if id not in event.get("removed", ())]
            for number, id in enumerate(event.get("added", ())):
                members.insert(event["positions"][number] if "positions" in event else len(members), id)
            if event["size"]:
                head = (event[name] for name in ("cluster_id", "label", "size", "score"))
                self._held[event["cluster_id"]] = Cluster(
                    *head, tuple(members), tuple(event["phrases"]), tuple(event["typical"])
                )

    def clusters(self):
        return sorted(self._held.values(), key=lambda cluster: (-cluster.score, cluster.id))


FIELDS = ("zorvák", "plimtö", "kwesné", "druvål", "snerpü", "glafní")


def texts_in_fields(shared=True):
    """Six topics in each field, shuffled. An id is "FIELD TOPIC NUMBER". If `shared`, a field has words in common."""
    dice, items = random.Random(0), []

    def words(count):
        return ["".join(dice.choices("bdfgklmnprtvz", k=7)) + "ö" for _ in range(count)]

    for field in FIELDS:
        common = words(8)
        for topic in range(6):
            own = words(6)
            for number in range(12):
                text = dice.sample(own, 5) + shared * [dice.choice(common), *[field] * (number % 2)]
                dice.shuffle(text)
                items.append({"text": " ".join(text), "id": f"{field} {topic} {number}"})
    dice.shuffle(items)
    return items
