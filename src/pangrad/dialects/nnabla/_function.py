"""One application of an operation in a graph. Each keeps a tape of its own, as NNabla's functions stand alone."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace
from typing import Any

from pangrad import ops
from pangrad.core import anomalies, dtypes, tape
from pangrad.core.device import CPU, on_device, placement
from pangrad.core.dispatch import node_of
from pangrad.core.errors import AutogradError
from pangrad.core.shapes import Shape
from pangrad.core.tensor import BaseTensor, new_tensor
from pangrad.core.whereabouts import Place, here
from pangrad.dialects.nnabla import random
from pangrad.dialects.nnabla._arrays import FLOAT, NdArray
from pangrad.dialects.nnabla._variable import Variable
from pangrad.dialects.nnabla.context import modes
from pangrad.graph.deferred.inference import infer
from pangrad.graph.deferred.outlines import Outline
from pangrad.ops.autograd import pull_back, with_grad_mode
from pangrad.ops.random import Generator, drawing_from

_READERS_PER_SWEEP = 64


@dataclass(frozen=True)
class Operation:
    """A pure function of tensors. It returns its outputs, and then new values for the inputs at the places `writes`."""

    name: str  # NNabla's own, such as "MaxPooling"
    compute: Callable[..., Any]
    indices: tuple[int, ...] = ()  # inputs that are read as integers
    writes: tuple[int, ...] = ()
    shares_memory: bool = False
    draws: bool = False  # it is random, though it has no `seed` argument
    is_closed: bool = False  # `compute` depends on its arguments alone


class _Port(tape.Node):
    """Where a function's tape begins, for one of its inputs."""

    name = "Input"

    def __init__(self, place: int) -> None:
        super().__init__(())
        self.place, self.retained = place, weakref.ref(self)  # type: ignore[arg-type]


class Function:
    """The link between input and output variables. It holds its outputs weakly, so that a graph has no cycles."""

    made_at: Place | None = None  # if anomalies were being traced
    is_repeatable = False  # by a script

    def __init__(self, name: str, inputs: Sequence[Variable], arguments: dict[str, Any]) -> None:
        self.name, self.inputs, self.arguments = name, list(inputs), arguments
        self._outputs: list[weakref.ref[Variable]] = []
        rank, need_grad, reference = 0, False, weakref.ref(self)
        for x in inputs:
            if x.parent is not None:
                rank = max(rank, x.parent.rank + 1)
            need_grad = need_grad or x.need_grad
            x._consumers += 1
            if not x._consumers % _READERS_PER_SWEEP:  # an input may outlive any number of graphs
                x._readers = [reader for reader in x._readers if reader() is not None]
            x._readers.append(reference)
        self.rank: int = rank
        self.need_grad, self.is_dynamic = need_grad and not modes.no_grad, modes.auto_forward
        if anomalies.tracing:
            self.made_at = here()._replace(layer=name)

    @property
    def info(self) -> SimpleNamespace:
        return SimpleNamespace(type_name=self.name, args=self.arguments, tags={})

    @property
    def outputs(self) -> list[Variable]:
        return [x for x in self.output_slots() if x is not None]

    def output_slots(self) -> list[Variable | None]:
        """None for each output that nothing refers to any more."""
        return [reference() for reference in self._outputs]

    def adopt(self, outputs: Sequence[Variable]) -> None:
        self._outputs, self.shapes = [weakref.ref(x) for x in outputs], [x.shape for x in outputs]
        for x in outputs:
            x.parent, x._inherits_grad = self, self.need_grad
            if modes.no_grad:
                x.need_grad = False

    def replace_output(self, old: Variable, new: Variable) -> None:
        self._outputs = [weakref.ref(new) if reference() is old else reference for reference in self._outputs]

    def forward(self, *, taped: bool = True) -> None:
        raise NotImplementedError

    def backward(self, grads: Sequence[BaseTensor | None]) -> list[tuple[Variable, BaseTensor]]:
        """From a tensor or None for each output, the gradients of the inputs that need one."""
        raise NotImplementedError

    def release(self) -> None:
        """Drop what was kept for `backward`."""

    def __repr__(self) -> str:
        return self.name


