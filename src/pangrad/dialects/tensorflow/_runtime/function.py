"""tf.function: Python runs once for each kind of arguments, and later calls run the graph that it built."""

from __future__ import annotations

import copy
import functools
import inspect
import types
import weakref
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from pangrad import ops
from pangrad.core.recording import recorded
from pangrad.core.tensor import BaseTensor
from pangrad.core.trees import Tree
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow._framework.building import is_variable
from pangrad.dialects.tensorflow._framework.context import BUILDING, Behavior, context, entered, executing_eagerly
from pangrad.dialects.tensorflow._framework.graph import Graph, as_invalid_argument, get_default_graph
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.placement import Machine, placed, reporting_exhaustion
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec, TypeSpec
from pangrad.dialects.tensorflow._framework.symbolic import Operation, SymbolicTensor
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor, Operators, Reference, Tensor
from pangrad.dialects.tensorflow._ops.control_flow import symbols_in, with_tensors
from pangrad.dialects.tensorflow._runtime.function_types import FunctionType
from pangrad.dialects.tensorflow.autograph import to_graph
from pangrad.dialects.tensorflow.errors import InvalidArgumentError
from pangrad.graph import deferred
from pangrad.ops.autograd import with_grad_mode

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._runtime.variables import Variable

Arguments: TypeAlias = dict[str, Tree]  # by the names of their parameters
_MOST_SERVED = 1024


class Trace:
    """The graph of one call. Among `arguments`, each spec and each tensor becomes a placeholder."""

    def __init__(self, function: Callable[[Tree], Tree], arguments: Tree, *, autograph: bool = True) -> None:
        self.graph = graph = Graph(building_function=True)
        graph.converter = to_graph if autograph else None
        self.inputs: list[SymbolicTensor] = []
        tapes, context.tapes = context.tapes, []
        try:
            with entered(graph):
                result = function(self._parameters(arguments))
                result = nest.map_structure(lambda x: None if isinstance(x, Operation) else x, result)
                self.outputs = symbols_in(graph, result)
                self.structured_outputs = with_tensors(result, self.outputs)
        finally:
            context.tapes = tapes
        self.subgraph = deferred.Subgraph(graph.collectors[0], self.inputs, self.outputs)
        reads = {id(x): x for operation in graph.operations for x in operation.reads}
        self.variables = tuple(filter(is_variable, reads.values()))

    def _parameters(self, arguments: Tree, name: str = "x") -> Tree:
        def parameter(x: Tree) -> Tree:
            if isinstance(x := _outlined(x), Tensor | TensorSpec):
                self.inputs.append(self.graph.placeholder(x, (isinstance(x, TensorSpec) and x.name) or name))
                return self.inputs[-1]
            if hasattr(type(x), "__tf_tracing_type__"):
                return x.__tf_tracing_type__(None).placeholder_value(None)
            return x._rebuilt(nest.map_structure(parameter, x._components())) if isinstance(x, nest.Composite) else x

        return nest.map_structure(parameter, arguments)

    def evaluate(self, tensors: Sequence[Tensor]) -> list[Tensor]:
        """The outputs, from values for the inputs and then for any tensors of an outer graph that it captures."""
        taping = context.taping > 0 and ops.is_grad_enabled()
        for tape in context.tapes:
            for variable in self.variables:
                tape._note_read(variable)
        with self.graph.running():
            results = with_grad_mode(taping, self.subgraph.evaluate, tensors)
        return results if taping else [_without_history(x) for x in results]


def _outlined(x: object) -> Tree:
    """A spec, or a ragged or sparse tensor, as a composite of specs: a trace serves any number of values."""
    spec = x._type_spec() if isinstance(x, nest.Composite) else x
    return spec._template() if isinstance(spec, TypeSpec) else x


def _without_history(x: Tensor) -> Tensor:
    return ops.borrow(x, EagerTensor) if isinstance(x, BaseTensor) and x._node is not None else x


class _Identity(Reference):
    """Keeps an object in a key without keeping it alive, where Python allows that."""

    def __init__(self, value: object) -> None:
        self._id = id(value)
        try:
            self._get = weakref.ref(value)
        except TypeError:
            self._get = lambda: value  # type: ignore[assignment]

    def __hash__(self) -> int:
        return self._id

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and self._get() is other._get()


