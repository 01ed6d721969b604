"""Names that exist so that a library can be imported, and raise when they are used."""

from __future__ import annotations

from typing import Any

from pangrad.core.errors import UnsupportedError


class Placeholder(type):
    """The type of each such name. It refuses to be called, and so does a library's subclass of it."""

    path: str
    buildable: bool  # whether a call gives an empty object instead

    def __call__(cls, *args: object, **kwargs: object) -> Any:
        if cls.buildable:
            return object.__new__(cls)  # type: ignore[arg-type]
        raise UnsupportedError(
            f"{cls.path} is not supported by pangrad. It exists only so that libraries can import it."
        )

    def __getitem__(cls, parameters: object) -> Placeholder:
        return cls

    def __getattr__(cls, name: str) -> Any:
        raise AttributeError(f"{cls.path}.{name} is not supported by pangrad.", name=name)


def placeholder(module: str, name: str, buildable: bool) -> Placeholder:
    return Placeholder(name, (), {"__module__": module, "path": f"{module}.{name}", "buildable": buildable})
