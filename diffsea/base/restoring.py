"""The kinds of roll restoring, and what both vessels do for one that is not linear.

A vessel keeps a positive linear stiffness, from which its natural period and its damping follow.
A force supplies the rest of the curve. Needs no JAX.
"""

import math
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from diffsea.base.errors import InputError, suggestion
from diffsea.base.parameter import Parameter

KINDS = ("linear", "wall_sided", "gz", "hull")
# The name of its force, which no user's can have.
FORCE = "-restoring"
# The heel in rad that counts as a capsize.
CAPSIZED = math.pi / 2
# The least GM that the linear stiffness stands for, over the roll's radius of gyration.
_LEAST = 0.01
BMT = Parameter("Transverse metacentric radius", "m", "positive", 1, False, ("roll",))


def with_any_sign(gmt: Parameter) -> Parameter:
    """GM's description where a GZ curve can hold the vessel up."""
    return replace(gmt, sign="any")


def linear_gm(gmt: Any, gyradius: Any) -> Any:
    """GM itself; or where that is negative, the GM at a small angle of loll; and never zero."""
    import jax.numpy as jnp

    return jnp.maximum(jnp.maximum(gmt, -2 * gmt), _LEAST * gyradius)


def check_name(kind: Any) -> None:
    """Raise `InputError` unless it is one of `KINDS`."""
    if kind not in KINDS:
        raise InputError(f"restoring is {kind!r:.60}. {suggestion(str(kind), KINDS)}")


def check_kind(kind: Any, available: Collection[str], has_hull: bool = False) -> None:
    """Raise `InputError` unless `bmt` or `gz` is `available` just where the kind needs it."""
    check_name(kind)
    for own, key, fix in (("wall_sided", "bmt", "bmt"), ("gz", "gz", "a gz_file")):
        if kind == own and key not in available and not has_hull:
            raise InputError(f'restoring = "{own}" needs {fix} or a [hull]. Give one.')
        if kind != own and key in available:
            raise InputError(f'{fix} has no effect unless restoring = "{own}".')
    if kind == "hull" and not has_hull:
        raise InputError(
            'restoring = "hull" needs the six-mode vessel and its hull. Set model = "cummins", and '
            "give a [hull] or a database from `diffsea hydro`."
        )
