"""Variables, optimizers' updates, and the nodes that stand for what isn't there."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import pangrad.dialects.tensorflow as tf
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensorflow._framework.dtypes import DType
from pangrad.dialects.tensorflow._framework.op import Opaque, op
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._graphdef.builder import Unwritable, Wire
from pangrad.dialects.tensorflow._graphdef.ops.indexing import with_part
from pangrad.dialects.tensorflow._graphdef.table import Rule, gradient_of, read_only, reads, writes
from pangrad.dialects.tensorflow._ops.indexing import decoded_index

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._graphdef.writing import Writer
    from pangrad.dialects.tensorflow._runtime.variables import Variable

SOURCES = ("Placeholder", "PlaceholderV2", "VariableV2", "Variable", "VarHandleOp")  # their reader gives them values


@op("Lacking", result=lambda specs, reason: specs or None, stateful=True, gradient=False)
def lacking(specs: Opaque, reason: str, name: str | None = None) -> list[Tensor]:
    """Tensors that may be fed, but not computed."""
    raise UnsupportedError(reason)


@writes("Lacking")
def _write_lacking(out: Writer, specs: Sequence[TensorSpec], reason: str) -> None:
    raise Unwritable(reason)


def _unfed(*_: object, **attributes: object) -> None:
    raise ValueError("It needs a value.")


@reads("SaveV2", "RestoreV2", "MergeV2Checkpoints", "ShardedFilename")
def _of_a_saver(*_: object, dtypes: Sequence[DType] = (tf.string,)) -> list[Tensor]:
    reason = "pangrad doesn't let a stored graph read or write checkpoints. Use a tf.train.Saver."
    return lacking([tf.TensorSpec(None, dtype) for dtype in dtypes], reason)


read_only(
    {
        **dict.fromkeys(SOURCES, _unfed),
        **dict.fromkeys(["Assign", "AssignVariableOp"], lambda variable, value: variable.assign(value)),
        **dict.fromkeys(["AssignAdd", "AssignAddVariableOp"], lambda variable, delta: variable.assign_add(delta)),
        **dict.fromkeys(["AssignSub", "AssignSubVariableOp"], lambda variable, delta: variable.assign_sub(delta)),
        **dict.fromkeys(
            ["IsVariableInitialized", "VarIsInitializedOp"], lambda x: tf.compat.v1.is_variable_initialized(x)
        ),
        "ReadVariableOp": lambda variable: tf.identity(variable),
        "VariableShape": lambda variable, *, out_type=tf.int32: tf.shape(variable, out_type),
        "DisableCopyOnRead": lambda variable: None,
        "ResourceGather": lambda variable, indices, *, batch_dims=0: tf.gather(
            variable, indices, batch_dims=batch_dims
        ),
        "ResourceGatherNd": lambda variable, indices: tf.gather_nd(variable, indices),
    }
)
gradient_of("ReadVariableOp")(lambda out, step, grad: grad)
writes("Assign", "InitializeVariable")(lambda out, variable, value: out.assign(variable, value))
writes("AssignAdd")(lambda out, variable, delta, sign: out.assign(variable, delta, "Add" if sign > 0 else "Sub"))


# No branch of TensorFlow's takes a reference that has no value yet.
writes("InitializedValue")(lambda out, variable, start: start)


@writes("IsVariableInitialized")
def _is_initialized(out: Writer, variable: Variable) -> Wire:
    handle = out.handle(variable)
    return out.op("IsVariableInitialized" if handle.held is None else "VarIsInitializedOp", handle)


@writes("StridedSliceAssign")
def _assign_part(out: Writer, variable: Variable, value: Wire, parts: Any) -> Wire:
    return out.assign(variable, with_part(out, out.read(variable), decoded_index(parts), value))


def _scatter(mode: str) -> Rule:
    return lambda variable, indices, updates: variable._scatter(indices, updates, mode, False, None)


for _mode in ("Update", "Add", "Sub", "Mul", "Max", "Min"):
    reads(f"Scatter{_mode}", f"ResourceScatter{_mode}")(_scatter(_mode.lower()))


@op("ApplyUpdate", result=lambda variable, *_: variable, stateful=True, gradient=False)
def _apply(variable: Opaque, update: Opaque, inputs: Opaque, name: str | None = None) -> Tensor:
    update(variable, *inputs)
    return variable._tensor


def _optimizer(*kinds: str) -> Callable[[Callable[..., None]], None]:
    def declare(update: Callable[..., None]) -> None:
        @reads(*kinds, *(f"Resource{kind}" for kind in kinds))
        def apply(variable: Variable, *inputs: Any, use_nesterov: bool = False) -> Tensor:
            return _apply(variable, lambda *values: update(*values, use_nesterov), list(inputs))

    return declare


@_optimizer("ApplyGradientDescent")
def _descend(variable: Variable, rate: Tensor, grad: Tensor, _nesterov: bool) -> None:
    variable.assign_sub(rate * grad)


@_optimizer("ApplyMomentum")
def _momentum(
    variable: Variable, velocity: Variable, rate: Tensor, grad: Tensor, momentum: Tensor, nesterov: bool
) -> None:
    velocity.assign(momentum * velocity + grad)
    variable.assign_sub(rate * (grad + momentum * velocity if nesterov else velocity))


@_optimizer("ApplyAdagrad")
def _adagrad(variable: Variable, total: Variable, rate: Tensor, grad: Tensor, _nesterov: bool) -> None:
    total.assign_add(grad * grad)
    variable.assign_sub(rate * grad / tf.sqrt(total))


@_optimizer("SparseApplyMomentum")
def _sparse_momentum(
    variable: Variable, velocity: Variable, rate: Tensor, grad: Tensor, rows: Tensor, momentum: Tensor, nesterov: bool
) -> None:
    """TensorFlow's optimizers have merged repeated rows by now."""
    moved = momentum * tf.gather(velocity, rows) + grad
    velocity.scatter_update(tf.IndexedSlices(moved, rows))
    variable.scatter_sub(tf.IndexedSlices(rate * (grad + momentum * moved if nesterov else moved), rows))


