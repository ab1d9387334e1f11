"""The hull as it is drawn: a prism over the waterplane, pointed over its forward quarter."""

import numpy as np
from jaxtyping import Float, Int


def prism(
    length: float, breadth: float, draught: float, centre: float
) -> tuple[Float[np.ndarray, "10 3"], Int[np.ndarray, "16 3"]]:
    """Corners in body axes, in m, and triangles, of which the first three are the deck.

    It reaches from `draught` below the waterline to as far above, about a `centre` forward of
    the CG.
    """
    outline = np.array([[0.5, 0], [0.25, 0.5], [-0.5, 0.5], [-0.5, -0.5], [0.25, -0.5]])
    plan = outline * [length, breadth] + [centre, 0]
    corners = np.vstack([np.column_stack([plan, np.full(5, z)]) for z in (-draught, draught)])
    deck = np.array([[0, 1, 4], [1, 2, 3], [1, 3, 4]])
    a, b = np.arange(5), (np.arange(5) + 1) % 5
    sides = np.vstack([np.column_stack([a, a + 5, b]), np.column_stack([b, a + 5, b + 5])])
    return corners, np.vstack([deck, sides, deck[:, ::-1] + 5])
