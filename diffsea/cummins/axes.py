"""Between equilibrium axes, which follow the mean track, and axes that are fixed in the hull."""

from typing import Any

import numpy as np

# At a speed U, the hull's own velocities are x' + U TURN x: a pitched hull meets the water from
# below, and a yawed one from the side.
TURN = np.zeros((6, 6))
TURN[2, 4], TURN[1, 5] = 1, -1


def in_body_axes(added_mass: Any, damping: Any, omega: Any, speed: Any) -> tuple[Any, Any]:
    """Coefficients on the hull's own velocities, from those on x', at frequencies in rad/s.

    Unlike those, they stay finite as the frequency goes to zero.
    """
    return added_mass + speed / omega**2 * damping @ TURN, damping - speed * added_mass @ TURN
