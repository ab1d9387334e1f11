"""A hull's own equations of motion, given the load."""

import operator
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from diffsea.base._jax.matrices import inverse
from diffsea.base.now import Now
from diffsea.forces.base import AbstractForce
from diffsea.forces.cubic_damping import CubicDamping
from diffsea.forces.cubic_stiffness import CubicStiffness
from diffsea.forces.quadratic_damping import QuadraticDamping


class Parts(NamedTuple):
    """A vessel's state, or its rate. `memory` has the real and the imaginary parts of any, and
    `own` the states of its forces."""

    motion: Float[Array, " mode"]
    rate: Float[Array, " mode"]
    memory: tuple[Float[Array, "order mode"], ...] | None = None
    own: Float[Array, " own"] | None = None

    def flat(self) -> Float[Array, " state"]:
        """As one vector."""
        return jnp.concatenate([part.ravel() for part in jax.tree.leaves(self)])


def _columns_times(columns: Array, vector: Array) -> Array:
    """Column by column: XLA fuses this into the time loop, and it beats a product of this size."""
    return reduce(operator.add, (columns[j] * vector[j] for j in range(len(vector))))


class Memory(eqx.Module):
    """The load `-Re(residues z)` of the states `z' = poles z + q' + turn q + lever q'`.

    Both hold their real parts and then their imaginary ones. `decay` is about the rate in 1/s at
    which each mode's free motion dies away. `lever` is None unless the reference point has moved.
    """

    poles: Float[Array, "2 order mode"]
    residues: Float[Array, "2 order mode load"]
    turn: Float[Array, "mode mode"]
    decay: Float[Array, " mode"]
    lever: Float[Array, "mode mode"] | None = None


class _Memoryless(eqx.Module):
    """The linear terms, laid out for the time loop by columns."""

    inverse_mass: Array
    damping: Array
    stiffness: Array

    def __call__(self, y: Parts, load: Array) -> Parts:
        resisting = _columns_times(self.damping, y.rate) + _columns_times(self.stiffness, y.motion)
        return Parts(y.rate, _columns_times(self.inverse_mass, load) - resisting)


class _Uncoupled(eqx.Module):
    """The same as diagonals."""

    inverse_mass: Array
    damping: Array
    stiffness: Array

    def __call__(self, y: Parts, load: Array) -> Parts:
        pushed = self.inverse_mass * load - self.stiffness * y.motion
        return Parts(y.rate, pushed - self.damping * y.rate)


class _Remembering(eqx.Module):
    """The same with a memory. At this size, products of a matrix and a vector are the fastest."""

    direct: Float[Array, "mode 3*mode"]
    recall: tuple[Array, Array]
    poles: tuple[Array, Array]
    turn: Float[Array, "mode mode"]
    lever: Float[Array, "mode mode"] | None

    def __call__(self, y: Parts, load: Array) -> Parts:
        assert y.memory is not None
        (re, im), (decay, spin) = y.memory, self.poles
        recalled = self.recall[0] @ re.ravel() - self.recall[1] @ im.ravel()
        acceleration = self.direct @ jnp.concatenate([y.motion, y.rate, load]) - recalled
        velocity = y.rate + self.turn @ y.motion
        if self.lever is not None:
            velocity += self.lever @ y.rate
        memory = decay * re - spin * im + velocity, decay * im + spin * re
        return Parts(y.rate, acceleration, memory)


class HullRates(eqx.Module):
    """The rate of a hull's state under a load. Its forces act on every mode at once.

    `per_mass` has the same forces over each mode's mass, where no mode moves another. A time step
    then waits for fewer operations in a row.
    """

    linear: Callable[[Parts, Array], Parts]
    forces: tuple[AbstractForce, ...]
    per_mass: tuple[AbstractForce, ...] = ()

    def nonlinear(self, y: Parts) -> Float[Array, " mode"]:
        """The load of those forces."""
        return reduce(operator.add, _loads(self.forces, y))

    def __call__(self, y: Parts, load: Float[Array, " mode"]) -> Parts:
        if not self.per_mass:
            return self.linear(y, load + self.nonlinear(y))
        rates = self.linear(y, load)
        return rates._replace(rate=reduce(operator.add, _loads(self.per_mass, y), rates.rate))


def _loads(forces: tuple[AbstractForce, ...], y: Parts) -> list[Any]:
    now = Now({"each": y.motion, "each_rate": y.rate}.__getitem__)
    return [force.load(now)["each"] for force in forces]


