import asyncio

import streamclust


def test_an_iterable_is_read_no_faster_than_the_loop_takes_it():
    pulled = []

    async def texts():
        for item in ["ferry gales", 7, "ferry gales harbour", "tomato"]:
            pulled.append(item)
            yield item

    async def main():
        run = streamclust.stream(texts(), streamclust.Clusterer())
        assert [len(pulled) async for _ in run] == [1, 3, 4]
        assert run.report()["counts"]["rejected"] == 1
        assert run.lag_ms["max"] > 0

    asyncio.run(main())