def _key(x: object, tensors: list[Tensor | TensorSpec]) -> Hashable:
    """What a trace depends on. The tensors that it is to be fed are appended to `tensors`."""
    if isinstance(x, Tensor | TensorSpec):
        tensors.append(x)
        return (x._spec.shape, x._spec.dtype) if type(x) is EagerTensor else (x.shape.sizes, x.dtype.numpy)
    if isinstance(x, list | tuple):
        return (type(x), *[_key(item, tensors) for item in x])
    if isinstance(x, Mapping):
        return (dict, *[(name, _key(x[name], tensors)) for name in sorted(x)])
    if isinstance(x, TypeSpec):
        return _key(x._template(), tensors)
    if isinstance(x, nest.Composite):
        key = _key(x._components(), tensors)
        return x._type_spec() or (x._trace_key(), key)
    if tracing_type := getattr(type(x), "__tf_tracing_type__", None):
        return tracing_type(x, None)
    if is_variable(x) or type(x).__hash__ in (None, object.__hash__):
        return _Identity(x)
    return type(x), x


def _spec_of(x: object) -> object:
    """The spec of a dense, ragged or sparse tensor. Anything else stays as it is."""
    if isinstance(x, Tensor):
        return TensorSpec.from_tensor(x)
    return (isinstance(x, nest.Composite) and x._type_spec()) or x


def _has_shape(x: object) -> bool:
    return isinstance(x, TypeSpec) and hasattr(x, "shape")


def _family(specs: Tree) -> Hashable:
    """What arguments share if they differ only in the sizes of their tensors."""
    return _key(
        nest.map_structure(lambda x: (type(x), x.dtype, getattr(x, "ragged_rank", 0)) if _has_shape(x) else x, specs),
        [],
    )


def _covering(first: Tree, second: Tree) -> Tree:
    """The specs that both fit, for arguments of one family."""
    return nest.map_structure(lambda x, y: x.most_specific_compatible_type(y) if _has_shape(x) else x, first, second)


def _takes_over(x: object) -> bool:
    return hasattr(type(x), "__tf_op__") and not is_variable(x) and not isinstance(x, nest.Composite)


def _from_numpy(x: object) -> object:
    return convert_to_tensor(x) if isinstance(x, np.ndarray | np.generic) else x


def _fitted(spec: Tree, value: Tree) -> Tree:
    if value is spec:
        return value
    if not isinstance(spec, TensorSpec):
        if _has_shape(spec) and not spec.is_compatible_with(value):
            raise TypeError(f"Binding inputs to tf.function failed: can not cast {_spec_of(value)} to {spec}.")
        return value
    tensor = convert_to_tensor(value, dtype_hint=spec.dtype)
    if not spec.is_compatible_with(tensor):
        raise TypeError(
            f"Binding inputs to tf.function failed: can not cast {TensorSpec.from_tensor(tensor)} to {spec}."
        )
    return tensor