class Application(Function):
    """A function that an `Operation` computes. Its random draws follow from a key, so that it can be repeated."""

    def __init__(self, operation: Operation, inputs: Sequence[Variable], arguments: dict[str, Any]) -> None:
        super().__init__(operation.name, inputs, arguments)
        self.operation, self._device = operation, placement.device
        self._half = modes.half and self._device is modes.device
        self.dtypes = _input_dtypes(operation.indices, len(inputs))
        self._ports: dict[int, _Port] = {}
        self._keys = random.keys_for(arguments.get("seed", -1)) if operation.draws or "seed" in arguments else None
        self._key = 0
        self._overwritten: dict[int, BaseTensor] = {}  # the inputs that the last forward changed, as they were
        self._tape: list[tape.Node | None] | None = None
        self._taped: list[bool] = []
        self.kept: list[BaseTensor] | None = (
            None  # in place of a tape: a script's tensors, with the inputs at `_places`
        )
        self._places: Sequence[int] = ()
        self.is_repeatable = operation.is_closed and self._keys is None and self._device is CPU and not self._half

    def output_shapes(self) -> list[Shape]:
        outlines = [Outline(x.shape, dtype) for x, dtype in zip(self.inputs, self.dtypes, strict=True)]
        arguments = self.arguments if self._keys is None else self._arguments_with(Generator(0))
        results = infer(lambda tensors: as_list(self.operation.compute(*tensors, **arguments)), outlines)
        return [x.shape for x in results[: len(results) - len(self.operation.writes)]]

    def compute(self, taped: bool) -> list[BaseTensor]:
        """The outputs from the inputs' current values. Inputs that the operation writes are written."""
        self._taped = [x.need_grad for x in self.inputs]
        self.need_grad = any(self._taped)
        if self._keys is not None:
            self._key = self._keys()
        tensors = self._read_inputs()
        results = self._evaluate(self._ported(tensors) if taped and self.need_grad else tensors)
        self._tape, self.kept = [node_of(x) for x in results] if taped else None, None
        for x in results:
            x._node = x._view = None
        for place in reversed(self.operation.writes):
            self._overwritten[place] = tensors[place]
            self.inputs[place]._data._assign(results.pop())
        return results

    def forward(self, *, taped: bool = True) -> None:
        try:
            self.store(self.compute(taped))
        except Exception as error:
            error.add_note(f"In the function {self.name}, on shapes {[x.shape for x in self.inputs]}.")
            raise

    def store(self, results: Sequence[BaseTensor]) -> None:
        for reference, result in zip(self._outputs, results, strict=True):
            if (x := reference()) is not None:
                if not (self.operation.shares_memory and self._shows_input(x)):
                    x._data._assign(result)
                x._inherits_grad = self.need_grad

    def _shows_input(self, y: Variable) -> bool:
        return y._data._buffer is self.inputs[0]._data._buffer

    def targets(self) -> list[NdArray | None]:
        """Where each of the operation's results goes, if anywhere."""
        shares = self.operation.shares_memory
        arrays = [None if y is None or (shares and self._shows_input(y)) else y._data for y in self.output_slots()]
        return arrays + [self.inputs[place]._data for place in self.operation.writes]

    def results(self, tensors: Sequence[BaseTensor]) -> list[BaseTensor]:
        """For a script: the operation's results for these values of the inputs. Nothing is written."""
        results = self._evaluate(self._fitted(tensors))
        for x in results:
            x._node = x._view = None
        return results

    def gradients(
        self, tensors: Sequence[BaseTensor], grads: Sequence[BaseTensor | None]
    ) -> list[tuple[Variable, BaseTensor]]:
        """For a script: `backward` for these values of the inputs."""
        self._taped, self._tape = [x.need_grad for x in self.inputs], None
        results = with_grad_mode(True, lambda: self._evaluate(self._ported(self._fitted(tensors))))
        return self._pulled([node_of(x) for x in results], grads)

    def ran_on(self, tensors: list[BaseTensor], places: Sequence[int], taped: bool) -> None:
        """Note that a script has done the forward."""
        self._tape, self.kept, self._places = None, tensors if taped else None, places
        for place in self.operation.writes:
            self._overwritten[place] = tensors[places[place]]

    def _fitted(self, tensors: Sequence[BaseTensor]) -> list[BaseTensor]:
        """As the inputs' arrays would give them."""
        shaped = [
            t if t._spec.shape == x.shape else ops.reshape(t, x.shape)
            for t, x in zip(tensors, self.inputs, strict=True)
        ]
        return [ops.astype(t, dtype, copy=False) for t, dtype in zip(shaped, self.dtypes, strict=True)]

    def repeat(self, tensors: Sequence[BaseTensor]) -> list[BaseTensor]:
        """The outputs for `tensors`, with the draws and the state that the last forward had. Nothing is written."""
        tensors = [self._overwritten.get(place, x) if x._node is None else x for place, x in enumerate(tensors)]
        with ops.enable_grad():
            return self._evaluate([ops.to_device(x, self._device) for x in tensors])[: len(self._outputs)]

    def backward(self, grads: Sequence[BaseTensor | None]) -> list[tuple[Variable, BaseTensor]]:
        wanted = [x.need_grad for x in self.inputs]
        if self._tape is None or wanted != self._taped:
            self._retape(wanted)
        return self._pulled(self._tape or (), grads)

    def _pulled(
        self, nodes: Sequence[tape.Node | None], grads: Sequence[BaseTensor | None]
    ) -> list[tuple[Variable, BaseTensor]]:
        pairs = [(node, grad) for node, grad in zip(nodes, grads, strict=False) if node and grad is not None]
        seeds = [x if x._spec.device is self._device else ops.to_device(x, self._device) for _, x in pairs]
        arrived: Any = pull_back([node for node, _ in pairs], seeds, None, True)
        return [(self.inputs[port.place], grad) for port, grad in arrived]

    def release(self) -> None:
        self._tape = self.kept = None

    def _retape(self, wanted: list[bool]) -> None:
        if self.kept is None and any(x._data.clear_called for x in self.inputs):
            raise AutogradError(
                f"backward needs the inputs of {self.name}, which clear_buffer freed. "
                "Call forward again, without clear_buffer=True."
            )
        self._taped = wanted
        kept = self.kept
        tensors = self._read_inputs() if kept is None else self._fitted([kept[place] for place in self._places])
        self._tape = [node_of(x) for x in self.repeat(self._ported(tensors))]

    def _read_inputs(self) -> list[BaseTensor]:
        return [x._data._read(dtype, self._device) for x, dtype in zip(self.inputs, self.dtypes, strict=True)]

    def _ported(self, tensors: Sequence[BaseTensor]) -> list[BaseTensor]:
        ported = list(tensors)
        for place, wanted in enumerate(self._taped):
            if wanted and place not in self.operation.indices:
                x, port = tensors[place], self._ports.get(place) or self._ports.setdefault(place, _Port(place))
                ported[place] = new_tensor(type(x), ops.storage_of(x), x._spec, x._offset, port)
        return ported

    def _evaluate(self, tensors: Sequence[BaseTensor]) -> list[BaseTensor]:
        if self._device is placement.device and not self._half:
            return evaluate(self.operation, tensors, self.arguments) if self._keys is None else self._drawing(tensors)
        with on_device(self._device), ops.autocast(dtypes.float16, enabled=self._half):
            results = self._drawing(tensors)
        return [ops.astype(x, FLOAT) if x._spec.dtype == dtypes.float16 else x for x in results]

    def _drawing(self, tensors: Sequence[BaseTensor]) -> list[BaseTensor]:
        if self._keys is None:
            return evaluate(self.operation, tensors, self.arguments)
        stream = Generator(self._key)
        with drawing_from(stream):
            return evaluate(self.operation, tensors, self._arguments_with(stream))

    def _arguments_with(self, stream: Generator) -> dict[str, object]:
        return self.arguments | {"seed": stream} if "seed" in self.arguments else self.arguments


@cache
def _input_dtypes(indices: tuple[int, ...], count: int) -> tuple[dtypes.DType, ...]:
    return tuple(dtypes.int64 if place in indices else FLOAT for place in range(count))


def as_list(results: Any) -> list[Any]:
    return list(results) if isinstance(results, (list, tuple)) else [results]


def evaluate(operation: Operation, tensors: Sequence[BaseTensor], arguments: dict[str, object]) -> list[BaseTensor]:
    """The results, none of which shows an input's memory: a later write to an input must leave them alone."""
    results = as_list(operation.compute(*tensors, **arguments))
    if not operation.shares_memory:
        for place, result in enumerate(results):
            for x in tensors:
                if ops.shares_storage(x, result):
                    results[place] = ops.copy(result)
                    break
    return results


def apply_now(
    operation: Operation, inputs: Sequence[Variable | NdArray], arguments: dict[str, object]
) -> list[BaseTensor]:
    """Run on NdArrays, with no graph."""
    variables = [x if isinstance(x, Variable) else _holding(x) for x in inputs]
    return Application(operation, [x.get_unlinked_variable(False) for x in variables], arguments).compute(False)


def _holding(array: NdArray) -> Variable:
    variable = Variable(array.shape)
    variable._data = array
    return variable
