"""How a call of an op becomes a node of a graph."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np

from pangrad import ops
from pangrad.core.errors import AxisError, DTypeError, ShapeError
from pangrad.core.state import state
from pangrad.core.tensor import BaseTensor
from pangrad.core.trees import Tree, filled, leaves, mapped
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor, identity, stack
from pangrad.dialects.tensorflow._framework.context import context, entered, products_in
from pangrad.dialects.tensorflow._framework.convert import Intercepted, attribute, dtype_among, holds_tensors, operand
from pangrad.dialects.tensorflow._framework.op import CODES, Op
from pangrad.dialects.tensorflow._framework.placement import Machine, only_on, upload_once
from pangrad.dialects.tensorflow._framework.symbolic import OBJECT, TEXT, SymbolicTensor, outline_for
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor, Operators, StringTensor, ValueTensor, Variant
from pangrad.graph.deferred import Outline, outline_of
from pangrad.graph.deferred.inference import infer
from pangrad.graph.deferred.nodes import Access

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._framework.annotations import TensorLike
    from pangrad.dialects.tensorflow._framework.dtypes import DType
    from pangrad.dialects.tensorflow._framework.graph import Graph
    from pangrad.dialects.tensorflow._runtime.variables import Variable


def add_op(graph: Graph, declared: Op, values: list[Any], name: str | None) -> Any:
    """The op's results as symbolic tensors or, if it has none, its Operation."""
    _convert(declared, values)
    variables = [place for place in declared.inputs if any(map(is_variable, leaves(values[place])))]
    pending = [place for place in declared.attributes if any(map(_is_late, leaves(values[place])))]
    product_dtype = context.product_dtype if declared.product else None
    seed_place = declared.places.get("seed")
    seed = None if seed_place is None else graph.seeds.for_node(graph.seed, values[seed_place])
    for x in leaves(values) if Machine.may_have_gpu else ():
        if type(x) is EagerTensor:
            upload_once(x)

    def compute(*arguments: object) -> Tree:
        ready = list(arguments)
        for place in variables:
            ready[place] = mapped(_memory_of, ready[place])
        for place in pending:
            ready[place] = declared.read_attribute(place, ready[place])
        if seed is not None:
            ready[declared.places["seed"]] = seed
        if not Machine.may_have_gpu or (operation.request is None and product_dtype is None):
            return declared.apply(ready)
        with only_on(operation.request or context.device), products_in(product_dtype):
            return declared.apply(ready)

    try:
        like = _results(declared, values, pending)
    except (ShapeError, AxisError, IndexError) as error:
        raise ValueError(f"{error} [Op:{declared.type_name}]") from None
    except DTypeError as error:
        raise TypeError(f"{error} [Op:{declared.type_name}]") from None
    options = {"like": like, "stateful": declared.stateful, "differentiable": declared.gradient}
    operation = graph.add_node(declared.type_name, compute, values, name, **options)
    operation.call, operation.seed = (declared, values), seed
    operation.node.repeatable, operation.node.access = _is_repeatable(declared, values), _access(declared, values)
    operation.reads = [x for x in leaves([values[place] for place in declared.inputs]) if _may_be_source(x)]
    outputs = iter(operation.outputs)
    return operation if like is None else mapped(lambda outline: outline and next(outputs), like)


def _is_repeatable(declared: Op, values: list[object]) -> bool:
    """What an op does with a Python object, such as a layer or a dataset, may change from run to run."""
    if Machine.may_have_gpu or any(type(x) is Variant for x in leaves(values)):
        return False
    return declared.repeatable or not (declared.stateful or any(map(_is_code, leaves(values))))


def _is_code(x: object) -> bool:
    return callable(x) and not isinstance(x, type)


def _access(declared: Op, values: list[object]) -> Access:
    if not declared.inert:
        return Access.WRITES
    holds_state = "Opaque" in declared.kinds or any(is_variable(x) or type(x) is Variant for x in leaves(values))
    return Access.READS if declared.stateful or holds_state else Access.NONE


def is_variable(x: object) -> TypeGuard[Variable]:
    return hasattr(type(x), "assign_add")


def _is_late(x: object) -> bool:
    return isinstance(x, SymbolicTensor) or is_variable(x)


def _may_be_source(x: object) -> bool:
    return is_variable(x) or (isinstance(x, EagerTensor) and x.dtype.has_gradients)


