"""The four places where kernels reach below what numba offers."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.core.types.containers import BaseTuple, NamedTuple
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_builtin,
    models,
    register_model,
    type_callable,
    unbox,
)
from numba.np import arrayobj
from numpy.typing import NDArray

LINE = 64
"""The bytes that the processor fetches together."""
_WORD = ir.IntType(64)
_POINTER = ir.IntType(8).as_pointer()
_DATA, _DIMENSIONS, _STRIDES = (object.__basicsize__ + 8 * word for word in (0, 2, 3))
"""In numpy's PyArrayObject. Its C API reads them by inline code, so they cannot move."""


def run_of(rows: NDArray[Any], start: int, count: int) -> NDArray[Any]:
    """rows[start : start + count], which has to lie within them.

    Compiled, it is one addition. A slice clamps both ends, and a `view` that returns one makes a call to count
    the reference, for which every register is saved.
    """
    return rows[start : start + count]


@type_callable(run_of)  # type: ignore[untyped-decorator]
def _type_of_run(_: Any) -> Any:
    return lambda rows, start, count: rows if rows.ndim == 1 and rows.layout == "C" else None


@lower_builtin(run_of, numba.types.Array, numba.types.Integer, numba.types.Integer)  # type: ignore[untyped-decorator]
def _lower_run(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = signature.return_type
    whole, run = (
        context.make_array(kind)(context, builder, arguments[0]),
        context.make_array(kind)(context, builder),
    )
    start, count = (context.cast(builder, arguments[at], signature.args[at], numba.intp) for at in (1, 2))
    if context.enable_boundscheck:
        for index in (start, builder.add(start, count)):
            cgutils.do_boundscheck(context, builder, index, builder.add(whole.nitems, _WORD(1)))
    size = context.get_abi_sizeof(context.get_data_type(kind.dtype))
    arrayobj.populate_array(run, builder.gep(whole.data, [start]), [count], [_WORD(size)], size, meminfo=None)
    return run._getvalue()


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, rows: Any, index: Any) -> Any:
    """Hint to the processor that rows[index] is about to be read. It does no harm if there is no such row."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(rows)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), _POINTER)
        given = [address, *map(ir.IntType(32), (0, 3, 1))]  # to read, to keep, as data
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in given])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), given)
        return context.get_dummy_value()

    return numba.none(rows, numba.intp), generate


@contextmanager
def without_negative_indices() -> Iterator[None]:
    """Compile this package's kernels, and no others, without the test for an index from the end."""
    usual = arrayobj.fix_integer_index

    def index(context: Any, builder: Any, kind: Any, value: Any, size: Any) -> Any:
        if builder.function.name.startswith("_ZN11streamclust"):
            return context.cast(builder, value, kind, numba.intp)
        return usual(context, builder, kind, value, size)

    arrayobj.fix_integer_index = index
    try:
        yield
    finally:
        arrayobj.fix_integer_index = usual


class _State(NamedTuple):  # type: ignore[misc]
    """Nested named tuples of arrays, passed in without numba's checks and calls for each of them."""


register_model(_State)(models.TupleModel)


def argument_type(kind: Any) -> Any:
    return (
        _State(list(map(argument_type, kind)), kind.instance_class) if isinstance(kind, NamedTuple) else kind
    )


@unbox(_State)  # type: ignore[untyped-decorator]
def _unbox(kind: Any, value: Any, c: Any) -> Any:
    def read(address: Any, offset: int, what: Any) -> Any:
        place = c.builder.gep(c.builder.bitcast(address, _POINTER), [_WORD(offset)])
        return c.builder.load(c.builder.bitcast(place, what.as_pointer()))

    def native(kind: Any, value: Any) -> Any:
        if isinstance(kind, BaseTuple):
            items = (read(value, tuple.__basicsize__ + 8 * at, _POINTER) for at in range(len(kind)))
            return c.context.make_tuple(c.builder, kind, list(map(native, kind, items)))
        if not isinstance(kind, numba.types.Array):
            return c.unbox(kind, value).value
        array, element = c.context.make_array(kind)(c.context, c.builder), c.context.get_data_type(kind.dtype)
        shape, strides = (
            [read(read(value, field, _POINTER), 8 * axis, _WORD) for axis in range(kind.ndim)]
            for field in (_DIMENSIONS, _STRIDES)
        )
        data, size = read(value, _DATA, element.as_pointer()), c.context.get_abi_sizeof(element)
        arrayobj.populate_array(array, data, shape, strides, size, meminfo=None)
        return array._getvalue()

    return NativeValue(native(kind, value))
