"""Models to MindIR and ONNX files, and back from MindIR."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from pangrad.core.errors import UnsupportedError
from pangrad.core.trees import Tree
from pangrad.dialects.mindspore._arguments import choice, refuse
from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._mindir.writing import program_of
from pangrad.dialects.mindspore._tensor import Placeholder, Tensor
from pangrad.dialects.mindspore.dataset import Dataset
from pangrad.dialects.mindspore.nn._graph_cell import FuncGraph
from pangrad.export import to_onnx
from pangrad.export.onnx import DEFAULT_OPSET, OLDEST_OPSET
from pangrad.formats.mindir import read_mindir, write_mindir

Example = Tensor | Placeholder | Dataset


def _tensors(inputs: Sequence[Example]) -> tuple[Tensor, ...]:
    if len(inputs) == 1 and isinstance(inputs[0], Dataset):
        return (next(iter(inputs[0]))[0],)
    return tuple(x.example() if isinstance(x, Placeholder) else Tensor(x) for x in inputs)


def _with_suffix(file_name: str | os.PathLike[str], suffix: str) -> Path:
    path = Path(os.fspath(file_name).removesuffix(suffix) + suffix)
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


@public
def export(
    net: Callable[..., Tree], *inputs: Example, file_name: str | os.PathLike[str], file_format: str, **kwargs: object
) -> None:
    """Write what a cell or a function computes in inference to a "MINDIR" or an "ONNX" file, atomically.

    The file takes inputs of the examples' shapes. For ONNX, a size of None in `Tensor(shape=..., dtype=...)` is free.

        export(net, ops.ones((1, 1, 28, 28)), file_name="net", file_format="MINDIR")
    """
    refuse("export", **kwargs)
    if choice("export", "file_format", file_format, ("MINDIR", "ONNX")) == "ONNX":
        export_onnx(net, *inputs, file_name=file_name)
    elif any(isinstance(x, Placeholder) for x in inputs):
        raise UnsupportedError("pangrad writes MindIR for fixed sizes only. Give every size, or export to ONNX.")
    else:
        program = program_of(net, _tensors(inputs))
        write_mindir(_with_suffix(file_name, ".mindir"), program)


@public(name="export")
def export_onnx(
    net: Callable[..., Tree],
    *inputs: Example,
    file_name: str | os.PathLike[str],
    input_names: Sequence[str] | None = None,
    output_names: Sequence[str] | None = None,
    opset_version: int = DEFAULT_OPSET,
    export_params: bool = True,
    keep_initializers_as_inputs: bool = False,
    dynamic_axes: Mapping[str, Mapping[int, str]] | None = None,
) -> None:
    """Write an ONNX file, with its weights. `dynamic_axes` names the free axes of each input."""
    refuse("export", export_params=not export_params, keep_initializers_as_inputs=keep_initializers_as_inputs)
    examples = _tensors(inputs)
    names = [*(input_names or ()), *(f"input_{place}" for place in range(len(input_names or ()), len(examples)))]
    free = {name: axes for name, axes in (dynamic_axes or {}).items() if name not in (output_names or ())}
    for name, x in zip(names, inputs, strict=True):
        if isinstance(x, Placeholder):
            free.setdefault(name, {axis: f"size_{axis}" for axis, size in enumerate(x.shape) if size < 0})
    path, opset = _with_suffix(file_name, ".onnx"), max(opset_version, OLDEST_OPSET)
    to_onnx(net, examples, path, input_names=names, output_names=output_names or (), free_axes=free, opset=opset)


@public
def load(file_name: str | os.PathLike[str], **kwargs: object) -> FuncGraph:
    """The graph of a MindIR file, for `nn.GraphCell`. No code from the file is run."""
    refuse("load", **kwargs)
    if not os.path.isfile(file_name):
        raise ValueError(f"The MindIR file {file_name} does not exist.")
    return FuncGraph(read_mindir(file_name), os.fspath(file_name))
