import asyncio

import pytest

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


def test_an_argument_is_followed_and_its_failure_is_raised(tmp_path):
    path = tmp_path / "posts.jsonl"

    async def statuses():
        return [
            each.status async for each in streamclust.stream(str(path), streamclust.Clusterer(), once=True)
        ]

    path.write_text('{"text": "ferry gales"}\n{"text": "tomato"}')
    assert asyncio.run(statuses()) == ["added", "added"]
    path.write_text('{"size": 1}\n')
    with pytest.raises(streamclust.StreamclustError, match="no text"):
        asyncio.run(statuses())