class ConcreteFunction(Trace):
    """One trace of a tf.function, which can be called with tensors that fit it."""

    def __init__(self, owner: Function, arguments: Arguments) -> None:
        self.name, self._signature = owner.__name__, owner._signature
        self._specs = nest.map_structure(_spec_of, arguments)
        self._is_exact = all(x.shape.is_fully_defined() for x in nest.flatten(self._specs) if _has_shape(x))
        self._inline = copy.copy(owner)._weakened()
        super().__init__(owner._call_python, arguments, autograph=owner._autograph)

    def _parameters(self, arguments: Tree, name: str = "x") -> Tree:
        made = {key: Trace._parameters(self, arguments[key], key) for key in sorted(arguments)}
        return {key: made[key] for key in arguments}

    @property
    def function_type(self) -> FunctionType:
        return FunctionType.of(self._signature, self._specs, self.structured_outputs, self.variables)

    @property
    def inference_fn(self) -> ConcreteFunction:
        return self

    @property
    def output_dtypes(self) -> Tree:
        return nest.map_structure(lambda x: getattr(x, "dtype", None), self.structured_outputs)

    @property
    def output_shapes(self) -> Tree:
        return nest.map_structure(lambda x: getattr(x, "shape", None), self.structured_outputs)

    @hints("verbose")
    def pretty_printed_signature(self, verbose: bool = True) -> str:
        return self.function_type.as_table()

    def __str__(self) -> str:
        return f"ConcreteFunction {self.function_type.as_table()}"

    def __repr__(self) -> str:
        return f"<ConcreteFunction {self.function_type} at 0x{id(self):X}>"

    @property
    def structured_input_signature(self) -> tuple[tuple[Tree, ...], dict[str, Tree]]:
        bound = inspect.BoundArguments(self._signature, self._specs)
        return bound.args, bound.kwargs

    @property
    def trainable_variables(self) -> tuple[Variable, ...]:
        return tuple(variable for variable in self.variables if variable.trainable)

    def run(self, tensors: Sequence[Tensor]) -> Tree:
        if Machine.may_have_gpu:
            tensors = [placed(x) for x in tensors]
        try:
            with reporting_exhaustion():
                results = recorded(self.evaluate, tensors)
        except IndexError as error:  # kernels check indices when the recording runs, which is after the graph has
            raise as_invalid_argument(error) from None
        return with_tensors(self.structured_outputs, results)

    def _bound(self, args: Sequence[object], kwargs: Mapping[str, object]) -> tuple[Arguments, Arguments]:
        """The arguments, and what stands for them in a trace."""
        arguments = self._specs | self._signature.bind_partial(*args, **kwargs).arguments
        arguments = nest.map_structure_up_to(self._specs, _fitted, self._specs, arguments)
        return arguments, nest.map_structure_up_to(self._specs, self._as_traced, self._specs, arguments)

    def _bound_flat(self, tensors: Sequence[Tree]) -> tuple[Arguments, Arguments] | None:
        """A caller may also give just the tensors, in order."""
        specs = [x for value in self._specs.values() for x in nest.flatten(value) if isinstance(x, TensorSpec)]
        if len(specs) != len(tensors) or not all(isinstance(x, Tensor) for x in tensors):
            return None
        for spec, x in zip(specs, tensors, strict=True):
            if x.dtype is not spec.dtype:
                raise InvalidArgumentError(f"{self.name} expects a tensor of {spec.dtype.name}, not of {x.dtype.name}.")
        given = iter(list(map(_fitted, specs, tensors)))

        def filled(value: Tree) -> Tree:
            return nest.map_structure(lambda x: next(given) if isinstance(x, TensorSpec) else x, value)

        return {name: filled(value) for name, value in self._specs.items()}, self._specs

    def __call__(self, *args: object, **kwargs: object) -> Tree:
        try:
            arguments, traced = self._bound(args, kwargs)
        except TypeError:
            if kwargs or (flat := self._bound_flat(args)) is None:
                raise
            arguments, traced = flat
        if not executing_eagerly():
            return self._inline._call_python(arguments)
        tensors: list[Tree] = []
        _key(arguments, tensors)
        if any(isinstance(x, TensorSpec) for x in tensors):
            raise TypeError(f"{self.name}{self._signature} is missing a tensor argument.")
        pairs = zip(nest.flatten(traced), nest.flatten(self._specs), strict=True)
        if any(new is not old for new, old in pairs):  # other variables, for which the graph is built anew
            return self._inline._concrete(_key(traced, []), traced).run(tensors)
        return self.run(tensors)

    def _as_traced(self, spec: Tree, value: object) -> Tree:
        """What stands for an argument in a trace. A Python value must be the one that the trace was made with."""
        if isinstance(spec, TensorSpec) or value is spec:
            return spec
        if is_variable(spec):
            if is_variable(value) and TensorSpec(spec.shape, spec.dtype).is_compatible_with(value):
                return value
        elif isinstance(spec, TypeSpec | nest.Composite):
            if _is_like(spec, value):
                return spec
        elif not isinstance(value, Operators | np.ndarray) and spec == value:
            return spec
        raise TypeError(f"{self.name}{self._signature} was traced with {spec!r}, so it can't be called with {value!r}.")


