"""What a user's subclass of a vessel overrides, and which domains can obey that."""

import functools

from diffsea.base.errors import InputError

# These two are the plain right-hand side, which the load table goes round.
PLAIN = frozenset({"rhs", "raw_load"})


def stock_class(cls: type) -> type:
    """The nearest ancestor that is diffsea's own."""
    return next(parent for parent in cls.__mro__ if parent.__module__.startswith("diffsea."))


@functools.cache
def overridden(cls: type) -> frozenset[str]:
    """The methods and properties of its stock class that it defines anew."""
    stock = stock_class(cls)
    own = {name for parent in cls.__mro__ if parent not in stock.__mro__ for name in vars(parent)}
    inherited = {name: getattr(stock, name, None) for name in own if not name.startswith("_")}
    return frozenset(n for n, x in inherited.items() if callable(x) or isinstance(x, property))


def refuse(cls: type, ignored: set[str], domain: str, remedy: str) -> None:
    """Raise `InputError` if the class overrides one of the methods that a domain never calls."""
    if names := sorted(overridden(cls) & ignored):
        raise InputError(
            f"{cls.__name__} overrides {' and '.join(names)}, which {domain} cannot obey. {remedy}"
        )
