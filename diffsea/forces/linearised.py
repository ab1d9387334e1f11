"""Forces in the frequency domain: each as its linear equivalent, in a loop round the hull.

A force's outputs, which are its loads and the rates of its states, become `offset + J inputs`. The
matrix J depends on how large the motion is, and the motion on J, so the two are iterated.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax.flatten_util import ravel_pytree
from jaxtyping import Array, Bool, Complex, Float

from diffsea.base._jax.matrices import inverse, product
from diffsea.base.conventions import QUANTITIES
from diffsea.base.now import Now
from diffsea.forces.base import AbstractForce, reach_of
from diffsea.forces.quadrature import Rule, Spread, equivalent

# The frequency in rad/s that stands for a steady load. Zero would not do for a mode or a state that
# nothing restores.
STEADY = 1e-6
# The share by which a settled motion may still change in an iteration.
_SETTLED = 1e-3


class Affine(NamedTuple):
    """One force's linear equivalent."""

    offset: Float[Array, " output"]
    jacobian: Float[Array, "output input"]


class _Block:
    """One force as a function of a vector. Its inputs are motions and rates, then its states."""

    def __init__(self, force: AbstractForce, modes: tuple[str, ...]) -> None:
        self.force, self.modes = force, modes
        reads = [name for name in reach_of(force).reads if name in QUANTITIES]
        # A force that reads nothing gets one input all the same.
        self.reads = reads or [modes[0]]
        self.inputs = [*self.reads, *force.states]

    def __call__(self, inputs: Array) -> Array:
        seen = {"time": jnp.zeros(()), **dict(zip(self.inputs, inputs, strict=True))}
        now = Now(seen.__getitem__)
        loads, rates = self.force.load(now), self.force.state_rates(now)
        outputs = [loads.get(mode, 0.0) for mode in self.modes]
        return jnp.array(outputs + [rates[name] for name in self.force.states], float)

    def transfer(self, affine: Affine, omega: Array) -> tuple[Array, Array]:
        """Its inputs and loads per unit motion of each mode, and then per unit of its offset."""
        n, m, s = len(self.modes), len(self.reads), -1j * omega[:, None, None]
        units = np.eye(n, n + 1)[[self.modes.index(QUANTITIES[name][0]) for name in self.reads]]
        is_rate = np.array([[QUANTITIES[name][1] == 1] for name in self.reads])
        inputs = jnp.where(is_rate, s, 1) * units
        offset = affine.offset[:, None] * np.eye(n + 1)[n]
        if count := len(self.force.states):
            driving = product(affine.jacobian[n:, :m], inputs) + offset[n:]
            states = product(inverse(s * np.eye(count) - affine.jacobian[n:, m:]), driving)
            inputs = jnp.concatenate([inputs, states], axis=1)
        return inputs, product(affine.jacobian[:n], inputs) + offset[:n]


