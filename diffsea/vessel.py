"""The seam between a vessel and everything that solves, fits or sweeps it."""

import abc
import operator
from collections.abc import Callable, Collection, Mapping
from functools import reduce
from typing import ClassVar, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Complex, Float

from diffsea.conventions import MODES
from diffsea.parameter import Parameter
from diffsea.track import Track
from diffsea.waves.field import Waves


class Dynamics(eqx.Module):
    """A vessel's equations of motion given the load, each term divided by the mass matrix:

        q'' = inverse_mass (F - d |q'| q') - damping q' - stiffness q (1 + hardening q^2)

    `drag` is each mode's quadratic damping d times its own inverse mass. Unless `is_coupled`, the
    matrices are diagonal.
    """

    inverse_mass: Float[Array, "mode mode"]
    damping: Float[Array, "mode mode"]
    stiffness: Float[Array, "mode mode"]
    drag: Float[Array, " mode"]
    hardening: Float[Array, " mode"]
    is_coupled: bool = eqx.field(static=True, default=True)

    @property
    def quadratic_damping(self) -> Float[Array, " mode"]:
        """In SI: the load on each mode per square of its rate."""
        return self.drag / jnp.diag(self.inverse_mass)

    def poles(self) -> np.ndarray:
        """The eigenvalues of the linear equations, in 1/s. Takes no traced values."""
        n = len(self.drag)
        return np.linalg.eigvals(jax.jacfwd(self)(jnp.zeros(2 * n), jnp.zeros(n)))

    def _times(self, matrix: Array, vector: Array) -> Array:
        if not self.is_coupled:
            return matrix * vector
        # Column by column: XLA fuses this into the time loop, but not a product or a reduction.
        return reduce(operator.add, (matrix[j] * vector[j] for j in range(len(vector))))

    def accelerator(self) -> Callable[[Array, Array, Array], Array]:
        """The acceleration as a function of the motion, its rate and the load."""
        matrices = (self.inverse_mass, self.damping, self.stiffness)
        inverse_mass, damping, stiffness = (
            m.T if self.is_coupled else jnp.diag(m) for m in matrices
        )
        drag = self.quadratic_damping

        def acceleration(motion: Array, rate: Array, load: Array) -> Array:
            restoring = self._times(stiffness, motion * (1 + self.hardening * motion**2))
            pushing = self._times(inverse_mass, load - drag * jnp.abs(rate) * rate)
            return pushing - self._times(damping, rate) - restoring

        return acceleration

    def __call__(self, state: Float[Array, " state"], load: Float[Array, " mode"]) -> Array:
        """The rate of the state, which is the motions and then their rates."""
        motion, rate = jnp.split(state, 2)
        return jnp.concatenate([rate, self.accelerator()(motion, rate, load)])


