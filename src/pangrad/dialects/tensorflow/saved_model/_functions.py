"""The functions of a SavedModel: choosing the stored trace that fits a call, and running it."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pangrad.dialects.tensorflow as tf
from pangrad.core.recording import recorded
from pangrad.dialects.tensorflow._framework.annotations import Message, Nested
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec, TypeSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._graphdef.nodes import Library
from pangrad.dialects.tensorflow._graphdef.structures import components, decoded, python_signature
from pangrad.dialects.tensorflow._runtime.function import ConcreteFunction, Function

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._runtime.variables import Variable


def fits(wanted: Any, given: Any, tensors: list[Tensor]) -> bool:
    """Whether `given` is like `wanted`. What it has in place of specs is added to `tensors`."""
    if isinstance(wanted, tf.TensorSpec):
        try:
            tensors.append(tf.convert_to_tensor(given, dtype_hint=wanted.dtype))
        except (TypeError, ValueError):
            return False
        return wanted.is_compatible_with(tensors[-1])
    if isinstance(wanted, TypeSpec):
        return isinstance(given, wanted.value_type) and fits(components(wanted), components(given), tensors)  # type: ignore[attr-defined]
    if isinstance(wanted, Mapping):
        same_keys = isinstance(given, Mapping) and given.keys() == wanted.keys()
        return same_keys and all(fits(wanted[key], given[key], tensors) for key in sorted(wanted))
    if isinstance(wanted, list | tuple):
        same_length = isinstance(given, list | tuple) and len(given) == len(wanted)
        return same_length and all(fits(*pair, tensors) for pair in zip(wanted, given, strict=True))
    return not tf.is_tensor(given) and bool(wanted == given)


class StoredTrace:
    def __init__(
        self, library: Library, name: str, proto: Message, objects: Callable[[int], Any], captured: Callable[[int], Any]
    ) -> None:
        """`objects` gives an object by its number, and `captured` what stands for it among a function's inputs."""
        self._library, self._name, self._proto, self._objects, self._captured = library, name, proto, objects, captured

    @property
    def structured_input_signature(self) -> Nested:
        return decoded(self._proto.canonicalized_input_signature)

    @property
    def structured_outputs(self) -> Nested:
        return decoded(self._proto.output_signature)

    @property
    def variables(self) -> tuple[Variable, ...]:
        return tuple(x for x in map(self._objects, self._proto.bound_inputs) if isinstance(x, tf.Variable))

    @property
    def trainable_variables(self) -> tuple[Variable, ...]:
        return tuple(variable for variable in self.variables if variable.trainable)

    def results(self, tensors: Sequence[Tensor]) -> list[Tensor]:
        arguments = [*tensors, *map(self._captured, self._proto.bound_inputs)]
        return list(recorded(self._library.call, self._name, arguments))

    def run(self, tensors: Sequence[Tensor]) -> Any:
        results = iter(self.results(tensors))
        outputs = tf.nest.map_structure(
            lambda x: x._template() if isinstance(x, TypeSpec) else x, self.structured_outputs
        )
        return tf.nest.map_structure(
            lambda x: tf.convert_to_tensor(next(results)) if isinstance(x, tf.TensorSpec) else x,
            outputs,
            expand_composites=True,
        )


def _traceable(function: Callable[..., object], signature: inspect.Signature) -> Function:
    def stored(*args: object, **kwargs: object) -> object:
        return function(*args, **kwargs)

    vars(stored)["__signature__"] = signature
    return Function(stored, autograph=False)


class StoredFunction:
    """A tf.function that has only the traces with which it was saved."""

    def __init__(self, traces: Sequence[StoredTrace], function_spec: Message) -> None:
        self.concrete_functions, self._function_spec = list(traces), function_spec

    def __call__(self, *args: object, **kwargs: object) -> Any:
        signature = python_signature(self._function_spec)
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        for trace in self.concrete_functions:
            positional, named = trace.structured_input_signature
            wanted, tensors = signature.bind(*positional, **named), list[Any]()
            wanted.apply_defaults()
            if fits((wanted.args, wanted.kwargs), (bound.args, bound.kwargs), tensors):
                return trace.run(tensors)
        given = tf.nest.map_structure(_described, (bound.args, bound.kwargs))
        options = "".join(f"\n  {trace.structured_input_signature}" for trace in self.concrete_functions)
        raise ValueError(
            f"Could not find matching concrete function to call loaded from the SavedModel. Got:\n  {given}\n"
            f"It was saved for:{options}"
        )

    def takes(self, name: str) -> bool:
        return name in python_signature(self._function_spec).parameters

    def retraced(self) -> Function:
        """A tf.function with the same traces, which can be saved again."""
        function = _traceable(self, python_signature(self._function_spec))
        for trace in self.concrete_functions:
            positional, named = trace.structured_input_signature
            function.get_concrete_function(*positional, **named)
        return function


def _described(x: Any) -> object:
    return tf.TensorSpec(x.shape, x.dtype) if hasattr(x, "shape") else x


class Signature:
    """A function of named tensors, such as `serving_default`."""

    def __init__(
        self, specs: Mapping[str, TensorSpec], run: Callable[[list[Any]], Any], outputs: object,
        variables: Iterable[Variable],
    ) -> None:  # fmt: skip
        self._specs, self._run = specs, run
        self.structured_input_signature, self.structured_outputs = ((), dict(specs)), outputs
        self.variables = tuple(variables)
        self.trainable_variables = tuple(variable for variable in variables if variable.trainable)

    def __call__(self, *args: object, **kwargs: object) -> Any:
        given, tensors = dict(zip(self._specs, args, strict=False)) | kwargs, list[Any]()
        if len(args) + len(kwargs) != len(self._specs) or given.keys() != self._specs.keys():
            raise TypeError(f"This signature takes the tensors {list(self._specs)}, but got {list(given)}.")
        for name, spec in self._specs.items():
            if not fits(spec, given[name], tensors):
                raise TypeError(f"This signature takes {spec} as {name}, but got {_described(given[name])}.")
        return self._run(tensors)

    def retraced(self) -> ConcreteFunction:
        specs = {name: tf.TensorSpec(spec.shape, spec.dtype, name) for name, spec in self._specs.items()}
        return Function(lambda **tensors: self(**tensors), autograph=False).get_concrete_function(**specs)
