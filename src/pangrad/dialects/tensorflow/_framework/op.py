"""The decorator that turns a function of eager tensors into an op for every kind of value and every mode."""

from __future__ import annotations

import functools
import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast

import numpy as np

from pangrad.core.device import CPU, Device, on_device
from pangrad.core.errors import AxisError, DTypeError, ShapeError
from pangrad.core.host import from_host, peek
from pangrad.core.state import state
from pangrad.core.tensor import BaseTensor
from pangrad.core.trees import Tree, like, mapped
from pangrad.dialects.kit import Declaration, Public, declaration_of
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import (
    Alike,
    AlikeList,
    DTypeLike,
    Input,
    InputList,
    Opaque,
    Operand,
    Sizes,
)
from pangrad.dialects.tensorflow._framework.context import Behavior, context
from pangrad.dialects.tensorflow._framework.convert import (
    Intercepted,
    MixedTypes,
    alike,
    attribute,
    dtype_among,
    from_engine,
    operand,
)
from pangrad.dialects.tensorflow._framework.placement import Machine, brought, device_for, on_host, reporting_exhaustion
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor, StringTensor, VariableMemory
from pangrad.dialects.tensorflow.errors import InvalidArgumentError
from pangrad.graph.deferred import known_values
from pangrad.ops import astype, autocast, checks, copy, shares_storage, storage_of

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._framework.dtypes import DType
    from pangrad.dialects.tensorflow._framework.graph import Graph
    from pangrad.dialects.tensorflow._framework.tensor import Tensor

__all__ = [
    "Op", "op", "op_of", "public", "engine_dtype", "finished", "noting_logits", "on_stored_values", "require",
    "Alike", "AlikeList", "Input", "InputList", "Opaque", "Operand", "Sizes",
]  # fmt: skip

F = TypeVar("F", bound=Callable[..., object])
R = TypeVar("R")
_TENSOR_KINDS = ("Input", "Alike", "Operand", "AlikeList", "InputList")
_CONVERTED_AS = {"Text": "Input", "Held": "Input", "TextList": "InputList"}
CODES = np.dtype(np.uint32)  # strings pass through ops that only move values as numbers of this type
_MISSING = inspect.Parameter.empty
Runs = Literal["anywhere", "on host", "at variable"]
BAD_ARGUMENTS = (ShapeError, DTypeError, AxisError, IndexError, ZeroDivisionError, np.linalg.LinAlgError)
_OF_OPS = re.compile(
    r"(tensorflow|v1)\.(_ops|_framework\.basics|_arrays|image|nn|signal|sparse|strings|keras\.losses)\b"
)
DECLARED_OPS: dict[str, Op] = {}  # by their keys


