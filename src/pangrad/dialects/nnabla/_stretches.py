"""Functions in a row of a static graph, run by one script in place of each one's Python.

A script leaves no tape. The tensors of the last forward are kept instead, and the script for backward computes each
function again from its inputs. Of that, only what a gradient needs is left in the script: no product, for example.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any, cast

from pangrad import ops
from pangrad.core.capturing import Capture
from pangrad.core.device import CPU
from pangrad.core.dtypes import DType
from pangrad.core.primitive import Recorder
from pangrad.core.scripts import Script
from pangrad.core.state import state
from pangrad.core.tensor import BaseTensor

if TYPE_CHECKING:
    from pangrad.dialects.nnabla._arrays import Buffer, NdArray
    from pangrad.dialects.nnabla._function import Application
    from pangrad.dialects.nnabla._variable import Variable

_MOST_SCRIPTS = 12
Flowing = dict[
    "NdArray", "BaseTensor"
]  # a pass's gradients of the variables that have a parent, by their `grad` arrays


class Stretch:
    """It serves until a variable's arrays or flags change. `forward` and `backward` say whether they did the work.

    The tensors of a run are the results of the functions, and then what was read from outside, counting from the end.
    """

    def __init__(self, functions: Sequence[Application], may_clear: Callable[[Variable], bool]) -> None:
        self.functions = functions
        self._scripts: dict[Hashable, Script | None] = {}  # None if the capture was refused
        self._sources: list[tuple[NdArray, DType]] = []
        self._targets: list[NdArray | None] = []  # for each result
        self._places: list[list[int]] = []  # of each function's inputs among the tensors
        self._tensors: list[BaseTensor] | None = None
        self._wire()
        outputs = [y for function in functions for y in function.outputs]
        self._inner = {y._grad: may_clear(y) for y in outputs}
        self.spendable = [y._data for y in outputs if may_clear(y)]
        inputs = [x for function in functions for x in function.inputs if x.need_grad]
        outer = [(x._grad, x.parent is None) for x in inputs if x.parent is None or x._grad not in self._inner]
        self._outer = list(dict.fromkeys(outer))  # each with whether it is a leaf's

    def _wire(self) -> None:
        written: dict[Buffer, int] = {}
        read: dict[Hashable, int] = {}

        def place_of(array: NdArray, dtype: DType) -> int:
            if array._buffer in written:
                return written[array._buffer]
            if (key := (array._buffer, array.shape, dtype)) not in read:
                read[key] = ~len(read)
                self._sources.insert(0, (array, dtype))
            return read[key]

        for function in self.functions:
            self._places.append([place_of(x._data, t) for x, t in zip(function.inputs, function.dtypes, strict=True)])
            for array in function.targets():
                if array is not None:
                    written[array._buffer] = len(self._targets)
                self._targets.append(array)

    def forward(self, taped: bool) -> bool:
        sources = [array._read(dtype, CPU) for array, dtype in self._sources]
        results = self._run(None, sources, self._results)
        if results is None:
            return False
        for array, result in zip(self._targets, results, strict=True):
            if array is not None:
                array._assign(result)
        tensors = results + sources
        for function, places in zip(self.functions, self._places, strict=True):
            function.ran_on(tensors, places, taped)
        self._tensors = tensors if taped else None
        return True

    def _results(self, sources: list[BaseTensor]) -> list[BaseTensor]:
        results: list[Any] = []
        for function, places in zip(self.functions, self._places, strict=True):
            results += function.results([sources[place] if place < 0 else results[place] for place in places])
        return results

    def backward(self, flowing: Flowing, start: NdArray, clear: bool) -> bool:
        """`start` is the gradient that the pass began from, which stays as it is."""
        tensors = self._tensors
        if tensors is None or not all(function.kept is tensors for function in self.functions):
            return False
        arriving = tuple(array for array in flowing if array in self._inner)
        shown = [array for array, may_clear in self._inner.items() if not (clear and may_clear) and array is not start]

        def work(given: list[BaseTensor]) -> list[BaseTensor | None]:
            grads = self._gradients(given[len(arriving) :], dict(zip(arriving, given, strict=False)))
            return [*map(grads.get, self._outer), *(grads.get((array, False)) for array in shown)]

        grads = self._run((clear, arriving), [flowing[array] for array in arriving] + tensors, work)
        if grads is None:
            return False
        for array in arriving:
            del flowing[array]
        for (array, is_leaf), grad in zip(self._outer, grads, strict=False):
            if grad is not None:
                pass_on(array, is_leaf, grad, flowing)
        for array, grad in zip(shown, grads[len(self._outer) :], strict=True):
            if grad is not None:
                array._buffer.replace(grad)
        if clear:
            self._tensors = None
        return True

    def _gradients(self, tensors: list[BaseTensor], arriving: Flowing) -> dict[tuple[NdArray, bool], BaseTensor]:
        totals = {(array, False): grad for array, grad in arriving.items()}
        for function, places in zip(self.functions[::-1], self._places[::-1], strict=True):
            grads = [None if y is None else totals.get((y._grad, False)) for y in function.output_slots()]
            if function.need_grad and any(grad is not None for grad in grads):
                for x, grad in function.gradients([tensors[place] for place in places], grads):
                    key = x._grad, x.parent is None
                    totals[key] = ops.add(totals[key], grad) if key in totals else grad
        return totals

    def _run(
        self, kind: Hashable, inputs: list[BaseTensor], work: Callable[[list[Any]], list[Any]]
    ) -> list[Any] | None:
        key, recorder = (kind, *[x._spec for x in inputs]), cast(Recorder, state.recorder)
        if script := self._scripts.get(key):
            registers = script.bound(inputs)
            return None if registers is None else script.run(registers, recorder)
        if key in self._scripts or len(self._scripts) >= _MOST_SCRIPTS:
            return None
        capture = Capture(inputs, recorder)
        outputs = capture.watch(work, capture.inputs)
        self._scripts[key] = capture.finish(outputs)
        return outputs


def pass_on(array: NdArray, is_leaf: bool, grad: BaseTensor, flowing: Flowing) -> None:
    """Add to the gradient of a function's input."""
    if is_leaf:
        array._add(grad)
    else:
        earlier = flowing.get(array)
        flowing[array] = grad if earlier is None else ops.add(ops.to_device(earlier, ops.device(grad)), grad)
