"""The expected periodogram of a vessel in a sea.

loads' cross-spectra, by node  ->  by encounter frequency, with the nuisance factors
->  the forces' linear equivalents  ->  the sensors' cross-spectra  ->  blurred into bins
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Complex, Float

from diffsea import AbstractVessel, Waves
from diffsea.base._jax.derivatives import change_of_sum, stored, tangent_model, through_few_outputs
from diffsea.base._jax.hermitian import congruence, entries, sandwich, transformed, unpack
from diffsea.base._jax.matrices import product
from diffsea.forces.linearised import Affine
from diffsea.frequency.encounter import Grid
from diffsea.frequency.oscillators import Oscillators
from diffsea.solve.instrumented import Instrumented
from diffsea.waves.phasor import cos_sin
from diffsea.waves.smooth_seas import spreading, two_trains
from identification.likelihood.function import Inputs
from identification.likelihood.spectral.periodogram import COHERENT, Periodogram

# The points to a cell at which the response is worked out. They resolve a damping ratio of 0.01.
_POINTS = 3
# The logarithm of a factor on one leg's roll damping ratio.
LEG_DAMPING = "log damping factor"
Fields = Mapping[str, Array]


def _at_points(by_cell: Float[Array, "entry cell"]) -> Float[Array, "entry point"]:
    share = (np.arange(_POINTS) + 0.5) / _POINTS
    points = by_cell[:, :-1, None] * (1 - share) + by_cell[:, 1:, None] * share
    return points.reshape(len(by_cell), -1)


def _parts(count: int) -> np.ndarray:
    """For each entry of a matrix of this size, 0 if it is a real part and 1 if an imaginary one."""
    return np.array(entries(count))[:, 2]


def _is_odd(modes: tuple[str, ...]) -> np.ndarray:
    """Which entries of the loads' cross-spectra reverse with the side that the waves come from."""
    return np.array(
        [(modes[i] == "roll") != (modes[j] == "roll") for i, j, _ in entries(len(modes))]
    )


@lru_cache(maxsize=8)
def _deposit(grid: Grid, modes: tuple[str, ...]) -> Float[Array, "entry node cell"]:
    return jax.device_put(grid.deposit[_is_odd(modes).astype(int), _parts(len(modes))])


