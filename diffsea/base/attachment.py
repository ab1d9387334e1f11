"""What forces and sensors share: they are named, checked, and read from a case's tables."""

import dataclasses
import importlib
import inspect
import pkgutil
import re
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np

from diffsea.base import fields
from diffsea.base._jax.tracing import as_float
from diffsea.base.errors import InputError, located, suggestion


def qualified_name(cls: type) -> str:
    """How a case file names a class of the user's."""
    return f"{cls.__module__}.{cls.__qualname__}"


def _descendants(cls: type) -> Iterator[Any]:
    for child in cls.__subclasses__():
        yield child
        yield from _descendants(child)


class Attachment(eqx.Module):
    """A small module that a vessel or a record holds under a name.

    A class with a `kind`, in the folder of its abstract class, can be used from a case.
    """

    kind: ClassVar[str]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.kind = cls.__dict__.get("kind", qualified_name(cls))
        # A word, a switch or a count cannot be traced.
        for name, annotation in inspect.get_annotations(cls).items():
            default = cls.__dict__.get(name, dataclasses.MISSING)
            if annotation in fields.OPTION_TYPES and not isinstance(default, dataclasses.Field):
                setattr(cls, name, eqx.field(static=True, default=default))

    @classmethod
    def checked(cls, name: str, given: Any) -> Self:
        """One of this class with its numbers as arrays, from a module or from a case's table."""
        if not re.fullmatch(r"[^\W\d]\w{0,63}", str(name)):
            raise InputError(f"{name!r:.70} cannot be a name. Use letters, digits and _.")
        with located(name):
            module = cls._from_table(given) if isinstance(given, Mapping) else given
            if not isinstance(module, cls):
                raise InputError(f"this is not a diffsea.{cls.__name__}. Subclass that.")
            module = jax.tree.map_with_path(_as_array, module)
            numbers = fields.numbers_in(module)
            for key, description in fields.descriptions_in(module).items():
                fields.check_number(key, numbers[key], description)
        return module

    @classmethod
    def _of_kind(cls, kind: Any) -> type[Self]:
        """A case can only name a class that is shipped or already defined: nothing is imported."""
        package = importlib.import_module(cls.__module__.rpartition(".")[0])
        for module in pkgutil.iter_modules(package.__path__):
            importlib.import_module(f"{package.__name__}.{module.name}")
        kinds = {child.kind.lower(): child for child in _descendants(cls)}
        if (kind := str(kind or "").lower()) in kinds:
            return kinds[kind]
        if "." in kind:
            raise InputError(
                f"{kind} is a class of your own. Define it in Python, and load the case there."
            )
        shipped = sorted(name for name in kinds if "." not in name)
        fault = f"there is no kind '{kind}'" if kind else "kind is missing"
        raise InputError(f"{fault}. {suggestion(kind, shipped)}")

    @classmethod
    def _from_table(cls, table: Mapping[str, Any]) -> Self:
        chosen = cls._of_kind(table.get("kind"))
        own = {field.name.lower(): field for field in dataclasses.fields(chosen)}
        angles = [name for name in own if fields.description_of(own[name]).unit == "rad"]
        keys = {name: name for name in own} | {f"{name}_deg": name for name in angles}
        values = {}
        for key, value in table.items():
            if key == "kind":
                continue
            if key not in keys:
                raise InputError(f"unknown key '{key}'. {suggestion(key, keys)}")
            field = own[keys[key]]
            if field.name in values:
                raise InputError(f"both {field.name} and {field.name}_deg are given. Keep one.")
            values[field.name] = _entry(field, key, value)
        for field in own.values():
            has_default = (field.default, field.default_factory) != (dataclasses.MISSING,) * 2
            if field.name not in values and not has_default:
                raise InputError(f"{field.name} is missing. Add it.")
        return chosen(**values)

    def settings(self) -> dict[str, Any]:
        """Its table in a case. Takes no traced values."""
        table: dict[str, Any] = {"kind": self.kind}
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if eqx.is_array(value) or isinstance(value, str | int | float):
                table[field.name] = np.asarray(value).tolist()
        return table


def _entry(field: dataclasses.Field, key: str, value: Any) -> Any:
    """A table's value, as the field takes it."""
    if field.metadata.get("static"):
        return value
    if isinstance(value, list) and "parameter" not in field.metadata:
        return np.array(value)
    if not fields.is_number(value):
        raise InputError(f"{key} is {value!r:.60}. Give a number, without quotes.")
    return value if key == field.name.lower() else np.radians(value)


def _as_array(path: Any, leaf: Any) -> Any:
    if isinstance(leaf, np.ndarray) and leaf.ndim and leaf.dtype.kind in "bi":
        return leaf
    if isinstance(leaf, jax.Array) and leaf.ndim:
        return as_float(leaf) if eqx.is_inexact_array(leaf) and jnp.isrealobj(leaf) else leaf
    if callable(leaf):
        # Such as a network's activation. It becomes part of the tree's structure.
        return jax.tree_util.Partial(leaf)
    if fields.is_number(leaf) or isinstance(leaf, np.ndarray):
        return as_float(leaf)
    name = jax.tree_util.keystr(path).lstrip(".")
    raise InputError(
        f"{name} is {leaf!r:.60}, which is not a number. Give one, or declare the field with "
        "equinox.field(static=True)."
    )
