"""What a primitive declares, and the plan that dispatch makes from it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any, ClassVar, Protocol, TypeAlias, TypeVar, dataclass_transform

import numpy as np

from pangrad.core.device import CPU, allocator_of
from pangrad.core.dtypes import DType
from pangrad.core.errors import UnsupportedError
from pangrad.core.spec import Spec
from pangrad.core.storage import Storage
from pangrad.core.tensor import BaseTensor, OpInput

T = TypeVar("T")
Attrs: TypeAlias = tuple[Hashable, ...]  # the values of a primitive's fields
OperandSpec: TypeAlias = Spec | type | None  # what a shape rule knows of an operand: of a number, only its class
Arguments: TypeAlias = list[complex | None]  # of a launch: addresses, and the operands that are no tensors
OUTPUT = -1  # in `reads`: the first result; the second is OUTPUT - 1


@dataclass_transform()
def primitive(cls: type[T]) -> type[T]:
    """Turn a primitive's annotated fields into its attributes."""
    return dataclass(eq=False, repr=False, match_args=False)(cls)


class Primitive:
    """An operation, declared once: shape rule, NumPy reference, and gradient in terms of other ops.

    An instance serves one combination of operand specs, so `infer` may put its attributes in a
    canonical form. Operands are tensors, Python numbers or None; the shape rule sees a number's class.
    """

    # For each operand, the operands and results that its gradient needs kept.
    reads: ClassVar[tuple[tuple[int, ...], ...]] = ()
    differentiable: ClassVar[int] = 1  # how many of the leading results carry gradients
    precision: ClassVar[str | None] = None  # under mixed precision: "low", "full", or whatever it is given
    may_fail: ClassVar[bool] = False  # whether its kernels check values, such as indices
    size_attrs: ClassVar[tuple[int, ...]] = ()  # the attributes that are shapes, and so change as operands' sizes do
    writes: tuple[int, ...] = ()  # operands changed in place
    repays_kernels: bool = True  # `infer` may say that these operands are better left to the reference
    result_class: type[BaseTensor]  # set before `infer`
    xp: ModuleType = np  # the library of the arrays that `reference` gets and gives: CuPy on a GPU

    @property
    def name(self) -> str:
        return type(self).__name__

    def infer(self, *operands: Any, **_: Any) -> Spec | tuple[Spec, ...]:
        """The results' specs. Sizes may be unknown, ranks are not."""
        raise NotImplementedError

    def result_dtypes(self, *operands: Any, **_: Any) -> tuple[DType, ...]:
        """All that can be said when an operand's rank is unknown."""
        return (operands[0].dtype,)

    def reference(self, *operands: Any, **_: Any) -> Any:
        """The results as arrays of `xp`. Back ends are held against this, and fall back on it."""
        raise NotImplementedError

    def vjp(self, *call_and_grads: Any, **_: Any) -> Sequence[BaseTensor | None]:
        """Given the `Call` and each differentiable result's gradient, the gradients of the leading operands."""
        raise NotImplementedError

    def complex_vjp(self, *call_and_grads: Any, **_: Any) -> Sequence[BaseTensor | None]:
        """Takes the place of `vjp` where an operand or a result is complex. See `ops/conjugates.py`."""
        raise UnsupportedError(f"{self.name} has no gradient for complex numbers; detach its operands.")

    def usual_vjp(self, *call_and_grads: Any, **_: Any) -> Sequence[BaseTensor | None]:
        """As `complex_vjp`, for a rule that holds as it is, such as that of an op which only moves or adds values."""
        return type(self).vjp(self, *call_and_grads)

    def may_write(self, place: int) -> bool:
        """As `writes` says, but known before `infer`."""
        return place in self.writes

    def may_fetch(self, place: int, operand: Spec) -> bool:
        """Whether this operand may lie on the host though the others are on a GPU."""
        return operand.rank == 0

    def follows_new_data(self, place: int) -> bool:
        """Whether the gradient reads this operand's tensor as it then is, if that was given other memory meanwhile."""
        return True

    def kept(self, needs: Sequence[bool]) -> set[int]:
        return {index for needed, read in zip(needs, self.reads, strict=False) if needed for index in read}


class ViewPrimitive(Primitive):
    """A primitive whose result shows its one operand's memory."""

    complex_vjp = Primitive.usual_vjp

    def restride(self, x: Spec, shape: tuple[int, ...]) -> tuple[tuple[int, ...], int] | None:
        """The result's strides and its offset in elements, or None if no view can do it."""
        raise NotImplementedError


