"""A vessel's equations of motion, given the load."""

import operator
from collections.abc import Callable
from functools import reduce

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

# A vessel's state in parts: motion, rate, and the real and imaginary parts of any memory.
Parts = tuple[Array, ...]


def _columns_times(columns: Array, vector: Array) -> Array:
    """Column by column: XLA fuses this into the time loop, and it beats a product of this size."""
    return reduce(operator.add, (columns[j] * vector[j] for j in range(len(vector))))


class Memory(eqx.Module):
    """The load `-Re(residues z)` of the states `z' = poles z + q' + turn q`.

    Both hold their real parts and then their imaginary ones. `decay` is about the rate in 1/s at
    which each mode's free motion dies away.
    """

    poles: Float[Array, "2 order mode"]
    residues: Float[Array, "2 order mode load"]
    turn: Float[Array, "mode mode"]
    decay: Float[Array, " mode"]


class Dynamics(eqx.Module):
    """The equations with each term divided by the mass matrix:

        q'' = inverse_mass (F - d |q'| q' + memory) - damping q' - stiffness q (1 + hardening q^2)

    `drag` is each mode's quadratic damping d times its own inverse mass. Unless `is_coupled`, the
    matrices are diagonal.
    """

    inverse_mass: Float[Array, "mode mode"]
    damping: Float[Array, "mode mode"]
    stiffness: Float[Array, "mode mode"]
    drag: Float[Array, " mode"]
    hardening: Float[Array, " mode"]
    memory: Memory | None = None
    is_coupled: bool = eqx.field(static=True, default=True)

    @property
    def quadratic_damping(self) -> Float[Array, " mode"]:
        """In SI: the load on each mode per square of its rate."""
        return self.drag / jnp.diag(self.inverse_mass)

    @property
    def size(self) -> int:
        """The number of states."""
        return 2 * len(self.drag) + (self.memory.poles.size if self.memory else 0)

    def split(self, state: Float[Array, " state"]) -> Parts:
        """The parts at the start of a state."""
        n = len(self.drag)
        memory = jnp.split(state[2 * n : self.size].reshape(-1, n), 2) if self.memory else ()
        return state[:n], state[n : 2 * n], *memory

    def rates(self) -> Callable[[Parts, Array], Parts]:
        """The rates of a state's parts, as a function of those and the load."""
        if self.memory:
            return self._rates_with(self.memory)
        times, drag = _columns_times if self.is_coupled else operator.mul, self.quadratic_damping
        inverse_mass, damping, stiffness = (
            m.T if self.is_coupled else jnp.diag(m)
            for m in (self.inverse_mass, self.damping, self.stiffness)
        )

        def without_memory(parts: Parts, load: Array) -> Parts:
            motion, rate = parts
            restoring = times(stiffness, motion * (1 + self.hardening * motion**2))
            pushing = times(inverse_mass, load - drag * jnp.abs(rate) * rate)
            return rate, pushing - times(damping, rate) - restoring

        return without_memory

    def _rates_with(self, memory: Memory) -> Callable[[Parts, Array], Parts]:
        (decay, spin), drag = memory.poles, self.quadratic_damping
        of_real, of_imaginary = self.inverse_mass @ memory.residues.reshape(2, -1, len(drag)).mT
        direct = jnp.hstack([-self.stiffness, -self.damping, self.inverse_mass])

        # At this size, products of a matrix and a vector are the fastest, and do stay in the loop.
        def with_memory(parts: Parts, load: Array) -> Parts:
            motion, rate, re, im = parts
            bent, pushing = (
                motion * (1 + self.hardening * motion**2),
                load - drag * jnp.abs(rate) * rate,
            )
            recalled = of_real @ re.ravel() - of_imaginary @ im.ravel()
            acceleration = direct @ jnp.concatenate([bent, rate, pushing]) - recalled
            velocity = rate + memory.turn @ motion
            return rate, acceleration, decay * re - spin * im + velocity, decay * im + spin * re

        return with_memory

    def __call__(self, state: Float[Array, " state"], load: Float[Array, " mode"]) -> Array:
        """The rate of the state, which is the motions, their rates and any memory."""
        return jnp.concatenate([part.ravel() for part in self.rates()(self.split(state), load)])

    def system(self) -> Float[Array, "state state"]:
        """The matrix of the equations, linearised at rest."""
        return jax.jacfwd(self)(jnp.zeros(self.size), jnp.zeros(len(self.drag)))

    def poles(self) -> np.ndarray:
        """Its eigenvalues, in 1/s. Takes no traced values."""
        return np.linalg.eigvals(jax.jit(Dynamics.system)(self))