class Op:
    """One kind of operation. `values` are always the arguments of `body`, complete and in order, less the name."""

    def __init__(
        self, type_name: str, body: Callable[..., Tree], result: Callable[..., Tree] | None, moves: bool,
        stateful: bool, gradient: bool, runs: Runs, product: bool, elementwise: bool, key: str, repeatable: bool,
        inert: bool,
    ) -> None:  # fmt: skip
        self.runs, self.product, self.elementwise = runs, product, elementwise
        self.type_name, self.key, self.result = type_name, key, result
        self.moves, self.stateful, self.gradient, self.repeatable = moves, stateful, gradient, repeatable
        if DECLARED_OPS.setdefault(key, self) is not self:
            raise TypeError(f"Another op has the key {key!r}. Give {body.__name__} a `key` of its own.")
        signature = inspect.signature(body).parameters
        parameters = [parameter for parameter in signature.values() if parameter.name != "name"]
        self.places = {parameter.name: place for place, parameter in enumerate(parameters)}
        self.inert = inert or not stateful or "seed" in self.places
        self.name_place = [*signature, "name"].index("name")
        self.default_name = signature["name"].default if "name" in signature else None
        in_order = self.name_place == len(parameters) and all(x.kind is not x.KEYWORD_ONLY for x in parameters)
        self.function_name, self.body = body.__name__, body if in_order else _by_keywords(body, list(self.places))
        self.defaults = [parameter.default for parameter in parameters]
        self.required = self.defaults.count(_MISSING)
        self.kinds = [_CONVERTED_AS.get(str(x.annotation), str(x.annotation)) for x in parameters]
        self.shared = [place for place, kind in enumerate(self.kinds) if kind in ("Alike", "Operand")]
        self.attributes = [place for place, kind in enumerate(self.kinds) if kind not in (*_TENSOR_KINDS, "Opaque")]
        self.inputs = [place for place, kind in enumerate(self.kinds) if kind in _TENSOR_KINDS]
        self.others = [(place, kind) for place, kind in enumerate(self.kinds) if kind in ("Input", *_TENSOR_KINDS[3:])]

    def bind(self, args: Sequence[object], kwargs: Mapping[str, object]) -> tuple[list[Any], str | None]:
        """The values, and the name that the caller gave the op."""
        name, at = self.default_name, self.name_place
        if len(args) > at:
            name, count = args[at], len(self.defaults)
            if len(args) > count + 1 or not isinstance(name, str | None):
                raise TypeError(f"{self.function_name}() takes {at} arguments and a name, but got {len(args)}.")
            args = (*args[:at], *args[at + 1 :])
        values = [*args, *self.defaults[len(args) :]]
        for keyword, value in kwargs.items():
            place = self.places.get(keyword)
            if place is not None and place >= len(args):
                values[place] = value
            elif keyword == "name":
                name = value
            else:
                raise TypeError(f"{self.function_name}() got an unexpected or repeated argument {keyword!r}")
        for place in range(len(args), self.required):
            if values[place] is _MISSING:
                raise TypeError(f"{self.function_name}() is missing the argument {list(self.places)[place]!r}")
        return values, name

    def convert(self, values: list[Any]) -> None:
        dtype = None
        for place in self.shared:
            x = values[place]
            if type(x) is EagerTensor and (dtype is None or dtype is x._spec.dtype):
                dtype = x._spec.dtype
            elif x is not None or place < self.required:
                self._convert_shared(values)
                break
        for place, kind in self.others:
            x = values[place]
            if kind == "Input":
                if type(x) is not EagerTensor and (x is not None or place < self.required):
                    values[place] = operand(x)
            else:
                values[place] = alike(list(x)) if kind == "AlikeList" else [operand(item) for item in x]
        for place in self.attributes:
            values[place] = attribute(values[place])

    def read_attribute(self, place: int, value: Tree) -> Tree:
        if self.kinds[place] == "Sizes":
            value = mapped(lambda x: known_values(x) if isinstance(x, BaseTensor) else x, value)
        return attribute(value)

    def shared_to_convert(self, values: list[object]) -> tuple[list[int], DType | None]:
        """The places of the values that must become tensors of one dtype, and that dtype if a tensor tells it."""
        places = [place for place in self.shared if values[place] is not None or place < self.required]
        dtype = dtype_among([values[place] for place in places])
        if dtype is not None and dtype.is_numeric:
            numbers = (int,) if dtype.is_integer else (int, float)
            places = [place for place in places if type(values[place]) not in numbers or self.kinds[place] == "Alike"]
        return places, dtype

    def _convert_shared(self, values: list[object]) -> None:
        places, dtype = self.shared_to_convert(values)
        for place, x in zip(places, alike([values[place] for place in places], dtype), strict=True):
            values[place] = x

    def run(self, values: list[object]) -> Tree:
        """Convert the values and apply the body. The engine's errors come out as they are."""
        self.convert(values)
        return self.apply(values)

    def apply(self, values: list[object]) -> Tree:
        if state.grad_enabled and not (context.taping and self.gradient):
            state.grad_enabled = False
            try:
                return self.apply(values)
            finally:
                state.grad_enabled = True
        if self.moves and self._has_strings(values):
            with on_device(CPU), on_host():
                return self._apply_to_strings(values)
        if Machine.may_have_gpu and not state.abstract:
            return self._apply_placed(values)
        return finished(self.body(*values), values)

    def _apply_placed(self, values: list[object]) -> Tree:
        operands = [x for place in self.inputs for x in _as_list(values[place]) if isinstance(x, BaseTensor)]
        if self.runs == "on host":
            target = CPU
        elif self.runs == "at variable" and operands and type(operands[0]) is VariableMemory:
            target = operands[0]._spec.device
        else:
            target = device_for(operands, not operands and self._makes_floats(values))
        with reporting_exhaustion(), on_device(target):
            # An op that is handed variables to write runs where they lie, and the engine brings the rest there.
            if self.runs != "on host" and not (self.stateful and "Opaque" in self.kinds):
                values = self._brought(values, operands, target)
            narrow = context.product_dtype if self.product else None
            if narrow is not None and all(x._spec.dtype == np.float32 for x in operands):
                with autocast(narrow):
                    return finished(mapped(_widened, self.body(*values)), values)
            return finished(self.body(*values), values)

    def _makes_floats(self, values: list[Any]) -> bool:
        dtype = values[self.places["dtype"]] if "dtype" in self.places else None
        return dtype is not None and dtypes.as_dtype(dtype).has_gradients

    def _brought(self, values: list[object], operands: list[BaseTensor], target: Device) -> list[object]:
        alone = all(x._spec.device is not target and not x._spec.rank for x in operands)

        def bring(x: Tree) -> object:
            if type(x) is list:
                return [bring(item) for item in x]
            stays = not isinstance(x, BaseTensor) or (self.stateful and type(x) is VariableMemory)
            return x if stays else brought(x, target, alone=alone)

        return [bring(x) if place in self.inputs else x for place, x in enumerate(values)]

    def _data_places(self) -> list[int]:
        return [*self.shared, *(place for place, kind in self.others if kind == "AlikeList")]

    def _has_strings(self, values: list[Any]) -> bool:
        first = values[self.shared[0]] if self.shared else values[self.others[0][0]][0]
        return type(first) is StringTensor

    def _apply_to_strings(self, values: list[Any]) -> Tree:
        numbers = {b"": 0}

        def encode(x: Tree) -> Tree:
            if not isinstance(x, StringTensor):
                return x and [encode(item) for item in x]
            codes = [numbers.setdefault(text, len(numbers)) for text in x.array.flat]
            return from_host(np.array(codes, CODES).reshape(x.array.shape), cls=EagerTensor)

        def decode(x: Tree) -> Tree:
            if isinstance(x, list | tuple):
                return like(x, [decode(item) for item in x])
            return StringTensor(np.asarray(texts[peek(x)], object)) if x._spec.dtype == CODES else x

        for place in self._data_places():
            values[place] = encode(values[place])
        texts = np.array(list(numbers), object)
        return decode(finished(self.body(*values), values))