class AbstractVessel(eqx.Module):
    """What a vessel must say of itself. Arrays run over its `modes`, in that order."""

    descriptions: ClassVar[Mapping[str, Parameter]]

    @property
    @abc.abstractmethod
    def modes(self) -> tuple[str, ...]:
        """The modes in which the vessel moves."""

    @property
    def oscillating_modes(self) -> tuple[str, ...]:
        """Those that buoyancy gives a natural period."""
        return tuple(mode for mode in self.modes if mode in MODES)

    @property
    @abc.abstractmethod
    def nonlinear_modes(self) -> tuple[str, ...]:
        """Those that may have quadratic damping or cubic stiffness."""

    @property
    @abc.abstractmethod
    def load_time_constant(self) -> Float[Array, ""] | None:
        """The time constant in s of the first-order filter on the load, if there is one."""

    @abc.abstractmethod
    def wave_load(self, waves: Waves, heading: ArrayLike) -> Complex[Array, "component mode"]:
        """The unfiltered load, in N or N m, per metre of each component's elevation at the CG."""

    @abc.abstractmethod
    def dynamics(self) -> Dynamics:
        """The right-hand side, given the load."""

    @abc.abstractmethod
    def check_sea(self, waves: Waves) -> None:
        """Raise `InputError` if the vessel cannot meet these waves; warn if it does so badly."""

    def check_track(self, track: Track) -> None:
        """Raise `InputError` if the vessel cannot follow this track."""

    @abc.abstractmethod
    def replace(self, **changes: ArrayLike | str | None) -> Self:
        """The same vessel with other values for some parameters."""

    @abc.abstractmethod
    def reduced_to(self, modes: Collection[str]) -> Self:
        """The same vessel without the modes that have no effect on these."""

    @abc.abstractmethod
    def given(self) -> dict[str, Array]:
        """The numbers that the vessel holds, by name."""

    def independent(self) -> list[str]:
        """The parameters that are given or have a default, and follow from no other."""
        return list(self.given())

    @abc.abstractmethod
    def value(self, name: str) -> Float[Array, ""]:
        """A parameter in SI: as given, by default, or as it follows from the others."""

    @abc.abstractmethod
    def small_change(self, name: str) -> Float[Array, ""]:
        """For a parameter that may be zero, a value in SI that just begins to matter."""

    @abc.abstractmethod
    def total_inertia(self, mode: str) -> Float[Array, ""]:
        """A mode's rigid and added mass together, in kg or kg m^2."""

    @abc.abstractmethod
    def natural_period(self, mode: str) -> Float[Array, ""]:
        """A mode's undamped, uncoupled period in s."""

    @abc.abstractmethod
    def outline(self) -> tuple[Array, Array, Array, Array]:
        """The hull's length, breadth and draught, and its middle forward of the CG, in m."""

    def raw_load(
        self, waves: Waves, t: ArrayLike, north: ArrayLike, east: ArrayLike, heading: ArrayLike
    ) -> Float[Array, " mode"]:
        """The unfiltered load in N or N m at one time, place and heading."""
        if not waves.count:
            return jnp.zeros(len(self.modes))
        elevation = waves.amplitude * jnp.exp(1j * waves.phase_at(north, east, t))
        return jnp.real(elevation @ self.wave_load(waves, heading))

    def filtered_load(
        self, waves: Waves, heading: ArrayLike, encounter: Float[Array, " component"]
    ) -> Complex[Array, "component mode"]:
        """`wave_load` once the filter has settled, at encounter frequencies in rad/s."""
        load, tau = self.wave_load(waves, heading), self.load_time_constant
        return load if tau is None else load / (1 - 1j * encounter * tau)[:, None]

    def response(self, waves: Waves, track: Track) -> Complex[Array, "component mode"]:
        """The steady linear motion, in m or rad per metre of each component's elevation at the CG.

        The amplitudes multiply `exp(-i omega t)`. Speed and heading are the track's at t = 0.
        """
        encounter = waves.encounter_frequency(track.velocity(0.0)[:2])
        load = self.filtered_load(waves, track.pose(0.0)[2], encounter)
        return (self.receptance(encounter) @ load[..., None])[..., 0]

    def receptance(self, encounter: Float[Array, " n"]) -> Complex[Array, "n mode mode"]:
        """The steady linear motion per unit load, at encounter frequencies in rad/s."""
        dynamics, omega = self.dynamics(), encounter[:, None, None]
        impedance = (
            dynamics.stiffness - 1j * omega * dynamics.damping - omega**2 * jnp.eye(len(self.modes))
        )
        return jnp.linalg.inv(impedance) @ dynamics.inverse_mass

    def rhs(
        self,
        t: ArrayLike,
        state: Float[Array, " state"],
        waves: Waves,
        position: Float[Array, " 3"],
        heading: ArrayLike,
    ) -> Float[Array, " state"]:
        """The rate of the full state: motions, their rates, and the filtered loads if any.

        `position` is north, east and down in m, of which down is not used. `heading` is in rad.
        """
        raw = self.raw_load(waves, t, position[0], position[1], heading)
        if self.load_time_constant is None:
            return self.dynamics()(state, raw)
        moving, load = jnp.split(state, [2 * len(self.modes)])
        return jnp.concatenate(
            [self.dynamics()(moving, load), (raw - load) / self.load_time_constant]
        )
