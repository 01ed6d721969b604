"""Python inside ops: gradients that the program writes, and functions that a graph calls back."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ParamSpec, TypeVar

from pangrad import ops
from pangrad.core.tape import Branch, Node
from pangrad.core.tensor import BaseTensor
from pangrad.core.trees import Tree
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import TensorLike
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor, identity
from pangrad.dialects.tensorflow._framework.building import symbolic
from pangrad.dialects.tensorflow._framework.context import context, entered, executing_eagerly, keeping_history
from pangrad.dialects.tensorflow._framework.convert import operand
from pangrad.dialects.tensorflow._framework.graph import converted, get_default_graph
from pangrad.dialects.tensorflow._framework.op import InputList, Opaque, op, public
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor, Operators, Tensor, VariableMemory, from_array
from pangrad.dialects.tensorflow._framework.turns import letting_others_run
from pangrad.dialects.tensorflow._ops.arrays import zeros_like
from pangrad.dialects.tensorflow._runtime.function import Trace
from pangrad.dialects.tensorflow._runtime.tape import GradientTape
from pangrad.dialects.tensorflow.errors import InvalidArgumentError, OutOfRangeError, calling_python

P = ParamSpec("P")
R = TypeVar("R")


class _CustomCall(Node):
    name = "custom_gradient"

    def __init__(
        self, xs: Sequence[Tensor], ys: Sequence[Tensor], rule: Callable[[list[Tensor]], Sequence[TensorLike | None]]
    ) -> None:
        super().__init__([getattr(x, "_node", None) for x in xs])
        self.specs: list[Any] = [getattr(x, "_spec", None) for x in xs]
        self.ys, self.rule = ys, rule

    def backward(self, grad: dict[int, EagerTensor], needs: tuple[bool, ...] | None) -> list[BaseTensor | None]:
        with entered(None), keeping_history():
            given = [
                convert_to_tensor(grad[place]) if place in grad else zeros_like(y) for place, y in enumerate(self.ys)
            ]
            found = self.rule(given)
            return [
                None
                if edge is None or each is None
                else ops.broadcast_to(
                    ops.to_device(operand(convert_to_tensor(each, spec.dtype)), spec.device), spec.shape
                )
                for edge, spec, each in zip(self.edges, self.specs, found, strict=True)
            ]


@op("IdentityN", key="CustomGradient", result=lambda ys, *_: ys, runs="on host", repeatable=True)
def _with_rule(
    ys: InputList, xs: InputList, captures: InputList, rule: Opaque, name: str | None = None
) -> list[Tensor]:
    """`ys`, whose gradients `rule(grads, captures)` turns into those of `xs`."""
    results = [ops.detach(y) if isinstance(y, EagerTensor) else y for y in ys]
    if ops.is_grad_enabled() and any(getattr(x, "_node", None) is not None for x in xs):
        call = _CustomCall(xs, ys, lambda grads: rule(grads, captures))
        for place, result in enumerate(results):
            if result.dtype.has_gradients:
                result._node = Branch(call, place)
    return results


@public
def custom_gradient(f: Callable[..., tuple[Tree, Callable[..., Tree]]] | None = None) -> Callable[..., Tree]:
    """A decorator for a function that returns its result and a function from that result's gradient to its inputs'."""
    if f is None:
        return custom_gradient

    @functools.wraps(f)
    def decorated(*args: Tree, **kwargs: object) -> Tree:
        with GradientTape() as tape:
            result, grad_fn = converted(f)(*args, **kwargs)
        given = nest.flatten(args[1:] if args and hasattr(type(args[0]), f.__name__) else args)  # without `self`
        variables = [v for v in tape.watched_variables() if not any(v is x for x in given)]
        parameters = inspect.signature(grad_fn).parameters.values()
        if variables and not any(p.name == "variables" or p.kind is p.VAR_KEYWORD for p in parameters):
            raise TypeError(f"The gradient of {f.__name__} must accept `variables`, since the function uses variables.")
        tensors = [place for place, x in enumerate(given) if isinstance(x, Operators)]

        def rule(grads: list[Tensor], _captures: object = None) -> list[Tensor | None]:
            found, of_variables = grad_fn(*grads, variables=variables) if variables else (grad_fn(*grads), [])
            found = nest.flatten(found) if given else []
            if len(found) != len(given):
                raise ValueError(f"The gradient of {f.__name__} must give {len(given)} values, not {len(found)}.")
            return [*(found[place] for place in tensors), *of_variables]

        ys, xs = [convert_to_tensor(y) for y in nest.flatten(result)], [given[place] for place in tensors] + variables
        return nest.pack_sequence_as(result, attach_rule(ys, xs, rule))

    return decorated


def attach_rule(
    ys: Sequence[Tensor], xs: Sequence[Operators], rule: Callable[..., Sequence[Tensor | None]], name: str | None = None
) -> list[Tensor]:
    if executing_eagerly():
        return _with_rule(ys, xs, [], rule)
    trace = Trace(rule, [symbolic(y) for y in ys], autograph=get_default_graph().converter is not None)

    def traced_rule(grads: list[Tensor], captures: list[Tensor]) -> list[Tensor | None]:
        found = iter(trace.evaluate([*grads, *captures]))
        return [None if output is None else next(found) for output in trace.structured_outputs]

    return _with_rule(ys, xs, trace.subgraph.captures, traced_rule, name=name)


@public
def recompute_grad(f: Callable[P, R]) -> Callable[P, R]:
    """Gives the same values and gradients, and saves no memory."""

    @functools.wraps(f, updated=())
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        return converted(f)(*args, **kwargs)

    return call


def _declared(_function: object, _arguments: object, types: list[dtypes.DType]) -> list[TensorSpec] | None:
    return [TensorSpec(None, dtype) for dtype in types] or None


def _returned(
    result: Tree, types: list[dtypes.DType], convert: Callable[[TensorLike, dtypes.DType], Tensor]
) -> list[Tensor] | None:
    if not types:
        return None
    single = len(types) == 1 and not (isinstance(result, list | tuple) and len(result) == 1)
    values = [result] if single else list(result)
    if len(values) != len(types):
        raise InvalidArgumentError(f"The function returned {len(values)} values, but {len(types)} were declared.")
    tensors = [convert(value, dtype) for value, dtype in zip(values, types, strict=True)]
    for place, (x, dtype) in enumerate(zip(tensors, types, strict=True)):
        if x.dtype is not dtype:
            raise InvalidArgumentError(f"Value {place} that the function returned is {x.dtype.name}, not {dtype.name}.")
    return tensors


@op("EagerPyFunc", result=_declared, stateful=True)
def _eager_call(function: Opaque, arguments: InputList, types: Opaque) -> list[Tensor] | None:
    taping = context.taping
    context.taping *= ops.is_grad_enabled()
    try:
        with entered(None), ops.enable_grad():  # so that the function can open a tape of its own
            given = [identity(x) if type(x) is VariableMemory else x for x in arguments]
            result = letting_others_run(function, *given)
            return _returned(result, types, lambda x, dtype: convert_to_tensor(x, dtype_hint=dtype))
    finally:
        context.taping = taping


@op("PyFunc", result=_declared, stateful=True, gradient=False)
def _numpy_call(function: Opaque, arguments: InputList, types: Opaque) -> list[Tensor] | None:
    try:
        result = letting_others_run(function, *[x.numpy() for x in arguments])
    except StopIteration:  # how a function that reads from a generator ends the input
        raise OutOfRangeError("End of sequence") from None
    return _returned(result, types, lambda x, dtype: from_array(x))


def _call_back(
    call: Callable[..., Tree],
    func: Callable[..., Tree],
    inp: Iterable[TensorLike] | None,
    types: Tree,
    name: str | None,
) -> Tree:
    listed = isinstance(types, list | tuple)
    declared = [
        dtypes.as_dtype(x.dtype if isinstance(x, TensorSpec) else x) for x in (types if listed else [types]) if x
    ]
    func = func if executing_eagerly() and call is _numpy_call else calling_python()(func)
    result = call(func, list(inp or ()), declared, name=name)
    return result if listed or not declared else result[0]


def _decorator(
    call: Callable[..., Tree], types: Tree, name: str | None
) -> Callable[[Callable[..., Tree]], Callable[..., Tree]]:
    return lambda func: functools.wraps(func)(lambda *inp: _call_back(call, func, inp, types, name))


@public
def py_function(
    func: Callable[..., Tree] | None = None,
    inp: Sequence[TensorLike] | None = None,
    Tout: Tree = None,
    name: str | None = None,
) -> Tree:
    """Call `func` with eager tensors when the op runs. `Tout` has the dtypes of its results, which have gradients."""
    return _decorator(_eager_call, Tout, name) if func is None else _call_back(_eager_call, func, inp, Tout, name)


@public(hints=("stateful",))
def numpy_function(
    func: Callable[..., Tree] | None = None,
    inp: Sequence[TensorLike] | None = None,
    Tout: Tree = None,
    stateful: bool = True,
    name: str | None = None,
) -> Tree:
    """Call `func` with NumPy arrays when the op runs. `Tout` has the dtypes of its results."""
    return _decorator(_numpy_call, Tout, name) if func is None else _call_back(_numpy_call, func, inp, Tout, name)


@public
def grad_pass_through(f: Callable[..., Tree]) -> Callable[..., Tree]:
    """`f`, with the gradient that the identity has."""

    def passing(*args: TensorLike) -> tuple[Tree, Callable[..., Tree]]:
        return f(*args), lambda *grads, variables=None: grads if variables is None else (grads, [None] * len(variables))

    return custom_gradient(passing)
