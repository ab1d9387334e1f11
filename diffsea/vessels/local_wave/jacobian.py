"""The local-wave vessel's state Jacobian, written by hand."""

import jax.numpy as jnp
from jaxtyping import Array, Float

from diffsea.base._jax.matrices import inverse
from diffsea.vessels.local_wave.hull import Hull


def state_jacobian(vessel: Hull, state: Float[Array, " state"]) -> Float[Array, "state state"]:
    """The derivative of `vessel.rhs` by the state (q, q', F). With W the inverse of M + A:

        [    0          I          0     ]
        [ -W C(q)   -W B(q')       W     ]
        [    0          0      -I / tau  ]

    In roll, `C(q) = C44 (1 + 3 c phi^2)` and `B(q') = B44 + 2 d |phi'| + 3 e phi'^2`.
    """
    n = len(vessel.modes)
    stiffness, damping = vessel.stiffness_matrix, vessel.damping_matrix
    if "roll" in vessel.modes:
        i = vessel.modes.index("roll")
        roll, roll_rate = state[i], state[n + i]
        stiffness = stiffness.at[i, i].mul(1 + 3 * vessel.value("roll_cubic_stiffness") * roll**2)
        damping = damping.at[i, i].add(
            2 * vessel.value("roll_quadratic_damping") * jnp.abs(roll_rate)
            + 3 * vessel.value("roll_cubic_damping") * roll_rate**2
        )
    inverse_mass = inverse(vessel.mass_matrix)
    zero, one = jnp.zeros((n, n)), jnp.eye(n)
    restoring, resisting = -inverse_mass @ stiffness, -inverse_mass @ damping
    if vessel.load_time_constant is None:
        return jnp.block([[zero, one], [restoring, resisting]])
    return jnp.block(
        [
            [zero, one, zero],
            [restoring, resisting, inverse_mass],
            [zero, zero, -one / vessel.load_time_constant],
        ]
    )
