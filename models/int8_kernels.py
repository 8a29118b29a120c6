"""All that the int8 encoder does between its matrix products, compiled so that each step is one pass.

Tokens are rows, text after text. Each has a scale of its own, so no text depends on its batch-mates.
A kernel takes a product of quantised tokens, and leaves the next one's input in `quantised` and `scales`.
Products and `quantised` may end in spare rows.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy import float32
from numpy.typing import NDArray

from models.tiles import LANES, ROWS, multiply

Floats = NDArray[float32]
Bytes = NDArray[np.uint8]
Kernel = TypeVar("Kernel", bound=Callable[..., Any])

ZERO = 128  # the byte that stands for 0
LEVELS = 127  # on each side of it


def _compiled(kernel: Kernel) -> Kernel:
    options: dict[str, Any] = {"nogil": True, "fastmath": True, "error_model": "numpy"}
    try:
        return cast(Kernel, numba.njit(cache=True, **options)(kernel))
    except RuntimeError:  # no folder can be written, so each start compiles
        return cast(Kernel, numba.njit(**options)(kernel))


@_compiled
def _quantise(row: Floats, quantised: Bytes, levels: int) -> float32:
    # Without their signs, floats are ordered as their bits are, and a search among integers is vectorised.
    bits, largest = row.view(np.int32), np.int32(0)
    for column in range(len(row)):
        largest = max(largest, np.int32(bits[column] & 0x7FFFFFFF))
    scale = max(np.int32(largest).view(float32), float32(1e-9)) / float32(levels)
    for column in range(len(row)):
        quantised[column] = np.int32(row[column] / scale + float32(ZERO + 0.5))
    return scale


@_compiled
def _exp(x: float32) -> float32:
    """Close enough for -30 < x < 20. A call to the C library's would stop its loop from being vectorised."""
    x *= float32(1 / 64)
    power = float32(1) + x * (float32(1) + x * (float32(1 / 2) + x * (float32(1 / 6) + x * float32(1 / 24))))
    for _ in range(6):
        power *= power
    return power


@_compiled
def quantise(rows: Floats, levels: int, quantised: Bytes, scales: Floats) -> None:
    for row in range(len(rows)):
        scales[row] = _quantise(rows[row], quantised[row], levels)


@_compiled
def add_and_norm(
    product: Floats,
    bias: Floats,
    hidden: Floats,
    gain: Floats,
    shift: Floats,
    epsilon: float,
    quantised: Bytes,
    scales: Floats,
) -> None:
    """`hidden` is the residual stream, and is updated in place."""
    width = hidden.shape[1]
    for token in range(len(hidden)):
        row, scale, total, squares = hidden[token], scales[token], float32(0), float32(0)
        for column in range(width):
            row[column] += product[token, column] * scale + bias[column]
            total += row[column]
        mean = total / float32(width)
        for column in range(width):
            squares += (row[column] - mean) * (row[column] - mean)
        spread = np.sqrt(squares / float32(width) + float32(epsilon))
        for column in range(width):
            row[column] = (row[column] - mean) / spread * gain[column] + shift[column]
        scales[token] = _quantise(row, quantised[token], LEVELS)


@_compiled
def gelu(product: Floats, bias: Floats, quantised: Bytes, scales: Floats) -> None:
    """In its tanh form, which is off by far less than a step of the quantisation."""
    row = np.empty_like(bias)
    for token in range(len(scales)):
        scale = scales[token]
        for column in range(len(row)):
            x = product[token, column] * scale + bias[column]
            bounded = min(max(x, float32(-5)), float32(5))
            odds = _exp(-bounded * (float32(1.5957691) + float32(0.0713548) * bounded * bounded))
            row[column] = x / (float32(1) + odds)
        scales[token] = _quantise(row, quantised[token], LEVELS)


@_compiled
def _exponentiate(scores: Floats) -> Floats:
    """The softmax down each column, but for the division by its sum, which is returned."""
    rows, columns = scores.shape
    highest, totals, flat = scores[0].copy(), np.zeros(columns, float32), scores.reshape(-1)
    for row in range(rows):
        for column in range(columns):
            highest[column] = max(highest[column], scores[row, column])
    for row in range(rows):
        for column in range(columns):
            scores[row, column] -= highest[column]
    for at in range(len(flat)):
        flat[at] = _exp(max(flat[at], float32(-30)))
    for row in range(rows):
        for column in range(columns):
            totals[column] += scores[row, column]
    return totals


@cache
def attention(heads: int, width: int) -> Callable[[Floats, Floats, NDArray[np.int64], Bytes, Floats], None]:
    """The kernel for so many heads of this width. As constants, they let its inner loops be unrolled."""
    sharpness, whole = float32(width**-0.5), heads * width

    @_compiled
    def attend(
        product: Floats, bias: Floats, ends: NDArray[np.int64], quantised: Bytes, scales: Floats
    ) -> None:
        """`product` holds queries, keys and values side by side. `ends` are where the texts end."""
        start = 0
        for end in ends:
            length = end - start
            # Room for whole tiles. What stands in it reaches no token's result.
            rows, columns = length + ROWS, (length + LANES - 1) // LANES * LANES
            parts = np.empty((rows, 3 * whole + LANES), float32)
            for token in range(length):
                row, scale = product[start + token], scales[start + token]
                for column in range(3 * whole):
                    parts[token, column] = row[column] * scale + bias[column]
            queries, scores = np.zeros((width, columns), float32), np.empty((rows, columns), float32)
            attended = np.empty((rows, whole + LANES), float32)
            for head in range(0, whole, width):
                for token in range(length):
                    query = parts[token, head:]
                    for column in range(width):
                        queries[column, token] = query[column] * sharpness
                keys, values = parts[:length, whole + head :], parts[:length, 2 * whole + head :]
                multiply(keys[:, :width], queries, scores)
                totals = _exponentiate(scores[:length])
                multiply(scores[:length, :length].T, values[:, :width], attended[:, head:])
                for token in range(length):
                    row, total = attended[token, head:], totals[token]
                    for column in range(width):
                        row[column] /= total
            for token in range(length):
                scales[start + token] = _quantise(attended[token, :whole], quantised[start + token], LEVELS)
            start = end

    return attend