def _is_like(spec: TypeSpec | nest.Composite, value: object) -> bool:
    """Whether a composite's tensors fit those of another, or of a spec."""
    template = spec._template() if isinstance(spec, TypeSpec) else spec
    if not isinstance(value, nest.Composite) or value._trace_key() != template._trace_key():
        return False
    wanted, given = (nest.flatten(x, expand_composites=True) for x in (template, value))
    return len(wanted) == len(given) and all(
        getattr(old, "dtype", None) is getattr(new, "dtype", None) for old, new in zip(wanted, given, strict=True)
    )


class Function:
    """What `tf.function` gives: a callable with a trace for each kind of arguments."""

    def __init__(
        self,
        python_function: Callable[..., Tree],
        input_signature: Sequence[Tree] | None = None,
        autograph: bool = True,
        relaxes: bool = False,
    ) -> None:
        functools.update_wrapper(self, python_function, updated=())
        self.__name__ = getattr(python_function, "__name__", type(python_function).__name__)
        self.python_function, self._autograph = python_function, autograph
        self.input_signature = None if input_signature is None else tuple(input_signature)
        self._signature = inspect.signature(python_function, follow_wrapped=False)
        self.__signature__ = self._signature  # or `inspect` would take this for a built-in method, as it has `__get__`
        parameters = self._signature.parameters
        is_plain = all(x.kind is x.POSITIONAL_OR_KEYWORD for x in parameters.values())
        self._positional = tuple(parameters) if is_plain else ()
        self._traces: dict[Hashable, ConcreteFunction] = {}
        self._served: dict[Hashable, ConcreteFunction] = {}  # which trace with unknown sizes each key has been given
        self._count, self._relaxes = [0], relaxes
        self._bound: dict[int, Function] = {}

    def __get__(self, instance: object, owner: type | None = None) -> Function:
        """Each instance has traces of its own."""
        if instance is None:
            return self
        method = types.MethodType(self.python_function, instance)
        if id(instance) not in self._bound:
            made = Function(method, self.input_signature, self._autograph, self._relaxes)
            self._bound.setdefault(id(instance), made._weakened())
            weakref.finalize(instance, self._bound.pop, id(instance), None)
        bound = copy.copy(self._bound[id(instance)])
        bound.python_function = method
        return bound

    def _weakened(self) -> Function:
        """Stop keeping alive the object whose method this is."""
        method = self.python_function
        if isinstance(method, types.MethodType):
            vars(self).pop("__wrapped__", None)
            self.python_function = types.MethodType(method.__func__, weakref.proxy(method.__self__))
        return self

    def _call_python(self, arguments: Arguments) -> Tree:
        bound = inspect.BoundArguments(self._signature, arguments)
        function = to_graph(self.python_function) if self._autograph else self.python_function
        return function(*bound.args, **bound.kwargs)

    def _arguments(self, args: Sequence[object], kwargs: Mapping[str, object]) -> Arguments:
        if not kwargs and len(args) == len(self._positional) > 0:  # the usual call, at a tenth of the cost
            return dict(zip(self._positional, args, strict=True))
        bound = self._signature.bind(*args, **{name: kwargs[name] for name in sorted(kwargs)})
        bound.apply_defaults()
        return dict(bound.arguments)

    def _declared(self, arguments: Arguments) -> Arguments:
        """The arguments with the specs of the `input_signature` in place of the leading ones."""
        return arguments | self._signature.bind_partial(*self.input_signature or ()).arguments

    def _concrete(self, key: Hashable, arguments: Arguments) -> ConcreteFunction:
        with BUILDING:
            return self._traces.get(key) or self._trace(key, arguments)

    def _trace(self, key: Hashable, arguments: Arguments) -> ConcreteFunction:
        self._count[0] += 1
        trace = ConcreteFunction(self, arguments)
        if trace.graph.get_collection("created_variables"):
            if self._count[0] == 1:
                return self._trace(key, arguments)  # so that the trace that is kept only uses them
            raise ValueError(
                "tf.function only supports singleton tf.Variables created on the first call. Make sure the "
                "tf.Variable is only created once or created outside tf.function."
            )
        self._traces[key] = trace
        return trace

    def __call__(self, *args: object, **kwargs: object) -> Tree:
        if Behavior.functions_eagerly and executing_eagerly():
            return self.python_function(*args, **kwargs)
        given = arguments = self._arguments(args, kwargs)
        if self.input_signature is None:
            given = arguments = nest.map_structure(_from_numpy, given)
        else:
            arguments = self._declared(given)
            given = nest.map_structure_up_to(arguments, _fitted, arguments, given)
        if not executing_eagerly():
            return self._call_inline(given)
        tensors: list[Tree] = []
        key = _key(given, tensors)
        if given is not arguments:
            key = _key(arguments, [])
        trace = self._traces.get(key) or self._served.get(key)
        if trace is None:
            if taker := [x for x in nest.flatten(given) if _takes_over(x)]:
                return taker[0].__tf_op__(self, args, kwargs)
            if len(self._served) >= _MOST_SERVED:
                self._served.clear()
            trace = self._served[key] = self._serving(key, arguments)
        return trace.run(tensors)

    def _serving(self, key: Hashable, arguments: Arguments) -> ConcreteFunction:
        """A trace with unknown sizes that the arguments fit, or else a new one."""
        loose = [x for x in list(self._traces.values()) if self._relaxes or not x._is_exact]
        if not loose or self.input_signature is not None:
            return self._concrete(key, arguments)
        specs = nest.map_structure(_spec_of, arguments)
        family = _family(specs)
        relatives = [x for x in loose if _family(x._specs) == family]
        for trace in relatives:
            if _key(_covering(trace._specs, specs), []) == _key(trace._specs, []):
                return trace
        if self._relaxes and relatives:
            arguments = functools.reduce(_covering, [x._specs for x in relatives], specs)
        return self._concrete(_key(arguments, []), arguments)

    def _call_inline(self, arguments: Arguments) -> Tree:
        graph = get_default_graph()
        before, graph.converter = graph.converter, to_graph if self._autograph else None
        try:
            return self._call_python(arguments)
        finally:
            graph.converter = before

    def get_concrete_function(self, *args: object, **kwargs: object) -> ConcreteFunction:
        args = args or (() if kwargs else self.input_signature or ())
        arguments = self._declared(nest.map_structure(_from_numpy, self._arguments(args, kwargs)))
        return self._concrete(_key(arguments, []), arguments)

    @hints("verbose")
    def pretty_printed_concrete_signatures(self, verbose: bool = True) -> str:
        return "\n\n".join(trace.pretty_printed_signature() for trace in self._traces.values())

    def experimental_get_tracing_count(self) -> int:
        return self._count[0]


