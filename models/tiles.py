"""Small matrix products inside a Numba kernel.

Numba does not keep a block of sums in vector registers, and a call to BLAS costs more than such a product.
"""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

ROWS, LANES = 6, 16  # a tile, whose sums fit into the registers of AVX2 too
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


@numba.njit(inline="always")
def multiply(left: Any, right: Any, out: Any) -> None:
    """`out = left @ right`, for views of float32 whose last axis, except in `left`, is contiguous.

    It reads and writes whole tiles, so the arrays under the views must have room for those.
    """
    for column in range(0, right.shape[1], LANES):
        for row in range(0, len(left), ROWS):
            _tile(left, right, out, row, column)


def _typed_tile(_: Any, left: Any, right: Any, out: Any, row: Any, column: Any) -> Any:
    return numba.void(left, right, out, row, column), _generate_tile


_tile: Any = intrinsic(_typed_tile)


def _generate_tile(context: Any, code: Any, signature: Any, arguments: Any) -> None:
    *arrays, first_row, column = arguments
    left, right, out = (
        (kind, context.make_array(kind)(context, code, array))
        for kind, array in zip(signature.args, arrays, strict=False)
    )

    def address(array: Any, index: Any, of: Any = _VECTOR) -> Any:
        kind, view = array
        return code.bitcast(cgutils.get_item_pointer(context, code, kind, view, index), of.as_pointer())

    rows = [code.add(first_row, first_row.type(number)) for number in range(ROWS)]
    sums = [cgutils.alloca_once_value(code, _VECTOR(None)) for _ in rows]
    with cgutils.for_range(code, code.extract_value(left[1].shape, 1)) as step:
        lanes = code.load(address(right, [step.index, column]), align=4)
        for row, total in zip(rows, sums, strict=True):
            factor = code.load(address(left, [row, step.index], _VECTOR.element))
            product = code.fmul(_in_every_lane(code, factor), lanes, flags=["fast"])
            code.store(code.fadd(code.load(total), product, flags=["fast"]), total)
    for row, total in zip(rows, sums, strict=True):
        code.store(code.load(total), address(out, [row, column]), align=4)


def _in_every_lane(code: Any, value: Any) -> Any:
    first = code.insert_element(_VECTOR(None), value, ir.IntType(32)(0))
    return code.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))
