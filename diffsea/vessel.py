"""The seam between a vessel and everything that solves, fits or sweeps it."""

import abc
from collections.abc import Collection, Mapping
from typing import Any, ClassVar, Self

import equinox as eqx
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Complex, Float

from diffsea.conventions import MODES
from diffsea.dynamics import Dynamics
from diffsea.matrices import inverse
from diffsea.parameter import Parameter
from diffsea.solve.result import State
from diffsea.track import Track
from diffsea.waves.field import Waves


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

    def check_voyage(self, waves: Waves, track: Track, in_time: bool = True) -> None:
        """The same of this sea on this track, in time or else in the frequency domain."""

    @abc.abstractmethod
    def replace(self, **changes: ArrayLike | str | None) -> Self:
        """The same vessel with other values for some parameters."""

    @abc.abstractmethod
    def reduced_to(self, modes: Collection[str]) -> Self:
        """The same vessel without the modes that have no effect on these."""

    @abc.abstractmethod
    def given(self) -> dict[str, Array]:
        """The numbers that the vessel holds, by name."""

    def settings(self) -> dict[str, Any]:
        """Its keys and values, as `[vessel]` would hold them. Takes no traced values."""
        return {name: float(value) for name, value in self.given().items()}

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
        return inverse(impedance) @ dynamics.inverse_mass

    def oscillators(self, omega: Float[Array, " n"]) -> Dynamics:
        """The `oscillating_modes` alone, for spectra. Damping and stiffness may have a last axis
        over these encounter frequencies in rad/s."""
        return self.dynamics()

    def forcing(self, waves: Waves, encounter: Float[Array, " n"]) -> Complex[Array, "n mode"]:
        """The load on those oscillators per metre of each component, heading north."""
        return self.filtered_load(waves, 0.0, encounter)

    @property
    def own_speed(self) -> float:
        """In m/s, the speed at which it runs where no track is given."""
        return 0.0

    @property
    def highest_wave_frequency(self) -> float:
        """In rad/s, that of the shortest wave whose load it knows."""
        return float("inf")

    def at_rest(self, waves: Waves, track: Track, t: Array) -> State:
        """The state from which a run at the time t in s starts by default."""
        return State()

    def rhs(
        self,
        t: ArrayLike,
        state: Float[Array, " state"],
        waves: Waves,
        position: Float[Array, " 3"],
        heading: ArrayLike,
    ) -> Float[Array, " state"]:
        """The rate of the full state: motions, their rates, then any memory or filtered loads.

        `position` is north, east and down in m, of which down is not used. `heading` is in rad.
        """
        raw = self.raw_load(waves, t, position[0], position[1], heading)
        if self.load_time_constant is None:
            return self.dynamics()(state, raw)
        moving, load = jnp.split(state, [2 * len(self.modes)])
        return jnp.concatenate(
            [self.dynamics()(moving, load), (raw - load) / self.load_time_constant]
        )
