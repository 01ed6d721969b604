"""Parameters by name, in a tree of scopes, and their files."""

from __future__ import annotations

import os
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

import numpy as np

from pangrad.core.errors import ShapeError
from pangrad.dialects.kit import public
from pangrad.dialects.nnabla._arrays import as_sizes
from pangrad.dialects.nnabla._variable import Variable
from pangrad.dialects.nnabla.context import modes, no_grad
from pangrad.dialects.nnabla.logger import logger
from pangrad.formats.files import File, name_of
from pangrad.formats.nnabla_parameters import StoredParameter, read_parameters, write_parameters

__all__ = [
    "parameter_scope", "get_current_parameter_scope", "get_parameter", "set_parameter", "pop_parameter",
    "get_parameter_or_create", "get_parameters", "clear_parameters", "load_parameters", "save_parameters", "no_grad",
]  # fmt: skip

Scope = dict[str, Any]
_scopes: list[Scope] = [OrderedDict()]


@public
def get_current_parameter_scope() -> Scope:
    """The current scope: an ordered dictionary of parameters and of further scopes."""
    return _scopes[-1]


def _descend(scope: Scope, path: str) -> Scope:
    for name in filter(None, path.split("/")):
        scope = scope.setdefault(name, OrderedDict())
        if not isinstance(scope, dict):
            raise ValueError(f"{name!r} in {path!r} is a parameter, so it can't be a scope too.")
    return scope


def _place(key: str) -> tuple[Scope, str]:
    path, _, name = key.rpartition("/")
    return _descend(_scopes[-1], path), name


@public
@contextmanager
def parameter_scope(name: str, scope: Scope | None = None) -> Iterator[Scope]:
    """In this block, names are relative to `name` within the current scope, or within `scope`."""
    _scopes.append(_descend(_scopes[-1] if scope is None else scope, name))
    try:
        yield _scopes[-1]
    finally:
        _scopes.pop()


@public
def get_parameter(key: str) -> Variable | None:
    """The parameter of this name in the current scope, if there is one."""
    scope, name = _place(key)
    if isinstance(scope.get(name), dict):
        raise ValueError(f"{key!r} is a scope, so it can't be a parameter too.")
    return scope.get(name)


@public
def set_parameter(key: str, param: Variable) -> None:
    """Put a variable in the current scope as a parameter."""
    scope, name = _place(key)
    scope[name] = param


@public
def pop_parameter(key: str) -> Variable | None:
    """Take a parameter out of the current scope."""
    scope, name = _place(key)
    return scope.pop(name, None)


@public
def get_parameter_or_create(
    name: str,
    shape: Sequence[int] | None = None,
    initializer: Callable[..., np.ndarray] | np.ndarray | None = None,
    need_grad: bool = True,
    as_need_grad: bool | None = None,
) -> Variable:
    """A variable that shares the parameter's arrays. `need_grad` is the parameter's; `as_need_grad` is this use's."""
    sizes = None if shape is None else as_sizes(shape)
    param = get_parameter(name)
    if param is None:
        param = _new_parameter(name, sizes, initializer)
        set_parameter(name, param)
    elif sizes not in (None, param.shape):
        raise ShapeError(
            f"The parameter {_full_name(param)} has shape {param.shape}, but another layer wants it as {sizes}. "
            "Layers with one name share their parameters: pass name= to tell them apart, "
            "or call nn.clear_parameters()."
        )
    param.need_grad = need_grad
    wanted = need_grad if as_need_grad is None else as_need_grad
    return param.get_unlinked_variable(wanted and not modes.no_grad).apply(name=name.rpartition("/")[2])


def _new_parameter(
    name: str, shape: tuple[int, ...] | None, initializer: Callable[..., np.ndarray] | np.ndarray | None
) -> Variable:
    if shape is None and not isinstance(initializer, np.ndarray):
        raise ValueError(f"There is no parameter {name!r} yet, and making it needs a shape.")
    if initializer is None:
        param = Variable(shape or ())
    else:
        values = initializer(shape=list(shape or ())) if callable(initializer) else initializer
        if shape not in (None, np.shape(values)):
            raise ShapeError(f"The parameter {name!r} has shape {shape}, but its initial values {np.shape(values)}.")
        param = Variable.from_numpy_array(values)
    return param.apply(info=SimpleNamespace(initializer=initializer))


def _walk(scope: Scope, prefix: str = "") -> Iterator[tuple[str, Variable]]:
    for name, item in scope.items():
        if isinstance(item, dict):
            yield from _walk(item, f"{prefix}{name}/")
        else:
            yield prefix + name, item


def _full_name(param: Variable) -> str:
    return next(name for scope in _scopes for name, other in _walk(scope) if other is param)


@public
def get_parameters(
    params: OrderedDict[str, Variable] | None = None, path: str = "", grad_only: bool = True
) -> OrderedDict[str, Variable]:
    """The current scope's parameters by name. Without `grad_only`, running statistics too."""
    params = OrderedDict() if params is None else params
    found = _walk(_scopes[-1], path and f"{path}/")
    params.update((name, param) for name, param in found if param.need_grad or not grad_only)
    return params


def names_of_parameters() -> dict[Variable, str]:
    return {param: name for name, param in _walk(_scopes[-1])}


@public
def clear_parameters() -> None:
    """Empty the current scope."""
    _scopes[-1].clear()


def stored(params: Mapping[str, Variable]) -> dict[str, StoredParameter]:
    return {name: StoredParameter(param.data.get_data("r"), param.need_grad) for name, param in params.items()}


def restore(parameters: Mapping[str, StoredParameter], source: str) -> None:
    """Write into the current scope: all of the parameters or, if one doesn't fit, none."""
    existing = get_parameters(grad_only=False)
    for name, (array, _) in parameters.items():
        if name in existing and existing[name].shape != array.shape:
            raise ShapeError(f"{source} holds {name} with shape {array.shape}, but it has {existing[name].shape} here.")
    for name, (array, need_grad) in parameters.items():
        get_parameter_or_create(name, array.shape, need_grad=need_grad).d = array


@public
def save_parameters(path: File, params: Mapping[str, Variable] | None = None, extension: str | None = None) -> None:
    """Write .h5 or .protobuf, atomically. `extension` is for an open file."""
    params = get_parameters(grad_only=False) if params is None else params
    write_parameters(path, stored(params), None if isinstance(path, str | os.PathLike) else extension)
    logger.info("Parameter save: %s", name_of(path))


@public(hints=("proto", "needs_proto"))
def load_parameters(path: File, proto: None = None, needs_proto: bool = False, extension: str | None = None) -> None:
    """Read .h5, .protobuf or .nnp into the current scope. `extension` is for an open file."""
    from pangrad.formats.nnp import read_nnp

    if isinstance(path, str | os.PathLike):
        extension = os.path.splitext(path)[1]
    archive = extension is not None and extension.lower() == ".nnp"
    restore(read_nnp(path).parameters if archive else read_parameters(path, extension), name_of(path))
