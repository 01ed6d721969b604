"""Writing to variables, with functions in place of their methods."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import TensorLike
from pangrad.dialects.tensorflow._framework.building import is_variable
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._runtime.variables import Updated, Variable


@contextmanager
def _changing(ref: Variable | Tensor) -> Iterator[Variable]:
    """A variable, given it or the result of an op that reads or assigns it. The block's ops come after that op."""
    if is_variable(ref):
        yield ref
        return
    call = getattr(getattr(ref, "op", None), "call", None)
    if call is None or not is_variable(call[1][0]) or not ref.op.type.startswith(("Variable", "Assign", "Scatter")):
        raise TypeError(f"Only a variable can be assigned to, not {ref!r}.")
    with tf.control_dependencies([] if ref.op.type == "VariableV2" else [ref]):
        yield call[1][0]


@public(hints=("use_locking",))
def assign(
    ref: Variable, value: TensorLike, validate_shape: bool | None = None, use_locking: bool | None = None,
    name: str | None = None,
) -> Updated:  # fmt: skip
    """Give a variable a value, which is also the result. With `validate_shape=False` its shape may change."""
    if "assign" in getattr(ref, "__dict__", ()):  # a slice of a variable
        return ref.assign(value, name=name)
    with _changing(ref) as variable:
        if validate_shape is False:
            variable._shape = tf.TensorShape(None)
        return variable.assign(value, name=name)


@public(hints=("use_locking",))
def assign_add(ref: Variable, value: TensorLike, use_locking: bool | None = None, name: str | None = None) -> Updated:
    """Add to a variable, and give its new value."""
    with _changing(ref) as variable:
        return variable.assign_add(value, name=name)


@public(hints=("use_locking",))
def assign_sub(ref: Variable, value: TensorLike, use_locking: bool | None = None, name: str | None = None) -> Updated:
    """Subtract from a variable, and give its new value."""
    with _changing(ref) as variable:
        return variable.assign_sub(value, name=name)


def _scattering(public_name: str, mode: str, nested: bool, doc: str) -> Callable[..., Updated]:
    @public(name=public_name, doc=doc, hints=("use_locking",))
    def scatter(
        ref: Variable, indices: TensorLike, updates: TensorLike, use_locking: bool = False, name: str | None = None
    ) -> Updated:
        with _changing(ref) as variable:
            return variable._scatter(indices, updates, mode, nested, name)

    return scatter


scatter_update = _scattering("scatter_update", "update", False, "Replace the rows of a variable at `indices`.")
scatter_add = _scattering("scatter_add", "add", False, "Add to the rows of a variable at `indices`.")
scatter_sub = _scattering("scatter_sub", "sub", False, "Subtract from the rows of a variable at `indices`.")
scatter_mul = _scattering("scatter_mul", "mul", False, "Multiply the rows of a variable at `indices`.")
scatter_max = _scattering("scatter_max", "max", False, "Raise the rows at `indices` to at least `updates`.")
scatter_min = _scattering("scatter_min", "min", False, "Lower the rows at `indices` to at most `updates`.")
scatter_nd_update = _scattering("scatter_nd_update", "update", True, "Replace what each row of `indices` points at.")
scatter_nd_add = _scattering("scatter_nd_add", "add", True, "Add to what each row of `indices` points at.")
scatter_nd_sub = _scattering("scatter_nd_sub", "sub", True, "Subtract from what each row of `indices` points at.")