def infer_results(op: Primitive, operands: Sequence[OperandSpec]) -> tuple[Spec, ...]:
    """Apply the shape rule to specs whose sizes or ranks may be unknown."""
    for spec in operands:
        if isinstance(spec, Spec) and spec.shape is None:
            return tuple(spec.like(None, dtype) for dtype in op.result_dtypes(*operands))
    results = op.infer(*operands)
    return results if isinstance(results, tuple) else (results,)


class Plan:
    """How one primitive runs on operands of given specs.

    `launch` takes the operands' addresses (or values, for numbers) and then the results'. It is None
    where the reference serves instead. A view's plan has a `shift` in bytes, and nothing to launch.
    """

    __slots__ = (
        *("op", "attrs", "operands", "results", "result_class", "device", "allocate", "free_blocks"),
        *("launch", "lowered", "shift", "keeps", "tracked", "private", "nbytes"),
    )

    def __init__(self, op: Primitive, operands: tuple[Any, ...], results: tuple[Spec, ...]) -> None:
        self.op, self.operands, self.results = op, operands, results
        self.attrs: tuple[Any, ...] = ()  # as they were given, before `infer` changed any
        self.nbytes = 2048 + 128 * len(operands)  # roughly, that it keeps alive
        self.result_class = op.result_class
        self.device = CPU
        for spec in (*operands, *results):
            if type(spec) is Spec and spec.device is not CPU:
                self.device = spec.device
                break
        allocator = allocator_of(self.device)
        self.allocate, self.free_blocks = allocator.allocate, allocator.free_by_size
        self.launch: Callable[..., Any] | None = None
        self.lowered: Any = None  # the back end's own form of the op, for when it is part of a trace
        self.shift: int | None = None
        self.keeps: dict[int, tuple[tuple[bool, ...], tuple[int, ...], tuple[int, ...]]] = {}
        self.tracked = False  # whether the result can carry a gradient
        self.private: tuple[int, ...] = ()  # the operands that have a private layout

    def confirm_layouts(self, operands: Sequence[Any]) -> None:
        """To be called once the operands' storages are in hand."""
        for place in self.private:
            if not operands[place]._spec.private:
                raise LayoutChanged


class LayoutChanged(Exception):
    """Another thread made an operand give up its private layout, so the op needs another plan."""


Held = Mapping[Storage, int]


class Run(Protocol):
    """One run of a program. A signal's handler may call `advance` while the call that it interrupted is under way."""

    def advance(self) -> bool:
        """Do the next part, and say whether more is left. Once it has failed, every call raises."""

    def stop(self) -> int | None:
        """Give up the rest. Returns the first step that didn't take effect, if there is one."""


class Program(Protocol):
    def run(self, arguments: Arguments) -> None: ...

    def start(self, arguments: Arguments, held: Held | None) -> Run:
        """Given the position of each storage among the arguments, as `held`, the run may end in the background."""


class Backend(Protocol):
    def prepare(self, plan: Plan) -> None:
        """If there are kernels for the plan, set its `launch`, and perhaps give its results another layout."""

    def compile_trace(self, trace: Any) -> Program: ...

    def convolve(self, x: BaseTensor, weight: BaseTensor, bias: BaseTensor | None, attrs: Attrs) -> Any:
        """The CPU's convolution with fixed weights."""


class Recorder(Protocol):
    def record(self, plan: Plan, operands: Sequence[OpInput]) -> list[BaseTensor]:
        """Note the op instead of running it, and return its results."""

    def settle(self, tensor: BaseTensor, *, for_writing: bool) -> None:
        """Run what was recorded, if the host could otherwise see or spoil a stale value of `tensor`."""

    def on_failure(self, undo: Callable[[], None]) -> None:
        """Call `undo` if an op recorded so far turns out to fail."""


class Tracer(Recorder, Protocol):
    exports: bool  # else it is a `vmap`

    def note_view(self, plan: Plan, x: BaseTensor, view: BaseTensor) -> None:
        """Learn that `view` was made from `x`."""

    def varies(self, x: BaseTensor) -> bool:
        """Whether `x` stands for a batch of samples."""

    def note_draw(self) -> None:
        """Learn that a random stream is about to be drawn from."""
