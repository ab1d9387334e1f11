"""The inner loops of the translating-pulsating panel method, compiled by Numba.

XLA stores or repeats every intermediate of this long complex formula, and takes several times as
long. Each loop here runs over a block of field points without a branch or a library call, so that
it becomes vector instructions.
"""

from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from diffsea.base.errors import import_extra

BLOCK = 32
_ARCTAN = Chebyshev.interpolate(lambda s: np.arctan(s**0.5) / s**0.5, 10, domain=(0, 1))
_ARCTAN = tuple(_ARCTAN.convert(kind=Polynomial).coef.tolist())
_ARTANH = tuple(2 / (2 * n + 1) for n in range(6))
# Past this |z|, two terms of the continued fraction are as good as the polynomials.
_FAR = 18.0

_numba = import_extra("numba", "hydro")
_FAST = {"fastmath": {"contract", "nnan"}, "error_model": "numpy"}
_inlined = _numba.njit(forceinline=True, **_FAST)


@_inlined
def _horner(terms: Any, x: Any) -> Any:
    total = terms[-1]
    for i in range(len(terms) - 2, -1, -1):
        total = total * x + terms[i]
    return total


@_inlined
def _plus(total: complex, a: complex, b: complex) -> complex:
    """`total + a b`, in the order that makes four fused operations of it."""
    return complex(
        total.real + a.real * b.real - a.imag * b.imag,
        total.imag + a.real * b.imag + a.imag * b.real,
    )


@_inlined
def _polynomial(terms: Any, z: complex) -> complex:
    total = terms[-1]
    for i in range(len(terms) - 2, -1, -1):
        total = _plus(terms[i], total, z)
    return total


@_inlined
def _log(x: float, y: float) -> tuple[float, float]:
    """Of x + i y to 1e-9, where x is positive. It starts from the float's own exponent."""
    square = x * x + y * y
    power = np.float64(square * 2**0.5).view(np.uint64) >> np.uint64(52)
    scale = np.uint64(power << np.uint64(52)).view(np.float64)
    exponent = np.uint64(power | np.uint64(0x433 << 52)).view(np.float64) - (2.0**52 + 1023)
    u, ratio = (square - scale) / (square + scale), min(x, abs(y)) / max(x, abs(y))
    angle = ratio * _horner(_ARCTAN, ratio * ratio)
    angle = np.pi / 2 - angle if abs(y) > x else angle
    return (exponent * np.log(2) + u * _horner(_ARTANH, u * u)) / 2, np.copysign(angle, y)


@_inlined
def _over(top: complex, bottom: complex) -> complex:
    top, scale = top * bottom.conjugate(), 1 / (bottom.real**2 + bottom.imag**2)
    return complex(top.real * scale, top.imag * scale)


@_inlined
def _near(z: complex, log_size: float, angle: float, terms: Any) -> complex:
    """`exp(z) E1(z)`, by way of its mirror image in the upper half plane."""
    side = np.copysign(1.0, angle)
    z, log_z = complex(z.real, side * z.imag), complex(log_size, abs(angle))
    top = _plus(_polynomial(terms[0], z), _polynomial(terms[1], z), -log_z)
    value = _over(top, _polynomial(terms[2], z))
    return complex(value.real, side * value.imag)


@_inlined
def _with_wave(value: complex, turns: float, wave: complex) -> complex:
    """Where there is no wave, its value may have overflowed."""
    real, imaginary = (wave.real, wave.imag) if turns else (0.0, 0.0)
    return complex(value.real - turns * imaginary, value.imag + turns * real)


@_inlined
def _turns(angle: float) -> float:
    return -np.copysign(2 * np.pi, angle) if abs(angle) > np.pi else 0.0


