"""Control flow, gradients and ops with effects, as 1.x spells them."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

import numpy as np

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow import autograph
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Input, InputList, Nested, Opaque, TensorLike
from pangrad.dialects.tensorflow._framework.op import op, public
from pangrad.dialects.tensorflow._framework.placement import beside
from pangrad.dialects.tensorflow._framework.symbolic import Operation
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._ops import control_flow
from pangrad.dialects.tensorflow.compat.v1._spellings import either

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._runtime.gradients import Gradient


@public
def cond(
    pred: TensorLike, true_fn: Callable[..., Any] | None = None, false_fn: Callable[..., Any] | None = None,
    strict: bool = False, name: str | None = None, fn1: Callable[..., Any] | None = None,
    fn2: Callable[..., Any] | None = None,
) -> Nested:  # fmt: skip
    """What one of two functions gives, chosen at run time. Unless `strict`, a list of one tensor is unpacked."""
    true_fn, false_fn = either(true_fn=true_fn, fn1=fn1), either(false_fn=false_fn, fn2=fn2)
    if strict:
        return control_flow.cond(pred, true_fn, false_fn, name)
    yes, no = map(autograph.inner, (true_fn, false_fn))
    return control_flow.cond(pred, lambda: control_flow.unpacked(yes()), lambda: control_flow.unpacked(no()), name)


@public(hints=("parallel_iterations", "swap_memory"))
def while_loop(
    cond: Callable[..., TensorLike], body: Callable[..., Nested], loop_vars: Nested,
    shape_invariants: Nested | None = None, parallel_iterations: int = 10, back_prop: bool = True,
    swap_memory: bool = False, name: str | None = None, maximum_iterations: TensorLike | None = None,
    return_same_structure: bool = False,
) -> Nested:  # fmt: skip
    """The values of `loop_vars` after `body` has been applied to them for as long as `cond` holds."""
    result = control_flow.while_loop(
        cond, body, loop_vars, shape_invariants, back_prop=back_prop, maximum_iterations=maximum_iterations, name=name
    )
    return result[0] if len(result) == 1 and not return_same_structure else result


@public(name="tuple")
def tuple_of(
    tensors: Sequence[TensorLike], name: str | None = None, control_inputs: Iterable[TensorLike] | None = None
) -> list[Tensor]:
    """The same tensors, each of which waits for all of them."""
    return tf.tuple(tensors, control_inputs, name)


@public
def with_dependencies(
    dependencies: Iterable[Operation | Tensor], output_tensor: TensorLike, name: str | None = None
) -> Tensor:
    """The same tensor, which waits for the `dependencies`."""
    with tf.control_dependencies(dependencies):
        return tf.identity(output_tensor, name or "control_dependency")


@public(hints=("stateful",))
def py_func(
    func: Callable[..., Any], inp: Sequence[TensorLike], Tout: DTypeLike, stateful: bool = True, name: str | None = None
) -> Nested:
    """An op that calls a Python function of arrays."""
    return tf.numpy_function(func, inp, Tout, name=name or "PyFunc")


def _shown(value: object) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


@op("Print", result=lambda input_, *_: input_, stateful=True)
def _print(
    input_: Input, data: InputList, message: str, remaining: Opaque, shown: int, name: str | None = None
) -> Tensor:
    if remaining[0]:
        remaining[0] -= 1
        flats = [x._peek().ravel() for x in data]
        parts = [" ".join(map(_shown, flat[:shown])) + "..." * (flat.size > shown) for flat in flats]
        print(message + "".join(f"[{part}]" for part in parts), file=sys.stderr)
    return input_


@public
def Print(
    input_: TensorLike, data: Sequence[TensorLike], message: str | None = None, first_n: int | None = None,
    summarize: int | None = None, name: str | None = None,
) -> Tensor:  # fmt: skip
    """The input itself, which prints the first `summarize` values of each of `data` whenever it is computed."""
    remaining = np.array([-1 if first_n is None else first_n])
    return _print(input_, data, message or "", remaining, sys.maxsize if summarize == -1 else summarize or 3, name=name)


@public(hints=("colocate_gradients_with_ops",))
def gradients(
    ys: Nested, xs: Nested, grad_ys: Nested | None = None, name: str = "gradients",
    colocate_gradients_with_ops: bool = False, gate_gradients: bool = False, aggregation_method: int | None = None,
    stop_gradients: Nested | None = None,
    unconnected_gradients: tf.UnconnectedGradients | str = tf.UnconnectedGradients.NONE,
) -> list[Gradient]:  # fmt: skip
    """The gradient of the sum of `ys` by each of `xs`, as further tensors of the graph."""
    return tf.gradients(
        ys, xs, grad_ys, name, gate_gradients, aggregation_method, stop_gradients, unconnected_gradients
    )


@public(hints=("colocate_gradients_with_ops", "gate_gradients", "aggregation_method"))
def hessians(
    ys: Nested, xs: Nested, name: str = "hessians", colocate_gradients_with_ops: bool = False,
    gate_gradients: bool = False, aggregation_method: int | None = None,
) -> list[Tensor]:  # fmt: skip
    """For each of `xs`, the second derivatives of the sum of `ys`, with its shape twice."""

    def by(x: Tensor) -> Tensor:
        slopes = tf.reshape(tf.convert_to_tensor(tf.gradients(ys, x)[0]), [-1])
        rows = tf.map_fn(lambda place: tf.gradients(slopes[place], x)[0], tf.range(tf.size(x)), x.dtype)
        return tf.reshape(rows, tf.concat([tf.shape(x)] * 2, 0))

    with tf.name_scope(name):
        return [by(x) for x in tf.nest.flatten(xs)]


@public(hints=("ignore_existing",))
def colocate_with(op: Operation | TensorLike | None, ignore_existing: bool = False) -> AbstractContextManager[None]:
    """A block whose ops run on the device of another op, tensor or variable."""
    return nullcontext() if op is None else beside(op)


@public
def verify_tensor_all_finite(
    t: TensorLike | None = None, msg: str | None = None, name: str | None = None, x: TensorLike | None = None,
    message: str | None = None,
) -> Tensor:  # fmt: skip
    """The tensor itself, or an error with this message if it holds a NaN or an infinity."""
    return tf.debugging.check_numerics(either(t=t, x=x), either(msg=msg, message=message), name=name)
