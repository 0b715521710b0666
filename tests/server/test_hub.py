import asyncio

from streamclust.core.records import Event
from streamclust.server import hub as module


def test_a_client_that_falls_behind_is_told_to_resynchronise(monkeypatch):
    monkeypatch.setattr(module, "KEPT_BYTES", 1000)

    async def scenario():
        hub = module.Hub()
        slow = hub.follow(hub.last_id)
        await anext(slow)
        for number in range(100):
            hub.publish([Event("created", number, "Ferries", 2)])
        assert b"event: resync" in await anext(slow)
        hub.publish([Event("expired", 1, "Ferries")])
        hub.close()
        assert [chunk.split(b"\n")[1] async for chunk in slow] == [b"event: expired"]

    asyncio.run(scenario())
