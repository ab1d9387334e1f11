"""Hermitian n by n matrices as n^2 real numbers: the upper triangle's real parts, and then its
imaginary parts. The matrix's axes come first. These work on NumPy and JAX arrays alike."""

import math
from typing import Any

import numpy as np


def entries(n: int) -> list[tuple[int, int, bool]]:
    """The row and column of each number, and whether it is an imaginary part."""
    return [(i, j, part) for part in (False, True) for i in range(n) for j in range(i + part, n)]


def pack(matrix: Any) -> Any:
    """From the shape (n, n, ...) to (n^2, ...)."""
    parts = [matrix[i, j].imag if im else matrix[i, j].real for i, j, im in entries(len(matrix))]
    return matrix.__array_namespace__().stack(parts)


def unpack(packed: Any) -> Any:
    """From the shape (n^2, ...) to (n, n, ...)."""
    n, xp = math.isqrt(len(packed)), packed.__array_namespace__()
    number = dict(zip(entries(n), packed, strict=True))

    def entry(i: int, j: int) -> Any:
        low, high = sorted((i, j))
        return number[low, high, False] + 1j * int(np.sign(j - i)) * number.get(
            (low, high, True), 0
        )

    return xp.stack([xp.stack([entry(i, j) for j in range(n)]) for i in range(n)])


def sandwich(left: Any, matrix: Any) -> Any:
    """`left matrix left^H`, written as sums that XLA fuses."""
    inner = range(len(matrix))
    half = sum(left[:, k, None] * matrix[None, k] for k in inner)
    return sum(half[:, None, k] * left[None, :, k].conj() for k in inner)  # pyright: ignore[reportIndexIssue]
