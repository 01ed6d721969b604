"""The decorator that turns a function of tensors into one of NNabla's, which takes variables or NdArrays."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np

from pangrad.core.errors import ShapeError
from pangrad.core.shapes import Shape
from pangrad.dialects.kit import Declaration, Public, hints
from pangrad.dialects.nnabla._arrays import NdArray, array_of
from pangrad.dialects.nnabla._function import Application, Operation, apply_now
from pangrad.dialects.nnabla._variable import Variable
from pangrad.dialects.nnabla.context import modes
from pangrad.ops.autograd import with_grad_mode

ALL = -1  # as the count of inputs: every positional argument is one
_PLAIN = {int, float, bool, str, type(None)}
Array: TypeAlias = Any  # callers give and get variables or NdArrays, and a function's body the tensors that they hold
Seed: TypeAlias = Any  # callers give an integer, or -1 for the shared stream, and a body gets this run's Generator
Axis: TypeAlias = Any  # callers give an integer or None, and a body gets the integer that `Op.defaults` works out
Defaulted: TypeAlias = Any  # likewise, for sizes, axes and other numbers
Sizes = Sequence[int]
Axes = int | Sequence[int]
Default = Callable[[Sequence[Any], dict[str, Any]], Any]


class Definition(NamedTuple):
    call: Callable[..., Any]
    compute: Callable[..., Any]
    inputs: int


OPERATIONS: dict[str, Definition] = {}  # by NNabla's name, for network files


@dataclass(frozen=True)
class Op:
    """What the door must know of a function. Its first `inputs` parameters are arrays; absent ones are left out.

    The other parameters are named as in network files. `defaults` work out those that were left at None, from the
    inputs and the other arguments. `writes` says, from the arguments, which inputs the function changes.
    """

    name: str  # NNabla's own, such as "MaxPooling"
    inputs: int = 1
    defaults: Mapping[str, Default] = field(default_factory=dict)
    writes: Callable[[dict[str, object]], tuple[int, ...]] | None = None
    indices: tuple[int, ...] = ()  # inputs that are read as integers
    shares_memory: bool = False
    draws: bool = False  # it is random, though it has no `seed` argument
    communicates: bool = False  # with other ranks, so no rank may compute it again by itself


def _building(declared: Declaration[Op]) -> Callable[..., Array]:
    """The door: a call adds the body to a graph, or runs it at once."""
    compute, op = declared.body, cast(Op, declared.traits)
    operation = Operation(op.name, compute, op.indices, (), op.shares_memory, op.draws, not op.communicates)
    inputs = op.inputs
    parameters = inspect.signature(compute).parameters.values()
    initial = {p.name: p.default for p in parameters if p.kind is not p.VAR_POSITIONAL}
    names = list(initial)
    input_names = names[:inputs]
    required = sum(value is inspect.Parameter.empty for value in initial.values())

    @hints("n_outputs")
    def call(
        *args: object, n_outputs: int = -1, outputs: Sequence[NdArray | None] | None = None, **kwargs: object
    ) -> Array:
        given = {} if inputs == ALL else dict(zip(names, args, strict=False))
        values = {**initial, **given, **kwargs}
        wrong = (
            len(values) > len(names) or (kwargs and given.keys() & kwargs) or (inputs != ALL and len(args) > len(names))
        )
        if wrong or (len(given) < required and any(value is inspect.Parameter.empty for value in values.values())):
            inspect.signature(compute).bind(*args, **kwargs)  # raises, with Python's own words
        operands = []
        for place, x in enumerate(args if inputs == ALL else map(values.pop, input_names)):
            if isinstance(x, (Variable, NdArray)):
                operands.append(x)
            elif x is not None or place < required:
                raise TypeError(
                    f"{op.name} takes variables or NdArrays, not {type(x).__name__}. Use nn.Variable.from_numpy_array."
                )
        arguments = {key: value if type(value) in _PLAIN else _plain(value) for key, value in values.items()}
        for key, default in op.defaults.items():
            if arguments[key] is None:
                arguments[key] = _plain(default(operands, arguments))
        chosen = operation if op.writes is None else replace(operation, writes=op.writes(arguments))
        return apply(chosen, operands, arguments, outputs)

    OPERATIONS[op.name] = Definition(call, compute, inputs)
    return call


# For functions that are one node of a graph. Those that are made of others stand under kit's plain `public`.
function = Public(door=_building, keywords=("n_outputs", "outputs"))


def into(outputs: Sequence[NdArray] | None, declared: Callable[..., Array], *args: object) -> Array:
    """Call a `function` so that it keeps its results in these arrays, by a keyword that its body doesn't show."""
    return declared(*args, outputs=outputs)


def _plain(value: object) -> object:
    """Python numbers and lists of them. Lists hold sizes and axes, for which NNabla takes floats such as `n / 2`."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, list | tuple | range):
        items = [_plain(item) for item in value]
        return [int(item) if isinstance(item, float) and item.is_integer() else item for item in items]
    return value


def apply(
    operation: Operation,
    inputs: Sequence[Variable | NdArray],
    arguments: dict[str, object],
    outputs: Sequence[NdArray | None] | None = None,
) -> Array:
    """NdArrays if any input is one, and else variables, which hold values already under auto-forward."""
    made: Sequence[Variable | NdArray]
    if len(variables := [x for x in inputs if isinstance(x, Variable)]) == len(inputs):
        made = connect(Application(operation, variables, arguments), outputs)
    else:
        made = arrays = [array_of(x) for x in apply_now(operation, inputs, arguments)]
        for place, target in enumerate(outputs or ()):
            if target is not None:
                _require_shape(operation, arrays[place], target)._assign(arrays[place]._buffer.tensor)
                arrays[place] = target
    return made[0] if len(made) == 1 else tuple(made)


def connect(
    application: Application, arrays: Sequence[NdArray | None] | None = None, shapes: Sequence[Shape] | None = None
) -> list[Variable]:
    """Variables for the outputs. They keep their values in `arrays`, if given."""
    results = None
    if modes.auto_forward:
        results = with_grad_mode(True, application.compute, not modes.no_grad)
        shapes = [x._spec.shape for x in results]
    variables = [Variable(shape) for shape in (application.output_shapes() if shapes is None else shapes)]
    for variable, array in zip(variables, arrays or (), strict=False):
        if array is not None:
            variable._data, variable.persistent = _require_shape(application.operation, variable, array), True
    application.adopt(variables)
    if results is not None:
        application.store(results)
    return variables


def _require_shape(operation: Operation, result: Variable | NdArray, target: NdArray) -> NdArray:
    if target.shape != result.shape:
        raise ShapeError(f"{operation.name} gives shape {result.shape}, so its output can't be of {target.shape}.")
    return target


def last_axis(inputs: Sequence[Array], _arguments: dict[str, object]) -> int:
    return inputs[0].ndim - 1


def all_axes(inputs: Sequence[Array], _arguments: dict[str, object]) -> list[int]:
    return list(range(inputs[0].ndim))


def listed(axes: Axes | None) -> Any:
    """One axis as a list; None and sequences as they are."""
    return [axes] if isinstance(axes, int | np.integer) else axes