def _by_keywords(body: Callable[..., R], keywords: list[str]) -> Callable[..., R]:
    return lambda *values: body(**dict(zip(keywords, values, strict=True)))


def _widened(x: object) -> object:
    return astype(x, np.float32) if isinstance(x, BaseTensor) and x._spec.dtype == context.product_dtype else x


def finished(result: Tree, operands: Sequence[object] = ()) -> Tree:
    """What an engine function returned, as tensors of this dialect that share no memory with a variable."""
    if isinstance(result, BaseTensor):
        if storage_of(result).aliased or type(result) is VariableMemory:
            for x in (result, *operands):
                if any(type(held) is VariableMemory and shares_storage(held, result) for held in _as_list(x)):
                    return copy(result)
            result._view = None  # so that watching the base later leaves this tensor's history as it is
        return result if type(result) is EagerTensor else from_engine(result)
    if isinstance(result, list | tuple):
        return like(result, [finished(item, operands) for item in result])
    return result


def on_stored_values(function: F) -> F:
    """Let an op take IndexedSlices or a sparse tensor first, and change only the values that those hold."""
    first = next(iter(inspect.signature(function).parameters))

    @functools.wraps(function)
    def call(*args: Any, **kwargs: object) -> object:
        if not args and first in kwargs:
            args = (kwargs.pop(first),)
        if args and hasattr(type(args[0]), "with_values"):
            return args[0].with_values(function(args[0].values, *args[1:], **kwargs))
        return function(*args, **kwargs)

    return cast(F, call)


def require(condition: Any, message: str) -> None:
    """For an op's body: refuse values, without making a recorded step wait for them."""
    checks.require(condition, InvalidArgumentError, message)


def noting_logits(type_name: str, logits: EagerTensor, result: EagerTensor) -> EagerTensor:
    """The result of an activation, from which Keras' cross-entropies can get back to its logits."""
    if context.notes_logits:
        result = finished(result)
        result._op_logits = type_name, logits
    return result


def _as_list(value: object) -> Sequence[object]:
    return value if type(value) is list else (value,)