class Response(eqx.Module):
    """All that is fixed about one record's spectra. Frequencies are in rad/s.

    The numbers that vary are the subject's, and the coefficients of the fields in
    `spectral.nuisances`, on their `bases`.
    """

    subject: Instrumented
    nodes: Waves
    speed: Float[Array, ""]
    directions: Float[Array, " direction"]
    deposit: Float[Array, "entry node cell"]
    cells: Float[Array, " cell"]
    points: Float[Array, " point"]
    blur: list[Float[Array, "point bin"]]
    bins: Float[Array, " bin"]
    bases: Fields
    is_unknown: bool = eqx.field(static=True)

    @staticmethod
    def of(
        subject: Instrumented,
        measured: Periodogram,
        grid: Grid,
        speed: float,
        depth: Any,
        bases: Any,
    ) -> "Response":
        """At a speed in m/s, in water of a depth in m."""
        omega, direction = np.meshgrid(grid.omega, grid.directions, indexing="ij")
        nodes = Waves(
            np.ones(omega.size), omega.ravel(), direction.ravel(), np.zeros(omega.size), depth
        )
        edges = np.geomspace(grid.cells[0], grid.cells[-1], _POINTS * (len(grid.cells) - 1) + 1)
        deposit = _deposit(grid, subject.vessel.oscillating_modes)
        arrays = (np.array(speed), grid.directions, deposit, grid.cells)
        arrays += (np.sqrt(edges[1:] * edges[:-1]), measured.blur(edges), measured.omega, bases)
        return Response(subject, nodes, *jax.device_put(arrays), is_unknown=grid.is_density)

    @property
    def _modes(self) -> tuple[str, ...]:
        return self.subject.vessel.oscillating_modes

    def _products(self, vessel: AbstractVessel) -> Float[Array, "entry node"]:
        """Of the accelerations that a unit wave at each node forces."""
        met = self.nodes.encounter_frequency(jnp.stack([self.speed, 0]))
        load = vessel.forcing(self.nodes, met).T
        # A real matrix product, which XLA stores instead of redoing it for every entry.
        re, im = vessel.oscillators(self.points).inverse_mass @ jnp.stack([load.real, load.imag])
        return jnp.stack(
            [
                im[i] * re[j] - re[i] * im[j] if part else re[i] * re[j] + im[i] * im[j]
                for i, j, part in entries(len(load))
            ]
        )

    def _curves(self, fields: Fields) -> Float[Array, "frequency 3"]:
        """The logarithm of the sea's density, and the vector of its `spreading`."""
        if "spectrum" in fields:
            return jnp.stack([self.bases[n] @ fields[n] for n in ("spectrum", "ahead", "abeam")], 1)
        curves = jnp.zeros((self.nodes.count // len(self.directions), 3))
        if "trains" in fields:
            omega = self.nodes.omega[:: len(self.directions)]
            return curves.at[:, 0].set(two_trains(fields["trains"], omega))
        return curves

    def _weighted(
        self, products: Array, curves: Array
    ) -> Float[Array, "entry frequency direction"]:
        """The loads' cross-spectra at each node. Roll reverses from side to side."""
        products = products.reshape(len(products), len(curves), -1)
        if not self.is_unknown:
            return products
        starboard, port = spreading(curves[:, 1], curves[:, 2], self.directions)
        sides = starboard + np.where(_is_odd(self._modes), -1, 1)[:, None, None] * port
        return products * sides * jnp.exp(curves[:, :1])

    def _met(self, weighted: Array, bands: int) -> Float[Array, "band entry cell"]:
        """The same by encounter frequency, apart for each of so many bands of wave frequency."""
        count = len(weighted) * bands
        deposit = self.deposit.reshape(count, -1, len(self.cells))
        met = jnp.einsum("bn,bnc->bc", weighted.reshape(count, -1), deposit)
        return met.reshape(len(weighted), bands, -1).swapaxes(0, 1)

    def _adjusted(self, met: Array, fields: Fields) -> Float[Array, "entry cell"]:
        """With the factors for what the model of the load lacks."""
        gain = jnp.exp(fields["gain"] @ self.bases["gain"].T)
        phase = jnp.pad(fields["phase"] @ self.bases["phase"].T, ((1, 0), (0, 0)))
        kept = jnp.sqrt(jax.nn.sigmoid(-fields["share"]))
        gust = jnp.exp(fields["gust"]) * self.cells ** (-5 / 3)
        every = entries(len(self._modes))
        i, j, _ = np.array(every).T
        is_own, row, column = (i == j)[:, None], *np.eye(len(self._modes))[[i, j]]
        # A quarter turn takes a real part to the imaginary one, and that to minus the real.
        quarter = np.array([[(a[:2] == b[:2]) * (a[2] - b[2]) for b in every] for a in every])
        cos, sin = cos_sin((row - column) @ phase)
        coherent = jnp.where(is_own, 1, (kept[i] * kept[j])[:, None]) if kept.size else 1
        turned = met * cos + quarter @ met * sin
        is_roll = is_own & (np.array(self._modes)[i] == "roll")[:, None]
        return row @ gain * (column @ gain) * coherent * turned + is_roll * gust

    def _binned(self, by_point: Float[Array, "entry point"]) -> Float[Array, "entry bin"]:
        reals = np.count_nonzero(_parts(len(self.subject.readings)) == 0)
        return jnp.vstack([by_point[:reals] @ self.blur[0], by_point[reals:] @ self.blur[1]])

    def floors(self, fields: Fields) -> Float[Array, "channel bin"]:
        """Each channel's white noise and drift."""
        return jnp.exp(fields["white"])[:, None] + jnp.exp(fields["drift"])[:, None] / self.bins**2

    def __call__(self, inputs: Inputs, x: Array, fields: Fields) -> Float[Array, "entry bin"]:
        """The expected periodogram, packed."""

        curves, held = self._curves(fields), jax.lax.stop_gradient

        def of_subject(x: Array) -> tuple[Array, Array, Oscillators, Array]:
            numbers = inputs(x)
            if LEG_DAMPING in numbers:
                numbers["roll_damping_ratio"] *= jnp.exp(numbers.pop(LEG_DAMPING))
            subject = self.subject.replace(**numbers)
            products = self._products(subject.vessel)
            met = self._met(self._weighted(products, held(curves)), 1)[0]
            oscillators = Oscillators(subject.vessel, self.points)
            return products, met, oscillators, subject.in_frequency(self.points)

        near = tangent_model(of_subject, x)

        def by_frequency(curves: Array) -> Array:
            return self._met(self._weighted(near(held(x))[0], curves), len(curves))

        def linearised(x: Array, loads: Array) -> list[Affine]:
            widths = self.points * jnp.log(self.points[1] / self.points[0])
            return near(x)[2].equivalents(unpack(_at_points(loads) * widths))

        def transfer(few: tuple[Array, list[Affine]]) -> Complex[Array, "point channel mode"]:
            *_, oscillators, sensors = near(few[0])
            return product(sensors, oscillators.with_forces(few[1]))

        loads = stored(self._adjusted(near(x)[1] + change_of_sum(by_frequency, curves), fields))
        # The spectra are linear in the loads', and the transfer depends on few numbers.
        few = x, through_few_outputs(linearised, x, loads)
        near_transfer = tangent_model(transfer, few)
        matrices = unpack(_at_points(held(loads)))

        def by_transfer(few: tuple[Array, list[Affine]]) -> Float[Array, "entry bin"]:
            return self._binned(sandwich(near_transfer(few), matrices))

        spectra = tangent_model(by_transfer, few)(few)
        change = transformed(congruence(near_transfer(held(few))), _at_points(loads - held(loads)))
        spectra += self._binned(change)
        is_own = np.array([i == j for i, j, _ in entries(len(self.subject.readings))])
        floors = np.eye(len(is_own))[:, is_own] @ self.floors(fields)
        return jnp.where(is_own[:, None], spectra + floors, COHERENT * spectra)