def _memory_of(x: Any) -> Any:
    if not is_variable(x):
        return x
    x._is_taped |= state.grad_enabled
    return x._tensor


def _input(value: Any, dtype: DType | None = None) -> Any:
    """Like `operand`, but symbolic tensors and variables stay as they are."""
    if _is_late(value):
        return value
    if isinstance(value, list | tuple) and holds_tensors(value):
        for leaf in leaves(value):
            if hasattr(type(leaf), "__tf_op__") and not isinstance(leaf, SymbolicTensor):
                raise Intercepted(leaf)
        return stack([_input(item, dtype_among(value) or dtype) for item in value], name="packed")
    if isinstance(value, nest.Composite) and hasattr(value, "_operand"):
        return convert_to_tensor(value)
    return operand(value, dtype)


def _inputs_alike(declared: Op, values: Sequence[object], dtype: DType | None) -> list[Operators]:
    inputs = []
    for value in values:
        inputs.append(x := _input(value, dtype))
        dtype = dtype or x.dtype
        if x.dtype is not dtype:
            raise TypeError(
                f"The inputs of {declared.type_name} must have one dtype, not {dtype.name} and {x.dtype.name}."
            )
    return inputs


def _attribute(value: Tree) -> Tree:
    if _is_late(value):
        return value
    return type(value)(map(_attribute, value)) if type(value) in (list, tuple) else attribute(value)


def _convert(declared: Op, values: list[Any]) -> None:
    places, dtype = declared.shared_to_convert(values)
    for place, x in zip(places, _inputs_alike(declared, [values[place] for place in places], dtype), strict=True):
        values[place] = x
    for place, kind in declared.others:
        value = values[place]
        if kind == "AlikeList":
            values[place] = _inputs_alike(declared, list(value), dtype_among(list(value)))
        elif kind == "InputList":
            values[place] = [_input(item) for item in value]
        elif value is not None or place < declared.required:
            values[place] = _input(value)
    for place in declared.attributes:
        values[place] = _attribute(values[place])


def _known(value: Any) -> Any:
    """What a `result` rule is told of a tensor among the attributes: Python's values, with None for unknown ones."""
    if not _is_late(value):
        return value
    values, sizes = getattr(getattr(value, "outline", None), "values", None), value.shape.sizes
    if values is None and value.shape.is_fully_defined():
        values = np.full(sizes, None)
    return None if values is None else values.tolist()


def _results(declared: Op, values: list[object], pending: Sequence[int]) -> Tree:
    if declared.result is not None:
        arguments = [mapped(_known, value) if place in pending else value for place, value in enumerate(values)]
        specs = declared.result(*arguments)
        if specs is not NotImplemented:
            return mapped(lambda spec: None if spec is None else outline_for(spec), specs)
    flat = leaves(values)
    places = [place for place, x in enumerate(flat) if isinstance(x, Operators)]
    outlines = [_outline(flat[place]) for place in places]
    text = any(outline.dtype == OBJECT for outline in outlines)

    def attempt(tensors: list[BaseTensor]) -> Tree:
        nonlocal text
        for place, tensor in zip(places, tensors, strict=True):
            flat[place] = tensor
        ready = filled(values, flat)
        for place in pending:
            ready[place] = declared.read_attribute(place, ready[place])
        results = declared.body(*ready)
        text = text or isinstance(results, StringTensor)
        return mapped(_as_codes, results)

    def describe(outline: Outline | None) -> Outline | None:
        if outline is None:
            return None
        if text and outline.dtype == CODES:
            return Outline(outline.shape, OBJECT, TEXT)
        return Outline(outline.shape, outline.dtype, EagerTensor, None if declared.stateful else outline.values)

    coded = [Outline(x.shape, CODES, EagerTensor) if x.dtype == OBJECT else x for x in outlines]
    with entered(None):
        return mapped(describe, infer(attempt, coded))


def _as_codes(result: object) -> object:
    return ops.zeros(result.array.shape, dtype=CODES) if isinstance(result, StringTensor) else result


def _outline(x: Operators) -> Outline:
    return outline_of(x) if isinstance(x, SymbolicTensor | BaseTensor) else outline_for(x)


def symbolic(value: TensorLike) -> Any:
    """Any value as a symbolic tensor of the default graph."""
    tensor = convert_to_tensor(value)
    return identity(tensor) if isinstance(tensor, ValueTensor) else tensor
