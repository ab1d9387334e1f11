"""The fields of a user's module, as named parameters.

Each field that holds one number is a parameter. In a module within another it is named by its
path, as `fin.gain` is.
"""

import copy
import dataclasses
import math
import numbers
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

import equinox as eqx
import jax
import numpy as np
from jaxtyping import Array

from diffsea.base._jax.tracing import as_float, known
from diffsea.base.errors import InputError
from diffsea.base.parameter import Parameter, Sign, froude_scaling

Tree = TypeVar("Tree")
# Annotations of fields that choose between formulas, and have no derivative.
OPTION_TYPES = (str, bool, int, "str", "bool", "int")


def number(
    meaning: str,
    unit: str,
    sign: Sign = "any",
    *,
    is_damping: bool = False,
    **options: Any,
) -> Any:
    """Describe a field of a force, a sensor or a vessel: `gain: float = number("Gain", "N m s")`.

    A field with no description is fitted all the same. It then has no unit in a report, no sign
    that a fit must keep, and no value at full scale.

    Args:
        meaning: What a report calls it.
        unit: In SI symbols, as "N m s/rad"; "" for a ratio. Froude scaling follows from it.
        sign: "positive", "non-negative" or "any".
        is_damping: Whether it only takes energy out.
        **options: Those of `dataclasses.field`, such as `default`.
    """
    description = Parameter(meaning, unit, sign, *froude_scaling(unit), is_damping=is_damping)
    return eqx.field(metadata={"parameter": description}, **options)


def description_of(field: dataclasses.Field) -> Parameter:
    """As `number` gave it, or else one that claims nothing."""
    blank = Parameter(field.name.replace("_", " ").capitalize(), "", "any", math.nan)
    return field.metadata.get("parameter", blank)


def is_number(value: Any) -> bool:
    """Whether this is one real number."""
    if eqx.is_array(value):
        return value.ndim == 0 and value.dtype.kind in "fi"
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def _walk(tree: Any, prefix: str) -> Iterator[tuple[str, Any, Parameter]]:
    if isinstance(tree, Mapping):
        for name, part in tree.items():
            yield from _walk(part, f"{prefix}{name}.")
    elif isinstance(tree, eqx.Module):
        for field in dataclasses.fields(tree):
            if field.metadata.get("static") or field.type in OPTION_TYPES:
                continue
            if is_number(value := getattr(tree, field.name)):
                yield prefix + field.name, value, description_of(field)
            else:
                yield from _walk(value, f"{prefix}{field.name}.")


def numbers_in(tree: Any) -> dict[str, Array]:
    """The parameters of a module, or of a mapping of modules."""
    return {name: as_float(value) for name, value, _ in _walk(tree, "")}


def _path_name(path: Any) -> str:
    return jax.tree_util.keystr(path, simple=True, separator=".")


def arrays_in(tree: Any) -> dict[str, Array]:
    """Its floating arrays that are more than one number, named as `net.mlp.layers.0.weight` is."""
    leaves = jax.tree.leaves_with_path(tree)
    return {_path_name(path): x for path, x in leaves if eqx.is_inexact_array(x) and x.ndim}


def with_arrays(tree: Tree, arrays: Mapping[str, Any]) -> Tree:
    """A copy with other values for some of those."""

    def changed(path: Any, leaf: Any) -> Any:
        if (name := _path_name(path)) in arrays and np.shape(arrays[name]) != leaf.shape:
            raise InputError(f"{name} must have the shape {leaf.shape}.")
        return as_float(arrays[name]) if name in arrays else leaf

    return jax.tree.map_with_path(changed, tree)


def descriptions_in(tree: Any) -> dict[str, Parameter]:
    """Their descriptions."""
    return {name: description for name, _, description in _walk(tree, "")}


def with_fields(module: Tree, **fields: Any) -> Tree:
    """A copy of the same class, with these fields changed and the rest as they are."""
    changed = copy.copy(module)
    for name, value in fields.items():
        object.__setattr__(changed, name, value)
    return changed


def with_number(tree: Any, name: str, value: Any) -> Any:
    """A copy with another value for one parameter."""
    first, _, rest = name.partition(".")
    if isinstance(tree, Mapping):
        return {**tree, first: with_number(tree[first], rest, value)}
    part = with_number(getattr(tree, first), rest, value) if rest else as_float(value)
    return with_fields(tree, **{first: part})


def check_number(name: str, value: Any, description: Parameter) -> None:
    """Raise `InputError` unless it is one number within its range. A traced one passes."""
    if np.ndim(value):
        raise InputError(f"{name} must be one number. For many vessels, use jax.vmap.")
    if (concrete := known(value)) is not None:
        description.check(name, float(concrete))
