"""Tables grow in place, by whatever way their memory moves."""

import numpy as np

from streamclust.core.kernels.tables import WANTED, extend, new_table


def test_a_table_keeps_its_rows_and_gains_zeros():
    table, filled = new_table(np.int32), 0
    for wanted in (1000, 300_000, 400_000, 9_000_000):
        table.head[WANTED] = wanted
        extend(table)
        assert wanted <= len(table.rows) <= 2 * wanted + 8
        assert (table.rows[:filled] == np.arange(filled)).all() and not table.rows[filled:].any()
        table.rows[:] = np.arange(filled := len(table.rows))