@_numba.njit(nogil=True, cache=True, **_FAST)
def add_block(
    sums: np.ndarray,
    fields: np.ndarray,
    vertices: np.ndarray,
    vertex_waves: np.ndarray,
    firsts: np.ndarray,
    owners: np.ndarray,
    weights: np.ndarray,
    directions: np.ndarray,
    roots: np.ndarray,
    logs: np.ndarray,
    mixes: np.ndarray,
    terms: Any,
) -> None:
    """Add each element's integrals at a block of field points to `sums`, (element, 6, BLOCK): the
    real and imaginary parts of the potential, and of its derivatives along the normal and along x.

    `fields` holds x, y, z and the normal, (6, BLOCK). `vertex_waves` is each vertex's factor of
    `exp(k chi)`, (vertex, angle, 2). Rows `firsts[v]` to `firsts[v + 1]` of `weights`, (row,
    angle), are vertex v's in the divided differences of the elements `owners`. `mixes`, (angle, 6),
    makes the potential's antiderivative from I1, I2, log(-chi) and chi (log(-chi) - 1), and the
    gradient's from I1, I2 and, by the fourth again, log(-chi).
    """
    across, waves = np.empty((len(roots), 2, BLOCK)), np.empty((len(roots), 4, BLOCK))
    for t, (cos, sin) in enumerate(directions):
        for f in range(BLOCK):
            across[t, 0, f] = fields[0, f] * cos + fields[1, f] * sin
            across[t, 1, f] = fields[3, f] * cos + fields[4, f] * sin
            for j in range(2):
                wave = np.exp(roots[t, j] * complex(fields[2, f], across[t, 0, f]))
                waves[t, 2 * j, f], waves[t, 2 * j + 1, f] = wave.real, wave.imag
    # Rows: chi, its logarithm, I1 and I2; and then the three antiderivatives.
    own, parts = np.empty((8, BLOCK)), np.empty((6, BLOCK))
    for v in range(len(vertices)):
        for t in range(len(roots)):
            depth, cos = vertices[v, 2], directions[t, 0]
            place, near = vertices[v, 0] * cos + vertices[v, 1] * directions[t, 1], 0
            limit = np.log(_FAR) - logs[t, 1].real
            for f in range(BLOCK):
                x, y = fields[2, f] + depth, across[t, 0, f] - place
                size, angle = _log(-x, -y)
                own[0, f], own[1, f], own[2, f], own[3, f] = x, y, size, angle
                near += size < limit
            for j in range(2):
                root, log_root, factor = roots[t, j], logs[t, j], vertex_waves[v, t, j]
                real, imaginary = own[4 + 2 * j], own[5 + 2 * j]
                is_far = j == 1 and not near
                for f in range(BLOCK):
                    z, angle = root * complex(own[0, f], own[1, f]), own[3, f] + log_root.imag
                    turns, wave = _turns(angle), complex(waves[t, 2 * j, f], waves[t, 2 * j + 1, f])
                    if is_far:
                        value = _over(z + 3, (z + 4) * z + 2)
                    else:
                        value = _near(z, own[2, f] + log_root.real, angle + turns, terms)
                    value = _with_wave(value, turns, wave * factor)
                    real[f], imaginary[f] = value.real, value.imag
            a1, a2, a3, b1, b2 = mixes[t, 0], mixes[t, 1], mixes[t, 2], mixes[t, 4], mixes[t, 5]
            rankine = mixes[t, 3].real
            for f in range(BLOCK):
                chi, log = complex(own[0, f], own[1, f]), complex(own[2, f], own[3, f])
                first, second = complex(own[4, f], own[5, f]), complex(own[6, f], own[7, f])
                image = complex(rankine * log.real, rankine * log.imag)
                a = _plus(_plus(_plus(a1 * first, a2, second), a3, log), chi, image - rankine)
                b = _plus(_plus(image, b1, first), b2, second)
                c = b * complex(fields[5, f], across[t, 1, f])
                parts[0, f], parts[1, f] = a.real, a.imag
                parts[2, f], parts[3, f] = c.real, c.imag
                parts[4, f], parts[5, f] = -cos * b.imag, cos * b.real
            for row in range(firsts[v], firsts[v + 1]):
                weight, total = weights[row, t], sums[owners[row]]
                for i in range(0, 6, 2):
                    for f in range(BLOCK):
                        before = complex(total[i, f], total[i + 1, f])
                        after = _plus(before, weight, complex(parts[i, f], parts[i + 1, f]))
                        total[i, f], total[i + 1, f] = after.real, after.imag