@public(
    hints=(
        "jit_compile",
        "experimental_implements",
        "experimental_autograph_options",
        "experimental_attributes",
        "experimental_compile",
        "experimental_follow_type_hints",
    )
)
def function(
    func: Callable[..., Tree] | None = None,
    input_signature: Sequence[Tree] | None = None,
    autograph: bool = True,
    jit_compile: bool | None = None,
    reduce_retracing: bool = False,
    experimental_implements: str | None = None,
    experimental_autograph_options: object = None,
    experimental_attributes: Mapping[str, object] | None = None,
    experimental_relax_shapes: bool | None = None,
    experimental_compile: bool | None = None,
    experimental_follow_type_hints: bool | None = None,
) -> Any:
    """A decorator that makes a function a compiled graph.

    Its Python runs once for each kind of arguments, or only for the specs of `input_signature`, and later calls run
    the graph. With `autograph`, `if`, `while` and `for` work on tensors. With `reduce_retracing`, sizes that have
    differed between calls are left unknown. Every trace is compiled, so the other options change nothing.

    >>> double = tf.function(lambda x: 2 * x)
    >>> int(double(tf.constant(4)))
    8
    """
    relaxes = bool(reduce_retracing or experimental_relax_shapes)
    decorate = functools.partial(Function, input_signature=input_signature, autograph=autograph, relaxes=relaxes)
    return decorate if func is None else decorate(func)
