"""Element-wise primitives. A formula, written once on expressions, gives the reference, kernel and gradients."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.caches import Cache
from pangrad.core.dispatch import apply
from pangrad.core.dtypes import DType
from pangrad.core.errors import DTypeError
from pangrad.core.primitive import OUTPUT, OperandSpec, Primitive, primitive
from pangrad.core.shapes import broadcast_shapes
from pangrad.core.spec import Spec, spec_of
from pangrad.core.state import state
from pangrad.core.tape import Call
from pangrad.core.tensor import BaseTensor, Operand
from pangrad.ops import expr
from pangrad.ops.conjugates import by_conjugates
from pangrad.ops.expr import Expr
from pangrad.ops.layouts import following
from pangrad.ops.precision import WIDENED, widened_on_gpu
from pangrad.ops.signatures import Binary, Pointwise, Unary

NUMBER_DTYPES: dict[type, DType] = {
    bool: dtypes.bool,
    int: dtypes.int64,
    float: dtypes.float64,
    complex: dtypes.complex128,
}


def inputs_for(operands: Sequence[Any]) -> list[Expr]:
    if None in operands:
        raise DTypeError("An element-wise op got None where it needs a tensor or a number.")
    return [expr.input_of(i, x.dtype if isinstance(x, Spec) else NUMBER_DTYPES[x]) for i, x in enumerate(operands)]


class Formula:
    """A function of expressions, with the rule that picks the dtype in which it is computed.

    The first `conditions` operands are read as booleans, and the rest are promoted to one type.
    `takes` is "any", "numbers" (no booleans), "integers", "floats" (integers are converted) or
    "compared". With `from_output`, the gradient is written in terms of the saved result.
    """

    operand_count: int | None = None  # where `body` would accept other numbers too

    def __init__(
        self, name: str, body: Callable[..., Expr], takes: str = "any", conditions: int = 0, from_output: bool = False
    ) -> None:
        self.name, self.body, self.takes = name, body, takes
        self.conditions, self.from_output = conditions, from_output

    def trace(self, operands: Sequence[OperandSpec], cls: type[BaseTensor]) -> Expr:
        inputs = inputs_for(operands)
        dtype = self._common_dtype(operands[self.conditions :], cls)
        # Compared values are rounded to the common type first, so that a float16 0.1 equals 0.1.
        through = dtype if self.takes == "compared" else dtypes.working(dtype)
        conditions = [expr.cast(x, dtypes.bool) for x in inputs[: self.conditions]]
        values = [expr.cast(expr.cast(x, through), dtypes.working(dtype)) for x in inputs[self.conditions :]]
        result = self.body(*conditions, *values)
        return expr.cast(result, dtype) if result.dtype == dtypes.working(dtype) else result

    def _common_dtype(self, operands: Sequence[Any], cls: type[BaseTensor]) -> DType:
        dtype = cls._promote(operands) if operands else dtypes.bool
        kind = dtypes.KINDS[dtype]
        if self.takes == "floats" and kind < dtypes.FLOATING:
            return dtypes.default_float()
        if self.takes == "compared" and kind == dtypes.INTEGER and int in operands and dtype != dtypes.uint64:
            return dtypes.int64  # the number may not fit the tensor's type
        if (self.takes == "numbers" and kind == dtypes.BOOLEAN) or (self.takes == "integers" and kind > dtypes.INTEGER):
            raise DTypeError(f"{self.name} takes {self.takes}, not {dtype}.")
        return dtype


class Traced(Formula):
    """A formula whose types are settled, such as a derivative."""

    def __init__(self, name: str, root: Expr) -> None:
        self.name, self.root, self.from_output = name, root, False

    def trace(self, operands: Sequence[OperandSpec], cls: type[BaseTensor]) -> Expr:
        return self.root


class _Typed:
    """A formula on operands of given types, whatever their sizes."""

    def __init__(self, formula: Formula, operands: Sequence[OperandSpec], cls: type[BaseTensor]) -> None:
        self.formula, self.inputs, self.root = formula, inputs_for(operands), formula.trace(operands, cls)
        self.expanded = expr.expand([self.root])
        self._derivatives: dict[int, tuple[tuple[Formula] | None, list[int]]] = {}

    def derivative(self, index: int) -> tuple[tuple[Formula] | None, list[int]]:
        """The formula for one operand's gradient (None if it passes through), and what it reads besides."""
        if index not in self._derivatives:
            grad, output = expr.input_of(len(self.inputs), self.root.dtype), expr.input_of(OUTPUT, self.root.dtype)
            wanted = self.inputs[index]
            partial = expr.gradients(self.root, grad).get(wanted, expr.cast(0, wanted.dtype))
            if self.formula.from_output:
                (partial,) = expr.substitute([partial], {self.root: output})
            sources = [x for x in expr.inputs_of([partial]) if x is not grad]
            renumbered = {x: expr.input_of(place, x.dtype) for place, x in enumerate([grad, *sources])}
            formula = Traced(f"{self.formula.name}_grad", expr.substitute([partial], renumbered)[0])
            self._derivatives[index] = (None if partial is grad else (formula,), [x.value for x in sources])
        return self._derivatives[index]


