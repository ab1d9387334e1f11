"""Linear algebra for stacks of small matrices.

`jnp.linalg` shares a large stack among XLA's threads, and waits for them on one of those threads
(jaxlib 0.10, on a CPU). As many such calls at once as there are cores wait for ever.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Inexact


@jax.jit
def product(left: Inexact[Array, "*stack n k"], right: Inexact[Array, "*stack k m"]) -> Array:
    """`left @ right`. Up to an inner size of 3 it is written as a sum, which XLA fuses."""
    if left.shape[-1] > 3:
        return left @ right
    terms = [left[..., k, None] * right[..., k, None, :] for k in range(left.shape[-1])]
    return sum(terms[1:], terms[0])


@jax.custom_jvp
@jax.jit
def inverse(matrix: Inexact[Array, "*stack n n"]) -> Inexact[Array, "*stack n n"]:
    """By Gauss-Jordan elimination with partial pivoting."""
    n = matrix.shape[-1]
    if n == 1:
        return 1 / matrix
    row = np.arange(n)[:, None]

    def eliminate(k: int, both: Array) -> Array:
        sizes = jnp.where(row >= k, jnp.abs(both[..., k, None]), -1)
        pivot = jnp.argmax(sizes, axis=-2, keepdims=True)
        leading = jnp.take_along_axis(both, pivot, axis=-2)
        leading = leading * (1 / leading[..., k, None])
        swapped = jnp.where(row == pivot, both[..., k, None, :], both)
        return jnp.where(row == k, leading, swapped - swapped[..., k, None] * leading)

    both = jnp.concatenate([matrix, jnp.broadcast_to(np.eye(n), matrix.shape)], axis=-1)
    return jax.lax.fori_loop(0, n, eliminate, both)[..., n:]


@inverse.defjvp
def _inverse_jvp(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    found = inverse(primals[0])
    return found, -product(product(found, tangents[0]), found)


def log_determinant(matrix: Inexact[Array, "*stack n n"]) -> Float[Array, "*stack"]:
    """Of Hermitian, positive definite matrices."""
    total = jnp.zeros(matrix.shape[:-2])
    for _ in range(matrix.shape[-1]):
        pivot = matrix[..., :1, :1].real
        total += jnp.log(pivot[..., 0, 0])
        matrix = matrix[..., 1:, 1:] - matrix[..., 1:, :1] * matrix[..., :1, 1:] / pivot
    return total


def inverse_root(matrix: Inexact[Array, "*stack n n"]) -> Inexact[Array, "*stack n n"]:
    """The Hermitian `matrix^(-1/2)`, by the Newton-Schulz iteration.

    The matrices have a unit diagonal, so that no eigenvalue is above n. None may be below 1e-4.
    """
    n = matrix.shape[-1]

    def improve(_: int, both: tuple[Array, Array]) -> tuple[Array, Array]:
        root, inverse = both
        step = (3 * jnp.eye(n) - product(inverse, root)) / 2
        return product(root, step), product(step, inverse)

    start = matrix / n, jnp.broadcast_to(jnp.eye(n, dtype=matrix.dtype), matrix.shape)
    return jax.lax.fori_loop(0, 20, improve, start)[1] / n**0.5
