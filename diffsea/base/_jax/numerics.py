"""Operations that NumPy and JAX spell differently. Each gives the kind of array that it takes."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import scipy

from diffsea.base._jax.matrices import inverse
from diffsea.base._jax.namespace import namespace_of

# NumPy's array on the host, or JAX's in a trace.
AnyArray = Any


def with_entries(array: Any, index: Any, values: Any) -> Any:
    """A copy with these entries set."""
    if namespace_of(array, index, values) is not np:
        return jnp.asarray(array).at[index].set(values)
    array = np.array(array)
    array[index] = values
    return array


def summed_at(shape: tuple[int, ...], parts: list[tuple[Any, Any]]) -> Any:
    """The sum of values, each at its index."""
    xp = namespace_of(*(values for _, values in parts))
    total = xp.zeros(shape)
    for index, values in parts:
        if xp is np:
            total[index] += values
        else:
            total = total.at[index].add(values)
    return total


def cosine_transform(series: Any) -> Any:
    """The orthonormal one, along the last axis."""
    if namespace_of(series) is np:
        return scipy.fft.dct(series, norm="ortho", workers=2)
    return jax.scipy.fft.dct(series, norm="ortho")


def smoothed(series: Any, window: np.ndarray) -> Any:
    """The weighted mean of each value's neighbours along the last axis, mirrored at the ends."""
    if namespace_of(series) is np:
        return scipy.ndimage.convolve1d(series, window, mode="reflect")
    # Each stretch of the result is a product with one banded matrix.
    size, reach, count = series.shape[-1], len(window) - 1, -(-series.shape[-1] // len(window))
    places = np.pad(np.arange(size), (reach // 2, reach // 2 + len(window)), "symmetric")
    stretches = np.arange(count)[:, None] * len(window) + np.arange(len(window) + reach)
    means = series[..., places[stretches]] @ scipy.linalg.convolution_matrix(window, len(window))
    return means.reshape(*series.shape[:-1], -1)[..., :size]


def orthonormalised(rows: Any) -> tuple[Any, Any]:
    """Orthonormal rows Q and an upper triangle R, with `rows = R' Q`. The rows are independent."""
    if namespace_of(rows) is np:
        basis, triangle = scipy.linalg.qr(rows.T, mode="economic", check_finite=False)
        return basis.T, triangle

    # Modified Gram-Schmidt, for the reason that `matrices` gives.
    def remove(rows: Any, k: Any) -> tuple[Any, Any]:
        unit, order = rows[k] / jnp.linalg.norm(rows[k]), jnp.arange(len(rows))
        shares = jnp.where(order >= k, rows @ unit, 0)
        return jnp.where(order[:, None] == k, unit, rows - shares[:, None] * unit), shares

    return jax.lax.scan(remove, rows, jnp.arange(len(rows)))


def inverted(matrix: Any) -> Any:
    """The inverse of each of a stack. It is NaN where there is none."""
    if namespace_of(matrix) is not np:
        return inverse(matrix)
    try:
        return np.linalg.inv(matrix)
    except np.linalg.LinAlgError:
        return np.full_like(matrix, np.nan)


def cholesky(matrix: Any) -> Any:
    """The lower factor of each of a stack of correlation matrices, which may be singular."""
    xp, columns = namespace_of(matrix), []
    for k in range(matrix.shape[-1]):
        column = matrix[..., k] / xp.sqrt(xp.maximum(matrix[..., k, k, None], 1e-9))
        matrix = matrix - column[..., None] * column[..., None, :]
        columns.append(column)
    return xp.stack(columns, axis=-1)