_typed = Cache[_Typed](32 << 20)


@primitive
class Elementwise(Primitive):
    formula: Formula
    complex_vjp = by_conjugates

    @property
    def name(self) -> str:
        return self.formula.name

    def result_dtypes(self, *operands: OperandSpec) -> tuple[DType, ...]:
        kinds = tuple([(x.dtype, x.rank == 0) if type(x) is Spec else x for x in operands])
        key = (self.formula, self.result_class, kinds)
        self.typed = _typed.entries.get(key) or _typed.put(key, _Typed(self.formula, operands, self.result_class), 4096)
        self.root, self.roots = self.typed.root, self.typed.expanded
        return (self.root.dtype,)

    def infer(self, *operands: OperandSpec) -> Spec:
        (dtype,) = self.result_dtypes(*operands)
        tensors = [x for x in operands if isinstance(x, Spec)]
        shape = broadcast_shapes(*(x.shape for x in tensors))
        private = next((x for x in tensors if x.private and x.shape == shape), None)
        if private is not None:
            return private.with_dtype(dtype)
        return following(tensors[0].like(shape, dtype), tensors) if tensors else spec_of((), dtype)

    def reference(self, *operands: np.ndarray | complex) -> np.ndarray:
        return expr.evaluate(self.roots, operands, self.xp)[0]

    def kept(self, needs: Sequence[bool]) -> set[int]:
        return {source for index, needed in enumerate(needs) if needed for source in self.typed.derivative(index)[1]}

    def vjp(self, call: Call, grad: BaseTensor) -> list[BaseTensor | None]:
        grads: list[BaseTensor | None] = []
        for index, needed in enumerate(call.needs):
            if not needed:
                grads.append(None)
                continue
            attrs, sources = self.typed.derivative(index)
            partial = grad if attrs is None else apply(Elementwise, (grad, *map(call.operand, sources)), attrs)
            shape = call.plan.operands[index].shape
            grads.append(partial if partial._spec.shape == shape else ops.sum_to(partial, shape))
        return grads


def elementwise(
    name: str, body: Callable[..., Expr], takes: str = "floats", *, conditions: int = 0, from_output: bool = False
) -> Pointwise:
    """A function of tensors and numbers, broadcast against each other, that runs `body` as one kernel."""
    attrs = (Formula(name, body, takes, conditions, from_output),)

    def plain(*operands: Operand) -> BaseTensor:
        return apply(Elementwise, operands, attrs)

    def widening(*operands: Any) -> BaseTensor:
        return apply(Elementwise, widened_on_gpu(operands) if state.autocast else operands, attrs)

    doc = body.__doc__ or f"Element-wise `{name}` of tensors and numbers, with broadcasting."
    return _named(widening if name in WIDENED else plain, attrs, doc)


def unary(
    name: str,
    body: Callable[[Expr], Expr],
    doc: str,
    takes: str = "floats",
    *,
    conditions: int = 0,
    from_output: bool = False,
) -> Unary:
    """`elementwise`, for a public function of one operand."""
    attrs = (Formula(name, body, takes, conditions, from_output),)
    attrs[0].operand_count = 1

    def plain(x: Operand, /) -> BaseTensor:
        return apply(Elementwise, (x,), attrs)

    def widening(x: Operand, /) -> BaseTensor:
        return apply(Elementwise, widened_on_gpu((x,)) if state.autocast else (x,), attrs)

    return _named(widening if name in WIDENED else plain, attrs, doc)


def binary(
    name: str, body: Callable[[Expr, Expr], Expr], doc: str, takes: str = "floats", *, conditions: int = 0
) -> Binary:
    """`elementwise`, for a public function of two operands."""
    attrs = (Formula(name, body, takes, conditions),)
    attrs[0].operand_count = 2

    def plain(x1: Operand, x2: Operand, /) -> BaseTensor:
        return apply(Elementwise, (x1, x2), attrs)

    def widening(x1: Operand, x2: Operand, /) -> Any:
        return apply(Elementwise, widened_on_gpu((x1, x2)) if state.autocast else (x1, x2), attrs)

    return _named(widening if name in WIDENED else plain, attrs, doc)


def _named(function: Callable[..., Any], attrs: tuple[Formula], doc: str) -> Callable[..., Any]:
    function.__name__ = function.__qualname__ = attrs[0].name
    vars(function)["formula_attrs"] = attrs  # for `inplace`
    function.__doc__ = doc
    return function


def formula(body: Callable[..., Expr]) -> Pointwise:
    """Decorator form of `elementwise`, for floating-point functions."""
    return elementwise(body.__name__.lstrip("_"), body)
