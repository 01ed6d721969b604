"""Writing a model as an ONNX file. The `onnx` library is imported on first use."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from functools import partial
from importlib.util import find_spec
from typing import IO, TYPE_CHECKING, Any

from pangrad.core.errors import UnsupportedError
from pangrad.export.portable.sampling import FreeAxes, trace_at_several_sizes
from pangrad.formats.atomic import atomic_write

if TYPE_CHECKING:
    from onnx import ModelProto

DEFAULT_OPSET, OLDEST_OPSET = 17, 13


def to_onnx(
    model: object,
    example: object,
    path: str | os.PathLike[str] | IO[bytes] | None = None,
    *,
    input_names: Sequence[str] = (),
    output_names: Sequence[str] = (),
    free_axes: FreeAxes | None = None,
    opset: int = DEFAULT_OPSET,
    metadata: Mapping[str, str] | None = None,
) -> ModelProto:
    """Export a model of any dialect, or a function of tensors, for inference. Returns the `onnx.ModelProto`.

    `example` is an input, or a tuple of them. `free_axes` maps an input's name to the axes that may have any size,
    each with a name, as in `{"input": {0: "batch", 1: "length"}}`. By default, axis 0 of every input is "batch".
    """
    if find_spec("onnx") is None:
        raise UnsupportedError("Exporting needs the onnx library: pip install 'pangrad[onnx]'.")
    from pangrad.export.onnx.assembly import assemble, evaluate, require_opset
    from pangrad.export.portable.probing import check_turning_points

    require_opset(opset, OLDEST_OPSET)
    examples = example if isinstance(example, tuple) else (example,)
    samples = trace_at_several_sizes(model, examples, input_names, free_axes)
    build = partial(assemble, output_names=output_names, opset=opset, metadata=metadata or {})
    proto = build(samples)
    check_turning_points(samples, proto.graph, lambda more: build(more).graph, partial(evaluate, proto))
    if isinstance(path, str | os.PathLike):
        with atomic_write(path) as file:
            file.write(proto.SerializeToString())
    elif path is not None:
        path.write(proto.SerializeToString())
    return proto