class StandIn:
    """A value that takes over whole calls of functions that are made of ops, as a Keras input does."""

    exists = False

    def _take_call(self, function: Callable[..., Tree], args: Sequence[object], kwargs: Mapping[str, object]) -> Tree:
        raise NotImplementedError

    def _take_construction(self, method: str, args: Sequence[object], kwargs: Mapping[str, object]) -> Tree:
        raise NotImplementedError

    def _in_graph(self, graph: Graph) -> Tensor:
        """What it stands for in a 1.x graph, where it can be fetched, fed and differentiated."""
        raise NotImplementedError


def constructor(body: F) -> F:
    """For a class method that makes a ragged tensor, whose call a stand-in among the arguments takes over."""

    @functools.wraps(body)
    def make(cls: type, *args: object, **kwargs: object) -> object:
        if (
            StandIn.exists
            and (taker := next((x for x in (*args, *kwargs.values()) if isinstance(x, StandIn)), None)) is not None
        ):
            return taker._take_construction(body.__name__, args, kwargs)
        return body(cls, *args, **kwargs)

    return cast(F, make)


def _yielding_to_stand_ins(body: Callable[..., object]) -> Callable[..., object]:
    def call(*args: object, **kwargs: object) -> object:
        if StandIn.exists:
            for x in (*args, *kwargs.values()) if kwargs else args:
                if isinstance(x := x[0] if type(x) is list and x else x, StandIn):
                    return x._take_call(call, args, kwargs)
        return body(*args, **kwargs)

    return call


def _door(declaration: Declaration[Op]) -> Callable[..., object]:
    """An op runs at once or joins the current graph. Any other function runs its body."""
    declared = declaration.traits
    if declared is None:
        is_made_of_ops = _OF_OPS.search(declaration.body.__module__)
        return _yielding_to_stand_ins(declaration.body) if is_made_of_ops else declaration.body

    def call(*args: object, **kwargs: object) -> object:
        values, name = declared.bind(args, kwargs)
        scopes = context.scopes
        graph = scopes[-1] if scopes else None if Behavior.eager else Behavior.global_graph
        try:
            return declared.run(values) if graph is None else graph.add_op(declared, values, name)
        except Intercepted as intercepted:
            taker = intercepted.value
        except (*BAD_ARGUMENTS, MixedTypes) as error:
            if graph is not None:
                raise
            raise InvalidArgumentError(f"{error} [Op:{declared.type_name}]") from None
        return taker.__tf_op__(call, args, kwargs)

    return call


public = Public[Op](door=_door)  # bare, for a function that is made of ops and gives its `name` to the last of them


def op(
    type_name: str,
    *,
    key: str | None = None,
    hints: tuple[str, ...] = (),
    result: Callable[..., Tree] | None = None,
    elementwise: bool = False,
    moves: bool = False,
    stateful: bool = False,
    repeatable: bool = False,
    inert: bool = False,
    gradient: bool = True,
    runs: Runs = "anywhere",
    product: bool = False,
) -> Callable[[F], F]:
    """Declare an op by its body, a function of eager tensors. Its parameter `name` goes to the node, not the body.

    `type_name` names the op's nodes in a graph. The table in `_graphdef` knows the op by that too or, where two ops
    share a type, by its `key`. See `_graphdef/version_1_names.py` before you rename a key or an argument.
    `result`, given the arguments, returns the TensorSpecs of the results, or NotImplemented to leave it to the engine's
    shape rules.
    An `elementwise` op takes ragged tensors too, and one that only `moves` or compares values takes strings.
    A `stateful` one has effects, or gives other results each time. It is `repeatable` if it only checks values, writes
    variables or draws through `capturing.anew`, so that a script can stand for it. It is `inert`, as any with a `seed`
    is, if it changes nothing that other ops could see. One without a `gradient` cuts the tape.
    One that `runs` on the host leaves its operands where they are, and one that runs at a variable, if that is its
    first operand, doesn't copy it to another device. A `product` is done in 16 bits under a mixed policy.
    """

    def declare(body: F) -> F:
        traits = moves, stateful, gradient, runs, product, elementwise
        declared = Op(type_name, body, result, *traits, key or type_name, repeatable, inert)
        return public(declared, hints=hints)(body)

    return declare


def op_of(function: object) -> Op | None:
    declaration = declaration_of(function)
    return declaration.traits if declaration and isinstance(declaration.traits, Op) else None


def engine_dtype(dtype: DTypeLike) -> np.dtype[np.generic]:
    return dtypes.as_dtype(dtype).numpy