class ForceLoop(eqx.Module):
    """Forces that feed a hull's motion back into it, at the encounter frequencies `omega` in rad/s.

    They read or load the modes at the indices `touched`. `receptance` is the bare hull's motion per
    unit load on those. `steady` is the same at `STEADY`, or None where no force has a mean load.
    """

    forces: tuple[AbstractForce, ...]
    omega: Float[Array, " line"]
    receptance: Complex[Array, "line mode touched"]
    steady: Complex[Array, "mode touched"] | None
    modes: tuple[str, ...] = eqx.field(static=True)
    touched: tuple[int, ...] = eqx.field(static=True)

    def __init__(
        self,
        forces: Iterable[AbstractForce],
        modes: Sequence[str],
        omega: Array,
        receptance: Complex[Array, "line mode mode"],
        steady: Complex[Array, "mode mode"] | None = None,
    ) -> None:
        self.forces, self.omega = tuple(forces), omega
        reaches = [reach_of(force) for force in self.forces]
        self.modes = tuple(m for m in modes if any(m in (*x.loads, *x.felt) for x in reaches))
        self.touched = tuple(map(modes.index, self.modes))
        self.receptance = self.on_touched(receptance)
        self.steady = None if steady is None else self.on_touched(steady)

    def on_touched(self, by_mode: Array, axis: int = -1) -> Array:
        """The entries of the touched modes."""
        return jnp.take(by_mode, np.array(self.touched, int), axis, mode="clip")

    @property
    def _blocks(self) -> list[_Block]:
        return [_Block(force, self.modes) for force in self.forces]

    def at_rest(self) -> list[Affine]:
        """The equivalents for small motions, by differentiation."""
        rests = [(block, jnp.zeros(len(block.inputs))) for block in self._blocks]
        return [Affine(block(x), jnp.nan_to_num(jax.jacfwd(block)(x))) for block, x in rests]

    def _loads(self, affines: list[Affine], omega: Array) -> Complex[Array, "line touched column"]:
        pairs = zip(self._blocks, affines, strict=True)
        total = jnp.asarray(sum(block.transfer(affine, omega)[1] for block, affine in pairs))
        diagonal = np.eye(len(self.modes), len(self.modes) + 1)
        for force in self.forces:
            if added := force.added_inertia():
                inertias = jnp.array([added.get(mode, 0.0) for mode in self.modes])
                total += omega[:, None, None] ** 2 * inertias[:, None] * diagonal
        return total

    def feedback(self, affines: list[Affine]) -> tuple[Array, Array]:
        """The touched modes' motion with the forces, and the forces' load, per unit of that motion
        without them. Each is shaped (line, touched, touched)."""
        loads = self._loads(affines, self.omega)[..., :-1]
        among = self.on_touched(self.receptance, 1)
        motion = inverse(np.eye(len(self.modes)) - product(among, loads))
        return motion, product(loads, motion)

    def closed(self, affines: list[Affine], bare: Complex[Array, "line mode n"]) -> Array:
        """Motions of the bare hull, as they become with the forces."""
        if not self.touched:
            return bare
        loads = product(self.feedback(affines)[1], self.on_touched(bare, 1))
        return bare + product(self.receptance, loads)

    def mean(self, affines: list[Affine]) -> Float[Array, " mode"] | None:
        """Each mode's steady offset, where a force may give one."""
        if self.steady is None or not self.touched:
            return None
        loads, among = self._loads(affines, jnp.array([STEADY]))[0], self.on_touched(self.steady, 0)
        stiffened = inverse(np.eye(len(self.modes)) - among @ loads[:, :-1])
        motion = stiffened @ among @ loads[:, -1]
        return (self.steady @ (loads @ jnp.append(motion, 1)).real).real

    def _spreads(self, affines: list[Affine], variances: Array) -> list[Spread]:
        """Each force's inputs, in the motion that these equivalents give."""
        closed, mean, found = self.feedback(affines)[0], self.mean(affines), []
        for block, affine in zip(self._blocks, affines, strict=True):
            inputs = product(block.transfer(affine, self.omega)[0][..., :-1], closed)
            covariance = product(product(inputs, variances), inputs.conj().mT).real.sum(0)
            centre = jnp.zeros(len(covariance))
            if mean is not None:
                gains = block.transfer(affine, jnp.array([STEADY]))[0][0]
                centre = (gains @ jnp.append(self.on_touched(mean), 1)).real
            found.append(Spread(centre, covariance))
        return found

    def _equivalents(self, spreads: list[Spread], rule: Rule) -> list[Affine]:
        found = []
        for block, spread in zip(self._blocks, spreads, strict=True):
            mean, jacobian = equivalent(block, spread, rule)
            found.append(Affine(mean - jacobian @ spread.mean, jacobian))
        return found

    def settle(
        self, variances: Complex[Array, "line touched touched"], rule: Rule, iterations: int = 24
    ) -> tuple[list[Affine], Bool[Array, ""]]:
        """The equivalents that suit the motion which they give, and whether they were found.

        `variances` is `X X^H / 2` of each line's complex amplitudes X, without the forces.
        """
        if not self.touched:
            return [], jnp.array(True)
        held, held_variances = jax.lax.stop_gradient((self, variances))

        def improve(count: int, carry: tuple[list[Spread], list[Affine], Array]) -> tuple:
            old, affines = carry[:2]
            new = held._spreads(affines, held_variances)
            mixed = list(map(_between, old, new))
            changes = [
                abs(a.std - b.std) + abs(a.mean - b.mean) for a, b in zip(old, new, strict=True)
            ]
            sizes = [x.std + abs(x.mean) for x in new]
            is_settled = jnp.all(jnp.concatenate(changes) <= _SETTLED * jnp.concatenate(sizes))
            return mixed, held._equivalents(mixed, rule), is_settled

        counts = [len(block.inputs) for block in self._blocks]
        still = [Spread(jnp.zeros(n), jnp.zeros((n, n))) for n in counts]
        shapes = [
            (len(self.modes) + len(x.states), n) for x, n in zip(self.forces, counts, strict=True)
        ]
        absent = [Affine(jnp.zeros(shape[0]), jnp.zeros(shape)) for shape in shapes]
        start = still, absent, jnp.array(False)
        _, affines, is_settled = jax.lax.fori_loop(0, iterations + 1, improve, start)

        def implied(loop: ForceLoop, variances: Array) -> Callable[[list[Affine]], list[Affine]]:
            return lambda affines: loop._equivalents(loop._spreads(affines, variances), rule)

        moving, fixed = implied(self, variances), implied(held, held_variances)
        return _newton_step(moving, fixed, affines), is_settled


def _between(old: Spread, new: Spread) -> Spread:
    """Geometric means of the sizes: where drag rules, the plain iteration would swing for ever."""
    factor = jnp.where(jnp.diag(old.covariance) > 0, jnp.sqrt(old.std / new.std), 1)
    return Spread((old.mean + new.mean) / 2, new.covariance * jnp.outer(factor, factor))


def _newton_step(implied: Callable, held: Callable, affines: list[Affine]) -> list[Affine]:
    """The iteration carries no derivatives. One step of Newton's method carries them exactly."""
    flat, unravel = ravel_pytree(affines)
    jacobian = jax.jacfwd(lambda x: ravel_pytree(held(unravel(x)))[0])(flat)
    miss = ravel_pytree(implied(affines))[0] - flat
    return unravel(flat + inverse(np.eye(len(flat)) - jacobian) @ miss)
