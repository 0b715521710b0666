import asyncio
import multiprocessing
import os
import sys
import time
from functools import partial

import pytest

from streamclust.core.config import Settings
from streamclust.core.cores import usable_cores
from streamclust.errors import InputError, StreamclustError
from streamclust.server import pool as pools
from streamclust.server.pool import Busy, Pool

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="The jobs wait at named pipes.")


def with_pool(test, *arguments):
    async def main():
        pool = Pool(*arguments)
        try:
            await asyncio.wait_for(test(pool), 300)
        finally:
            await pool.close()

    asyncio.run(main())
    while multiprocessing.active_children():
        time.sleep(0.01)


@pytest.fixture
def pipe(tmp_path):
    """A job that reads it stays in its process until something writes to it."""
    os.mkfifo(tmp_path / "pipe")
    return tmp_path / "pipe"


def test_processes_start_only_as_they_are_needed_and_work_side_by_side(pipe):
    async def test(pool):
        assert pool.processes == 0
        assert len({await pool.run(os.getpid) for _ in range(5)} - {os.getpid()}) == pool.processes == 1
        assert await asyncio.gather(pool.run(pipe.read_text), pool.run(partial(pipe.write_text, "hi"))) == [
            "hi",
            2,
        ]
        powers = await asyncio.gather(*(pool.run(partial(pow, n, 2)) for n in range(50)))
        assert (powers, pool.processes, pool.jobs) == ([n * n for n in range(50)], 2, 0)
        assert await pool.run(usable_cores) == 1
        assert await pool.run(partial(bytes, b"x" * 3_000_000)) == b"x" * 3_000_000

    with_pool(test, 2, 50)


def test_a_full_pool_refuses_at_once_and_closing_waits_for_no_job(pipe, monkeypatch):
    monkeypatch.setattr(pools, "MOST_BYTES", 10_000)

    async def test(pool):
        await pool.run(os.getpid)
        held = [asyncio.create_task(pool.run(pipe.read_text))]
        await asyncio.sleep(0)
        with pytest.raises(Busy):
            await pool.run(partial(len, bytes(10_000)))
        held.append(asyncio.create_task(pool.run(os.getpid)))
        await asyncio.sleep(0)
        with pytest.raises(Busy, match="2 requests"):
            await pool.run(os.getpid)
        await pool.close()
        assert [type(each) for each in await asyncio.gather(*held, return_exceptions=True)] == [
            StreamclustError
        ] * 2
        with pytest.raises(Busy, match="stopping"):
            await pool.run(os.getpid)

    with_pool(test, 1, 2)


def test_an_error_or_a_death_fails_only_its_own_job():
    async def test(pool):
        jobs = (
            os.getpid,
            partial(Settings, stemmer="x"),
            partial(int, "x"),
            os.getpid,
            partial(os._exit, 1),
            os.getpid,
        )
        first, bad, bug, same, died, second = await asyncio.gather(
            *map(pool.run, jobs), return_exceptions=True
        )
        assert (type(bad), type(bug), type(died)) == (InputError, RuntimeError, StreamclustError)
        assert "invalid literal" in str(bug) and first == same != second
        (idle,) = (child for child in multiprocessing.active_children() if child.pid == second)
        idle.kill()
        idle.join()
        assert await pool.run(os.getpid) not in (first, second) and (pool.lost, pool.processes) == (2, 1)

    with_pool(test, 1, 8)


def test_processes_that_cannot_start_leave_no_job_waiting():
    async def test(pool):
        outcomes = await asyncio.gather(pool.run(os.getpid), pool.run(os.getpid), return_exceptions=True)
        assert [type(each) for each in outcomes] == [StreamclustError] * 2 and pool.jobs == 0

    with_pool(test, 2, 8, partial(os._exit, 1))
