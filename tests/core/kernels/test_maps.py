import numba
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from streamclust.core.kernels import maps, tables
from streamclust.core.kernels.jit import load
from streamclust.core.kernels.state import Grower


@given(st.lists(st.tuples(st.integers(1, 40), st.integers(0, 3)), max_size=200))
def test_map_agrees_with_a_dict(changes):
    table, model = maps.new_map(2), {}
    grow = Grower(table)
    put, drop, get = load(maps.put, table, 0, 0), load(maps.drop, table, 0), load(maps.get, table, 0)
    for key, value in changes:
        if value:
            if maps.crowded(table, 1):
                grow()
            put(table, key, value)
            model[key] = value
        elif model.pop(key, None):
            drop(table, key)
    assert [get(table, key) for key in range(1, 41)] == [model.get(key, 0) for key in range(1, 41)]
    assert table.head[tables.LIVE] == len(model)


@given(st.lists(st.integers(-9, 9), max_size=100))
def test_runs_are_zeroed_disjoint_and_reused(requests):
    table, runs = tables.new_table(np.int32, 4), []
    grow = Grower(table)
    take, give = load(tables.take, table, 0), load(tables.give, table, 0, 0)
    for size in requests:
        if size > 0:
            if tables.lacks(table, 2 * size):
                grow()
            start = take(table, size)
            assert not table.rows[start : start + size].any()
            table.rows[start : start + size] = start
            runs.append((start, size))
        elif runs:
            start, size = runs.pop(size % len(runs))
            give(table, start, size)
            assert take(table, size) == start
            give(table, start, size)
    assert all((table.rows[start : start + size] == start).all() for start, size in runs)


def _hash_byte(data):
    return maps.mix(maps.SEED, data[0] | 0x20)


def test_hash_wraps_around_even_where_the_compiler_can_see_it_overflow():
    compiled = numba.njit(_hash_byte)
    for byte in b"az":
        product = (maps.SEED ^ byte) * 0x9E3779B97F4A7C15 % 2**64
        assert compiled(bytes([byte])) % 2**64 == product ^ product >> 32


def test_a_table_of_bytes_grows_by_whole_words():
    for wanted in (300, 301, 2**18 + 1, 2**20 + 1, 2**20 + 2):
        table = tables.new_table(np.uint8)
        assert tables.lacks(table, wanted)
        tables.extend(table)
        assert not tables.lacks(table, wanted) and len(table.rows) % 4 == 0
