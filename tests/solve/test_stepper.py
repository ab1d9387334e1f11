import jax
import jax.numpy as jnp
import numpy as np

import diffsea
from tests import reference
from tests.reference import WORKBOAT


def test_steps_driven_round_a_circle_follow_the_plain_version():
    waves, speed, turn = diffsea.Waves.jonswap(1, 6, 2, components=20), 4.0, 0.05
    stepper = diffsea.Stepper(diffsea.LocalWaveVessel(**WORKBOAT), waves, 0.05, top_speed=speed)

    def circle(t, xp=np):
        return speed / turn * xp.sin(turn * t), speed / turn * (1 - xp.cos(turn * t)), turn * t

    def advance(state, t):
        north, east, heading = circle(t, jnp)
        velocity = speed * jnp.array([jnp.cos(heading), jnp.sin(heading)])
        return stepper(state, t, [north, east, 0], heading, velocity, turn)

    ts = np.arange(601) * 0.05
    outputs = jax.lax.scan(advance, diffsea.State(), ts[:-1])[1]
    truth = reference.solve(WORKBOAT, waves, ts, circle)[1:]
    found = np.hstack([outputs.motion, outputs.motion_rate, outputs.excitation])
    assert outputs.trusted.all() and reference.relative_error(found, truth).max() < 1e-4
    np.testing.assert_allclose(outputs.rotation[:, 2], turn * ts[1:])