@_optimizer("SparseApplyAdagrad")
def _sparse_adagrad(
    variable: Variable, total: Variable, rate: Tensor, grad: Tensor, rows: Tensor, _nesterov: bool
) -> None:
    total.scatter_add(tf.IndexedSlices(grad * grad, rows))
    variable.scatter_sub(tf.IndexedSlices(rate * grad / tf.sqrt(tf.gather(total, rows)), rows))


@_optimizer("ApplyRMSProp")
def _rms_prop(variable: Variable, square: Variable, velocity: Variable, *inputs: Any) -> None:
    rate, decay, momentum, epsilon, grad, _ = inputs
    square.assign_add((1 - decay) * (grad * grad - square))
    velocity.assign(momentum * velocity + rate * grad / tf.sqrt(square + epsilon))
    variable.assign_sub(velocity)


@_optimizer("ApplyAdam")
def _adam(variable: Variable, mean: Variable, square: Variable, *inputs: Tensor) -> None:
    power1, power2, rate, beta1, beta2, epsilon, grad, nesterov = inputs
    mean.assign_add((1 - beta1) * (grad - mean))
    square.assign_add((1 - beta2) * (grad * grad - square))
    direction = beta1 * mean + (1 - beta1) * grad if nesterov else mean
    variable.assign_sub(rate * tf.sqrt(1 - power2) / (1 - power1) * direction / (tf.sqrt(square) + epsilon))


@writes("ApplyGradientsV1")
def _apply_gradients(
    out: Writer, rule: str, grads: list[Wire], indices: Any, variables: list[list[Variable]], settings: Any
) -> None:
    """Each variable by itself, which is one formula for all. A gradient is whole, even where `indices` has rows."""
    changes = []
    for grad, rows, held in zip(grads, indices, variables, strict=True):
        _, found = out.traced_op(out.operation.call[0], [rule, [grad], [None], [held], settings])
        if rows is not None:
            visits = out.op("UnsortedSegmentSum", out.op("OnesLike", rows), rows, held[0].shape.sizes[0])
            found = [(x, out.op("Select", out.op("Greater", visits, 0), new, out.read(x))) for x, new in found]
        changes += found
    out.assign_all(changes)