class Dynamics(eqx.Module):
    """The equations with each term divided by the mass matrix:

        q'' = inverse_mass (F - d |q'| q' - e q'^3 - c q^3 + memory) - damping q' - stiffness q

    `drag` is each mode's quadratic damping d times its own inverse mass, and `hardening` is its
    cubic stiffness c over its linear one. Unless `is_coupled`, the matrices are diagonal, and
    then unless it `may_harden`, c is zero. `cubic_damping` is e in SI, where it has any.
    """

    inverse_mass: Float[Array, "mode mode"]
    damping: Float[Array, "mode mode"]
    stiffness: Float[Array, "mode mode"]
    drag: Float[Array, " mode"]
    hardening: Float[Array, " mode"]
    memory: Memory | None = None
    is_coupled: bool = eqx.field(static=True, default=True)
    may_harden: bool = eqx.field(static=True, default=True)
    cubic_damping: Float[Array, " mode"] | None = None

    @property
    def quadratic_damping(self) -> Float[Array, " mode"]:
        """In SI: the load on each mode per square of its rate."""
        return self.drag / jnp.diag(self.inverse_mass)

    @property
    def cubic_stiffness(self) -> Float[Array, " mode"]:
        """In SI: the load on each mode per cube of its motion."""
        return self.hardening * jnp.diag(self.stiffness) / jnp.diag(self.inverse_mass)

    @property
    def size(self) -> int:
        """The number of states."""
        return 2 * len(self.drag) + (self.memory.poles.size if self.memory else 0)

    def with_inertia(self, added: Float[Array, " mode"]) -> "Dynamics":
        """With more mass or inertia in each mode, and the same loads."""
        share = inverse(jnp.eye(len(added)) + self.inverse_mass * added)
        inverse_mass, stiffness = share @ self.inverse_mass, share @ self.stiffness
        own_stiffness = jnp.where(self.hardening == 0, 1, jnp.diag(stiffness))
        return replace(
            self,
            inverse_mass=inverse_mass,
            damping=share @ self.damping,
            stiffness=stiffness,
            drag=self.quadratic_damping * jnp.diag(inverse_mass),
            hardening=self.cubic_stiffness * jnp.diag(inverse_mass) / own_stiffness,
        )

    def split(self, state: Float[Array, " state"]) -> Parts:
        """The parts at the start of a state."""
        n = len(self.drag)
        memory = state[2 * n : self.size].reshape(-1, n)
        halves = tuple(jnp.split(memory, 2)) if self.memory else None
        return Parts(state[:n], state[n : 2 * n], halves)

    def rates(self) -> HullRates:
        """The rates of a state's parts, as a function of those and the load."""
        forces: tuple[AbstractForce, ...] = (
            QuadraticDamping("each", self.quadratic_damping),
            CubicStiffness("each", self.cubic_stiffness),
        )
        if self.cubic_damping is not None:
            forces += (CubicDamping("each", self.cubic_damping),)
        matrices = self.inverse_mass, self.damping, self.stiffness
        if (memory := self.memory) is None and self.is_coupled:
            return HullRates(_Memoryless(*(matrix.T for matrix in matrices)), forces)
        if memory is None:
            linear = _Uncoupled(*map(jnp.diag, matrices))
            if self.cubic_damping is not None:
                return HullRates(linear, forces)
            cubic = CubicStiffness("each", self.hardening * linear.stiffness)
            drag = QuadraticDamping("each", self.drag)
            return HullRates(linear, forces, (cubic, drag) if self.may_harden else (drag,))
        of_real, of_imaginary = (
            self.inverse_mass @ memory.residues.reshape(2, -1, len(self.drag)).mT
        )
        direct = jnp.hstack([-self.stiffness, -self.damping, self.inverse_mass])
        decay, spin = memory.poles
        linear = _Remembering(
            direct, (of_real, of_imaginary), (decay, spin), memory.turn, memory.lever
        )
        return HullRates(linear, forces)

    def __call__(self, state: Float[Array, " state"], load: Float[Array, " mode"]) -> Array:
        """The rate of the state, which is the motions, their rates and any memory."""
        return self.rates()(self.split(state), load).flat()

    def system(self) -> Float[Array, "state state"]:
        """The matrix of the equations, linearised at rest."""
        return jax.jacfwd(self)(jnp.zeros(self.size), jnp.zeros(len(self.drag)))

    def poles(self) -> np.ndarray:
        """Its eigenvalues, in 1/s. Takes no traced values."""
        return np.linalg.eigvals(jax.jit(Dynamics.system)(self))
