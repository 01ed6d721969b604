"""`torch.onnx`: export by pangrad's own tracer."""

from __future__ import annotations

import enum
import inspect
import os
import warnings
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from pangrad import nn, ops
from pangrad.core import trees
from pangrad.core.errors import UnsupportedError
from pangrad.core.state import is_exporting
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.kit import paths, public
from pangrad.dialects.torch._kernels import _shape_as_tensor
from pangrad.dialects.torch.serialization import File
from pangrad.export.onnx import DEFAULT_OPSET, OLDEST_OPSET, to_onnx
from pangrad.export.portable.sampling import FreeAxes, numbered
from pangrad.formats.atomic import atomic_write
from pangrad.graph.tracing import tensors_in
from pangrad.nn.hosting import Host, in_mode

if TYPE_CHECKING:
    from onnx import ModelProto

__all__ = ["ONNXProgram", "OperatorExportTypes", "TrainingMode", "export", "is_in_onnx_export"]


class TrainingMode(enum.Enum):
    """The mode in which a model is exported."""

    EVAL, PRESERVE, TRAINING = range(3)


class OperatorExportTypes(enum.Enum):
    """Which operators an export may use. pangrad writes only ONNX's own."""

    ONNX, ONNX_ATEN, ONNX_ATEN_FALLBACK = range(3)


# These choose how PyTorch arrives at a graph and what it prints, not what the graph computes.
_HINTS = {
    "dynamo", "do_constant_folding", "keep_initializers_as_inputs", "external_data", "optimize", "verify", "report",
    "profile", "fallback", "artifacts_dir", "dump_exported_program", "autograd_inlining", "operator_export_type",
}  # fmt: skip


class ONNXProgram:
    """An exported model, with its `model_proto`."""

    def __init__(self, model_proto: ModelProto) -> None:
        self.model_proto = model_proto

    def optimize(self) -> None:
        """Constants are folded already."""

    def save(self, destination: str | os.PathLike[str]) -> None:
        with atomic_write(destination) as file:
            file.write(self.model_proto.SerializeToString())


class _Call(Host):
    """The model as a function of the tensors among its arguments, however they are nested."""

    def __init__(self, model: nn.Module, args: tuple[object, ...], kwargs: Mapping[str, object]) -> None:
        super().__init__(model)
        self.arguments = args, kwargs
        for name, x in model.state_dict().items():
            self.hold(name, x, trainable=False)

    def forward(self, *tensors: BaseTensor) -> object:
        given = iter(tensors)
        args, kwargs = trees.map_tensors(lambda _: next(given), self.arguments)
        return self.model(*args, **kwargs)


@public(hints=("verbose",))
def export(
    model: nn.Module,
    args: object = (),
    f: File | None = None,
    *,
    kwargs: Mapping[str, object] | None = None,
    export_params: bool = True,
    verbose: bool | None = None,
    input_names: Sequence[str] | None = None,
    output_names: Sequence[str] | None = None,
    opset_version: int | None = None,
    dynamic_axes: Mapping[str, Sequence[int] | Mapping[int, str]] | None = None,
    dynamic_shapes: Any = None,
    training: TrainingMode = TrainingMode.EVAL,
    **hints: object,
) -> ONNXProgram:
    """Trace `model(*args, **kwargs)` to an ONNX file.

    Every size is fixed unless `dynamic_axes` or `dynamic_shapes` frees it.
    """
    trains = training is TrainingMode.TRAINING or (training is TrainingMode.PRESERVE and model.training)
    refused = [*(hints.keys() - _HINTS), *["export_params=False"] * (not export_params), *["training"] * trains]
    if refused:
        raise UnsupportedError(f"pangrad's torch.onnx.export doesn't support {', '.join(refused)}.")
    if opset_version is not None and opset_version < OLDEST_OPSET:
        warnings.warn(f"Writing opset {OLDEST_OPSET}, the oldest that pangrad can, not {opset_version}.", stacklevel=2)
    args = tuple(args) if isinstance(args, tuple | list) else (args,)
    if kwargs is None and args and isinstance(args[-1], dict):
        args, kwargs = args[:-1], args[-1]
    call = _Call(model, args, kwargs or {})
    tensors = tensors_in(call.arguments)
    names = numbered(input_names or (), len(tensors), "input")
    if dynamic_shapes is None:
        chosen = [(dynamic_axes or {}).get(name) for name in names]
    else:
        chosen = _shapes_by_tensor(model, args, kwargs or {}, dynamic_shapes)
    free = {
        name: axes if isinstance(axes, Mapping) else {axis: f"{name}_axis_{axis}" for axis in axes or ()}
        for name, axes in zip(names, chosen, strict=True)
    }
    opset = max(opset_version or DEFAULT_OPSET, OLDEST_OPSET)
    write = partial(to_onnx, call, tuple(tensors), f, input_names=names, output_names=output_names or (), opset=opset)
    with in_mode(model, training=False):
        try:
            return ONNXProgram(write(free_axes=free))
        except UnsupportedError:
            if (tied := _tied(free, tensors)) == free:
                raise
            return ONNXProgram(write(free_axes=tied))


def _shapes_by_tensor(
    model: nn.Module, args: tuple[object, ...], kwargs: Mapping[str, object], shapes: Any
) -> list[Any]:
    """`dynamic_shapes` mirrors the arguments, by place or by name, with a tensor's axes in the tensor's place."""

    def spread(argument: Any, axes: Any) -> list[Any]:
        if axes is None:
            return [None] * len(tensors_in(argument))
        if isinstance(argument, BaseTensor):
            pairs = axes.items() if isinstance(axes, Mapping) else enumerate(axes)
            return [{axis: str(name) for axis, name in pairs if name is not None and not isinstance(name, int)}]
        keys = argument if isinstance(argument, Mapping) else range(len(argument))
        return [each for key in keys for each in spread(argument[key], axes[key])]

    if isinstance(shapes, Mapping):
        shapes = [
            shapes.get(name) for name in (*list(inspect.signature(model.forward).parameters)[: len(args)], *kwargs)
        ]
    return spread([*args, *kwargs.values()], shapes)


def _tied(free: FreeAxes, tensors: Sequence[BaseTensor]) -> FreeAxes:
    """PyTorch lets axes that must be equal have different names. Here, those of one place and size get the first's."""
    first_names: dict[tuple[int, int], str] = {}
    return {
        name: {axis: first_names.setdefault((axis, ops.shape(x)[axis]), label) for axis, label in axes.items()}
        for (name, axes), x in zip(free.items(), tensors, strict=True)
    }


@public
def is_in_onnx_export() -> bool:
    """Whether the caller runs within `export`."""
    return is_exporting()


paths(__name__, {"operators": {"shape_as_tensor": _shape_as_tensor}})
