"""The debiased Whittle likelihood of a record whose wave phases are unknown.

A bin that averages m ordinates, with the measured matrix I and the expected one S, adds
`m (log det S + trace(I / S))` to the loss. Whitened by S, the entries of `I - S` are independent
residuals of unit variance, whose Gauss-Newton matrix is the Fisher information.
"""

import math
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Complex, Float

from diffsea.base._jax.hermitian import congruence, entries, pack, transformed, unpack
from diffsea.base._jax.matrices import inverse, inverse_root, log_determinant
from identification.likelihood.function import AbstractFunction, Evaluation, Focus, Inputs
from identification.likelihood.spectral.response import Response


class SpectralFunction(AbstractFunction):
    """`floor` is added to both spectra, and `shapes` are those of the nuisance fields by name."""

    response: Response
    measured: Complex[Array, "bin channel channel"]
    counts: Float[Array, " bin"]
    floor: Float[Array, "channel channel"]
    shapes: tuple[tuple[str, tuple[int, ...]], ...] = eqx.field(static=True)

    def __call__(self, inputs: Inputs, x: Array, inflations: Any, focus: Focus) -> Evaluation:
        sizes = [len(inputs.selector), *(math.prod(shape) for _, shape in self.shapes)]
        chosen, *parts = jnp.split(x, np.cumsum(sizes)[:-1])
        fields = {
            name: x.reshape(shape) for (name, shape), x in zip(self.shapes, parts, strict=True)
        }
        packed = self.response(inputs, chosen, fields)
        expected, measured = unpack(packed) + self.floor, self.measured + self.floor
        omega, (low, high) = self.response.bins, focus.band
        counts = jnp.where((low <= omega) & (omega <= high), self.counts, 0)
        weights = counts / inflations[0]
        ratios = jnp.sum(inverse(expected) * measured.mT, axis=(1, 2)).real
        loss = weights @ (log_determinant(expected) + ratios)

        held = jax.lax.stop_gradient(expected)
        scale = jnp.einsum("bcc->bc", held).real[:, None, :] ** -0.5
        whitening = inverse_root(held * scale * scale.mT) * scale
        misses = transformed(congruence(whitening), pack(self.measured) - packed)
        is_own = np.array([[i == j] for i, j, _ in entries(len(self.floor))])
        # An entry off the diagonal stands for two.
        residuals = misses * np.where(is_own, 1, 2**0.5)

        # The logarithms of the densities alone converge from afar.
        floor = pack(self.floor + 0j)[:, None]
        levels = jnp.log(
            jnp.where(is_own, pack(measured), 1) / jnp.where(is_own, packed + floor, 1)
        )
        residuals = jnp.where(focus.levels_only, levels, residuals) * jnp.sqrt(weights)
        loss = jnp.where(focus.levels_only, jnp.sum(residuals**2) / 2, loss)
        details = {"expected": expected - self.floor, "floors": self.response.floors(fields).T}
        details |= {"misses": unpack(misses) * jnp.sqrt(counts)[:, None, None], "counts": counts}
        return Evaluation(loss, residuals, details | {"whitening": whitening})
