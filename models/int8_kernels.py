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


@cache
def attention(heads: int, width: int) -> Callable[[Floats, Floats, NDArray[np.int64], Bytes, Floats], None]:
    """The kernel for so many heads of this width. As constants, they let its inner loops be unrolled."""
    sharpness = float32(width**-0.5)

    @_compiled
    def attend(
        product: Floats, bias: Floats, ends: NDArray[np.int64], quantised: Bytes, scales: Floats
    ) -> None:
        """`product` holds queries, keys and values side by side. `ends` are where the texts end."""
        start = 0
        for end in ends:
            length = end - start
            # By head, and filled up with zeros to a multiple of four tokens.
            padded = (length + 3) // 4 * 4
            parts = np.zeros((3 * heads, padded, width), float32)
            for token in range(length):
                row, scale = product[start + token], scales[start + token]
                for part in range(3 * heads):
                    for column in range(width):
                        at = np.uint64(part * width + column)  # unsigned, so Numba adds no test of its sign
                        parts[part, token, column] = row[at] * scale + bias[at]
            attended = np.zeros((length, heads, width), float32)
            scores = np.empty((length, padded), float32)
            for head in range(heads):
                queries, keys, values = parts[head], parts[heads + head], parts[2 * heads + head]
                for token in range(length):
                    for other in range(0, padded, 4):
                        first = second = third = fourth = float32(0)
                        four = keys[other:]
                        for column in range(width):
                            query = queries[token, column]
                            first += query * four[0, column]
                            second += query * four[1, column]
                            third += query * four[2, column]
                            fourth += query * four[3, column]
                        into = scores[token, other:]
                        into[0], into[1], into[2], into[3] = first, second, third, fourth
                    highest = scores[token, 0]
                    for other in range(length):
                        highest = max(highest, scores[token, other])
                    for other in range(padded):
                        scores[token, other] = min(scores[token, other] - highest, float32(0))
                flat = scores.reshape(-1)
                for pair in range(len(flat)):
                    flat[pair] = _exp(max(flat[pair] * sharpness, float32(-30)))
                for token in range(length):
                    total = float32(0)
                    for other in range(length):
                        total += scores[token, other]
                    for other in range(0, padded, 4):
                        four, weights = values[other:], scores[token, other:]
                        first, second, third, fourth = weights[0], weights[1], weights[2], weights[3]
                        for column in range(width):
                            attended[token, head, column] += (
                                first * four[0, column]
                                + second * four[1, column]
                                + third * four[2, column]
                                + fourth * four[3, column]
                            ) / total
            quantise(attended.reshape(length, -1), LEVELS, quantised[start:end], scales[start:end])
            start = end

    return attend
