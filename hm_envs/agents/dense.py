"""One layer of a network, over a batch, skipping the inputs that are zero.

Two thirds of a ReLU layer's outputs are zero, and mostly the same ones for neighbouring positions, so this takes half
the time of a matrix product. Each sum runs in the order of the inputs, so a row's result never depends on its batch.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from hm_envs.engine.core import Array, kernel

# A tile of outputs, as large as the processor's vector registers can hold.
_ROWS = 6
_COLUMNS = 64 if "+avx512f" in numba.core.codegen.get_host_cpu_features() and not numba.config.CPU_NAME else 16


class Dense:
    def __init__(self, weight: Array, bias: Array, relu: bool) -> None:
        """`weight` is (inputs, outputs)."""
        self._least = np.float32(0 if relu else -np.inf)
        self._table = _aligned(len(weight) + 1, len(bias) + -len(bias) % _COLUMNS)
        self._table[:] = 0
        self._table[:-1, : len(bias)], self._table[-1, : len(bias)] = weight, bias

    def __call__(self, values: Array) -> Array:
        """Both `values` and the result are float32, and may have spare columns at the end."""
        inputs = len(self._table) - 1
        if numba.config.DISABLE_JIT:
            return np.maximum(values[:, :inputs] @ self._table[:-1] + self._table[-1], self._least)  # type: ignore[no-any-return]
        outputs = _aligned(len(values), self._table.shape[1])
        _apply(np.ascontiguousarray(values), self._table, self._least, np.empty(inputs, np.int32), outputs)
        return outputs


@kernel
def thresholds(observations: Array, steps: Array, inputs: Array) -> None:
    """A network's inputs: for each step, whether its field is at least its number."""
    for i in range(len(inputs)):
        for j in range(len(steps)):
            inputs[i, j] = observations[i, np.uint32(steps[j, 0])] >= steps[j, 1]


def _aligned(rows: int, columns: int) -> Array:
    """A vector that straddles two cache lines costs two loads."""
    room = np.empty(rows * columns + 16, np.float32)
    first = -room.__array_interface__["data"][0] % 64 // 4
    return room[first : first + rows * columns].reshape(rows, columns)


@kernel
def _apply(values: Array, table: Array, least: np.float32, live: Array, outputs: Array) -> None:
    last = len(values) - 1
    for first in range(0, len(values), _ROWS):
        live[:] = 0
        for row in range(first, min(first + _ROWS, last + 1)):
            for i in range(len(live)):
                live[i] |= values[row, i] != 0
        count = 0
        for i in range(len(live)):
            some, live[count] = live[i], i
            count += some
        for column in range(0, table.shape[1], _COLUMNS):
            _tile(values, table, live, outputs, count, first, last, column, len(table) - 1, least)


@intrinsic  # type: ignore[untyped-decorator]
def _tile(
    _: Any,
    values: Any,
    table: Any,
    live: Any,
    outputs: Any,
    count: Any,
    first: Any,
    last: Any,
    column: Any,
    biases: Any,
    least: Any,
) -> tuple[Any, Callable[..., None]]:
    """In LLVM's vectors, since Numba would not keep the sums in registers. A short tile repeats its last row."""

    def write(context: Any, code: Any, signature: Any, arguments: Any) -> None:
        count, first, last, column, biases, least = arguments[4:]
        vector = ir.VectorType(ir.FloatType(), _COLUMNS)
        fused = cgutils.get_or_insert_function(
            code.module, ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{_COLUMNS}f32"
        )

        def at(argument: int, *index: Any) -> Any:
            kind = signature.args[argument]
            return cgutils.get_item_pointer(
                context, code, kind, context.make_array(kind)(context, code, arguments[argument]), index
            )

        def vector_at(argument: int, row: Any) -> Any:
            return code.bitcast(at(argument, row, column), vector.as_pointer())

        def spread(number: Any) -> Any:
            alone = code.insert_element(vector(None), number, ir.IntType(32)(0))
            return code.shuffle_vector(alone, alone, ir.VectorType(ir.IntType(32), _COLUMNS)(None))

        rows = [code.add(first, first.type(row)) for row in range(_ROWS)]
        rows = [code.select(code.icmp_signed("<", row, last), row, last) for row in rows]
        sums = [cgutils.alloca_once_value(code, vector(None)) for _ in rows]
        with cgutils.for_range(code, count) as loop:
            i = code.sext(code.load(at(2, loop.index)), first.type)
            weights = code.load(vector_at(1, i), align=4)
            for row, total in zip(rows, sums, strict=True):
                code.store(code.call(fused, [spread(code.load(at(0, row, i))), weights, code.load(total)]), total)
        for row, total in zip(rows, sums, strict=True):
            result, floor = code.fadd(code.load(total), code.load(vector_at(1, biases), align=4)), spread(least)
            code.store(code.select(code.fcmp_ordered("<", result, floor), floor, result), vector_at(3, row), align=4)

    return numba.void(values, table, live, outputs, count, first, last, column, biases, least), write
