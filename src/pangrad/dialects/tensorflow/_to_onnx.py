"""A SavedModel, a frozen graph or a Keras file as an ONNX file, for `pangrad export`."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

import pangrad.dialects.tensorflow as tf
from pangrad.core.errors import DataError, UnsupportedError
from pangrad.dialects.tensorflow._framework.annotations import PathLike
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._graphdef.frames import with_functional_loops
from pangrad.dialects.tensorflow._graphdef.nodes import Library, Plan, attribute
from pangrad.dialects.tensorflow._graphdef.references import in_order, producer
from pangrad.dialects.tensorflow.keras._exported import ExportedModel, stored_metadata
from pangrad.dialects.tensorflow.keras._exporting import default_signature
from pangrad.export.onnx import to_onnx
from pangrad.formats.files import blaming
from pangrad.formats.tensorflow import graphs
from pangrad.formats.weights.tensorflow import is_saved_model

_EXAMPLE_SIZE = 32  # for an open size other than the batch's


class _Model(NamedTuple):
    inputs: dict[str, tf.TensorSpec]
    run: Callable[[dict[str, Tensor]], Mapping[str, Tensor]]


def _of_signature(signature: Any) -> _Model:
    return _Model(dict(signature.structured_input_signature[1]), lambda tensors: signature(**tensors))


def _of_keras(model: Any) -> _Model:
    specs, serve = default_signature(model)
    return _Model(specs, lambda tensors: serve(**tensors))


def _of_saved_model(folder: str, key: str | None) -> _Model:
    """A Keras model is taken as its layers, whose recurrent ones ONNX has whole."""
    if key is None and "config" in stored_metadata(folder):
        model = tf.keras.models.load_model(folder, compile=False)
        if not isinstance(model, ExportedModel):
            return _of_keras(model)
    signatures = tf.saved_model.load(folder, graphs.read_served_model(folder).meta_graph.meta_info_def.tags).signatures
    key = key or (next(iter(signatures)) if len(signatures) == 1 else "serving_default")
    if key not in signatures:
        raise DataError(f"{folder} has no signature {key}. Choose one of {list(signatures)} with --signature.")
    return _of_signature(signatures[key])


def _of_graph(path: str, fed: Sequence[str], wanted: Sequence[str]) -> _Model:
    with blaming(path):
        graph_def = with_functional_loops(graphs.read_any_graph(path).graph_def)
    placeholders, last = graphs.ends_of(graph_def)
    nodes, wanted = {node.name: node for node in graph_def.node}, wanted or last
    if unknown := [name for name in (*fed, *wanted) if producer(name) not in nodes]:
        raise DataError(f"{path} has no node {unknown[0]}.")
    with blaming(path):
        needed = {node.name for node in in_order(graph_def.node, map(producer, fed), wanted)}
    inputs = {}
    for name in dict.fromkeys([*fed, *(name for name in placeholders if name in needed)]):
        node = nodes[producer(name)]
        shape = graphs.placeholder_shape(node, graph_def) if node.name in placeholders else None
        inputs[name] = tf.TensorSpec(
            shape, next((attribute(node.attr[x]) for x in ("dtype", "T") if x in node.attr), "float32")
        )
    plan = Plan(Library(graph_def, path), graph_def.node, list(inputs), wanted)
    return _Model(inputs, lambda tensors: dict(zip(wanted, plan.run(list(tensors.values())), strict=True)))


def _sizes(text: str) -> list[int | None]:
    try:
        return [None if size.strip() in ("?", "-1", "None") else int(size) for size in text.split(",") if size.strip()]
    except ValueError:
        raise DataError(f"The sizes {text!r} must be numbers, with ? for any size, as in ?,224,224,3.") from None


def convert(
    path: str, target: PathLike, signature: str | None, inputs: Sequence[str], outputs: Sequence[str], *, opset: int
) -> tuple[list[str], list[str]]:
    """An input is a name, and perhaps `=` and its sizes. Gives the names of the file's inputs and outputs."""
    shapes = {name: _sizes(sizes) if given else None for name, given, sizes in (x.partition("=") for x in inputs)}
    is_graph = path.lower().endswith((".pb", ".pbtxt")) and not is_saved_model(path)
    if (outputs and not is_graph) or (signature and not is_saved_model(path)):
        raise DataError("--output is for a frozen graph, and --signature for a SavedModel.")
    if is_saved_model(path):
        model = _of_saved_model(path if os.path.isdir(path) else os.path.dirname(path) or ".", signature)
    else:
        model = (
            _of_graph(path, list(shapes), outputs)
            if is_graph
            else _of_keras(tf.keras.models.load_model(path, compile=False))
        )
    if unknown := shapes.keys() - model.inputs.keys():
        raise DataError(f"{path} has no input {min(unknown)}, but {list(model.inputs)}.")
    examples, free, names = [], {}, list[str]()
    for name, spec in model.inputs.items():
        sizes = spec.shape.sizes if shapes.get(name) is None else shapes[name]
        if sizes is None or spec.dtype is tf.string:
            problem = (
                "holds strings" if spec.dtype is tf.string else f"has no known shape: give it as --input {name}=?,10"
            )
            raise UnsupportedError(f"The input {name} of {path} {problem}.")
        free[name] = {axis: f"size_{axis}" if axis else "batch" for axis, size in enumerate(sizes) if size is None}
        example = [size or (_EXAMPLE_SIZE if axis else 2) for axis, size in enumerate(sizes)]
        examples.append(tf.constant(np.ones(example, spec.dtype.numpy)))

    def function(*tensors: Tensor) -> list[Tensor]:
        results = model.run(dict(zip(model.inputs, tensors, strict=True)))
        names[:] = results
        return list(results.values())

    function(*examples)
    to_onnx(
        function,
        tuple(examples),
        os.fsdecode(target),
        input_names=list(free),
        output_names=names,
        free_axes=free,
        opset=opset,
    )
    return list(free), names
