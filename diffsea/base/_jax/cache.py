"""Traced functions that outlast the process.

JAX's own cache keeps compiled code, but must trace a function to look it up, and that is half of a
fit's time. So the command keeps the traced form too, under a key that needs no tracing.
"""

import gzip
import hashlib
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial, wraps
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jax
import jax.core
import numpy as np

from diffsea.base import runtime
from diffsea.base.writing import staged

_LIBRARIES = ("jax", "jaxlib", "equinox", "diffrax", "optax", "numpy")


@cache
def edition(package: str) -> str:
    """What changes when any code does that a function of this package can trace."""
    files = sorted(
        file
        for name in {"diffsea", package}
        for file in Path(sys.modules[name].__path__[0]).rglob("*.py")
    )
    versions = [version(name) for name in _LIBRARIES]
    source = hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()
    return f"{source} {versions} {jax.default_backend()}"


def _stored(path: Path) -> bytearray | None:
    """None if the file is missing or damaged, which its checksum shows."""
    try:
        return bytearray(gzip.decompress(path.read_bytes())) or None
    except (OSError, EOFError, zlib.error):
        return None


def cached_jit(function: Callable[..., Any], optimise: bool = True) -> Callable[..., Any]:
    """`jax.jit`, for positional arguments whose static parts have a `repr` that says all of them,
    and results in plain containers. Do not `optimise` one that runs for less time than that
    would take."""
    plain, loaded = jax.jit(function), {}
    options: Any = None if optimise else {"xla_backend_optimization_level": 0}

    def traced(tree: Any, shapes: tuple[jax.ShapeDtypeStruct, ...], folder: Path) -> Any:
        source = edition(function.__module__.partition(".")[0])
        key = f"{source} {function.__module__} {function.__qualname__} {tree} {shapes}"
        path = folder / f"{hashlib.sha256(key.encode()).hexdigest()}.traced"
        if (data := _stored(path)) is None:
            flat = jax.jit(lambda *leaves: function(*jax.tree.unflatten(tree, leaves)))
            data = jax.export.export(flat)(*shapes).serialize()
            with suppress(OSError), staged(folder) as scratch:
                (scratch / path.name).write_bytes(gzip.compress(data, 1))
        lowered = jax.jit(jax.export.deserialize(data).call).lower(*shapes)
        return lowered.compile(options)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        if (folder := runtime.trace_cache) is None:
            return plain(*arguments)
        leaves, tree = jax.tree.flatten(arguments)
        if any(isinstance(leaf, jax.core.Tracer) for leaf in leaves):
            return plain(*arguments)
        leaves = [leaf if isinstance(leaf, jax.Array) else np.asarray(leaf) for leaf in leaves]
        shapes = tuple(jax.ShapeDtypeStruct(leaf.shape, leaf.dtype) for leaf in leaves)
        if (tree, shapes) not in loaded:
            loaded[tree, shapes] = traced(tree, shapes, folder)
        return loaded[tree, shapes](*leaves)

    return call


unoptimised_jit = partial(cached_jit, optimise=False)
