"""Writes to existing tensors, and how they change history."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from pangrad import ops
from pangrad.core import dtypes, locks
from pangrad.core.device import CPU
from pangrad.core.dispatch import apply, as_operand, follow_view, node_of
from pangrad.core.errors import AutogradError, DeviceError, DTypeError, OutOfMemoryError, ShapeError
from pangrad.core.primitive import OperandSpec, Primitive, primitive
from pangrad.core.recording import is_fusing, recorded_exactly
from pangrad.core.shapes import broadcasts_to
from pangrad.core.spec import QuantizedSpec, Spec
from pangrad.core.state import state
from pangrad.core.storage import Storage
from pangrad.core.tape import Call, Leaf, Node, next_order
from pangrad.core.tensor import BaseTensor, Operand, TensorT, new_tensor
from pangrad.core.transfer import to_device
from pangrad.ops import expr
from pangrad.ops.expr import Expr
from pangrad.ops.formulas import Elementwise, Formula, inputs_for
from pangrad.ops.fusing import WORTH_FUSING
from pangrad.ops.handles import borrow, copy

Rule = Callable[..., Sequence[Expr | None]]


class Assignment(NamedTuple):
    """What an update does to one group. Inputs and targets are counted among the operands at `places`."""

    places: tuple[int, ...]
    changed: dict[int, Expr]


@primitive
class Update(Primitive):
    """Apply an element-wise rule in place to groups of `width` operands. The named numbers come before them."""

    rule: Rule
    width: int
    numbers: tuple[str, ...]
    options: tuple[tuple[str, Any], ...]
    differentiable = 0

    def infer(self, *operands: OperandSpec) -> tuple[Spec, ...]:
        self.assignments: list[Assignment] = []
        first, traced = len(self.numbers), {}
        for start in range(first, len(operands), self.width):
            places = (*range(first), *range(start, start + self.width))
            used = [operands[place] for place in places]
            inputs = tuple(inputs_for(used))
            if inputs not in traced:
                values = zip(inputs[first:], self._trace(inputs[first:], inputs), strict=False)
                traced[inputs] = {
                    x.value: expr.expand([expr.cast(new, x.dtype)])[0] for x, new in values if new is not None
                }
            for target in traced[inputs]:
                check_writable(used[target], used)
            self.assignments.append(Assignment(places, traced[inputs]))
        self.writes = tuple(places[target] for places, changed in self.assignments for target in changed)
        return ()

    def may_write(self, place: int) -> bool:
        writes = dict(self.options).get("writes", range(self.width))
        return place >= len(self.numbers) and (place - len(self.numbers)) % self.width in writes

    def _trace(self, group: Sequence[Expr], inputs: Sequence[Expr]) -> Sequence[Expr | None]:
        dtype = dtypes.working(group[0].dtype)
        numbers = {name: expr.cast(x, dtype) for name, x in zip(self.numbers, inputs, strict=False)}
        return self.rule(*(expr.cast(x, dtype) for x in group), **numbers, **dict(self.options))

    def reference(self, *operands: Any) -> None:
        for places, changed in self.assignments:
            used = [operands[place] for place in places]
            values = expr.evaluate(list(changed.values()), used, self.xp)
            for target, value in zip(changed, [value.copy() for value in values], strict=True):
                used[target][...] = value


class UpdateByFormula(Update):
    """An element-wise op whose result goes straight into its first operand."""

    writes = (0,)

    def __init__(self, formula: Formula) -> None:
        self.formula = formula

    @property
    def name(self) -> str:
        return f"{self.formula.name}_"

    def may_write(self, place: int) -> bool:
        return place == 0

    def infer(self, *operands: Any) -> tuple[Spec, ...]:
        if (wanted := self.formula.operand_count) not in (None, len(operands)):
            raise TypeError(f"{self.name} takes {wanted} operands, but {len(operands)} were given.")
        op = Elementwise(self.formula)
        op.result_class = self.result_class
        _check_fits(op.infer(*operands), operands[0])
        check_writable(operands[0])
        self.assignments = [Assignment(tuple(range(len(operands))), {0: expr.cast(op.roots[0], operands[0].dtype)})]
        return ()


def _check_fits(new: Spec, old: Spec) -> None:
    if new.shape != old.shape:
        raise ShapeError(f"The result has shape {new.shape}, so it can't be written in place into shape {old.shape}.")
    if new.dtype is not old.dtype and dtypes.KINDS[new.dtype] > dtypes.KINDS[old.dtype]:
        raise DTypeError(f"The result is {new.dtype}, so it can't be written in place into a tensor of {old.dtype}.")


def check_writable(target: Spec, sources: Sequence[Any] = ()) -> None:
    if target.size and target.repeats:
        raise ShapeError("Can't write to a broadcast tensor, whose elements share memory; copy it first.")
    for source in sources:
        if isinstance(source, Spec) and not broadcasts_to(source.shape, target.shape):
            raise ShapeError(f"Can't write values of shape {source.shape} into a tensor of shape {target.shape}.")


def before_write(x: BaseTensor) -> None:
    """Check that `x` can be written, and count the write."""
    storage = x._storage
    if storage.lease is not None and not storage.writable:
        raise ValueError("This tensor shows a read-only NumPy array; copy it before writing.")
    if not (x if x._view is None else x._view.base)._unversioned:
        storage.version[0] += 1
    storage.derived = None


def _prepare_layout(x: BaseTensor) -> None:
    """A private layout can be written where it lies, unless it has lanes or scales, or a plain copy has taken over."""
    if x._spec.lanes or type(x._spec) is QuantizedSpec or x._storage.successor is not None:
        ops.settle(x)


def update(
    rule: Rule,
    groups: Sequence[Sequence[BaseTensor]],
    numbers: Mapping[str, object] | None = None,
    *,
    writes: Sequence[int] = (0,),
    **options: object,
) -> None:
    """Change many tensors in one launch a device, outside autograd. Optimizers and running averages are built on this.

    For each group, `rule(*group, **numbers, **options)` is called on expressions, once for each set of
    specs, and returns the new values of the members at the places `writes`. Numbers may change from
    call to call at no cost; options are fixed in the kernel and may steer Python control flow.
    """
    if groups:
        with locks.engine:  # or two threads' additions could lose each other
            _update(rule, groups, numbers or {}, writes, options)


def _update(
    rule: Rule, groups: Sequence[Sequence[BaseTensor]], numbers: Mapping[str, object], writes: Sequence[int],
    options: Mapping[str, object],
) -> None:  # fmt: skip
    operands = list(numbers.values())
    for group in groups:
        operands += group
        for place in writes:
            x = group[place]
            if x._spec.private:
                _prepare_layout(x)
            if x._view is None and x._storage.lease is None and not x._unversioned:  # the usual case, written out
                x._storage.version[0] += 1
            else:
                before_write(x)
    fixed = (("rule", rule), ("writes", tuple(writes)), *options.items())
    attrs = (_placed, len(groups[0]), tuple(numbers), fixed)
    try:
        apply(Update, operands, attrs)
    except DeviceError as error:  # found out by trying, so that tensors on one device pay nothing for it
        devices = {x._spec.device for x in operands if isinstance(x, BaseTensor)}
        if isinstance(error, OutOfMemoryError) or len(devices) == 1:
            raise
        for device in dict.fromkeys(group[0]._spec.device for group in groups):
            near = [to_device(x, device) if isinstance(x, BaseTensor) else x for x in numbers.values()]
            apply(Update, near + [x for group in groups if group[0]._spec.device is device for x in group], attrs)


def _placed(*group: Expr, rule: Rule, writes: Sequence[int], **arguments: object) -> list[Expr | None]:
    values = dict(zip(writes, rule(*group, **arguments), strict=True))
    return [values.get(place) for place in range(len(group))]


_ASSIGN = (lambda target, value: (value,), 2, (), ())


class Overwrite(Node):
    """The history of a tensor after a write to it, or to the part that `path` leads to."""

    name = "Overwrite"

    def __init__(self, base: BaseTensor, path: tuple[Any, ...], value: Any) -> None:
        tensor = isinstance(value, BaseTensor)
        super().__init__((base._node, node_of(value) if tensor else None))
        self.path, self.value_spec = path, value._spec if tensor else None
        self.form = (path, self.value_spec)

    def backward(self, grad: BaseTensor, needs: tuple[bool, ...] | None) -> tuple[BaseTensor | None, ...]:
        rest = part = grad
        if self.path:
            rest = part = _empty_with_strides(self.path[0].operands[0])
            write(rest, grad)
            for plan in self.path:
                part = follow_view(plan, part)
        to_value = None
        if self.edges[1] is not None and self.value_spec is not None:
            to_value = ops.astype(ops.sum_to(part, self.value_spec.shape), self.value_spec.dtype)
        if self.edges[0] is None:
            return None, to_value
        if not self.path:
            return ops.zeros_like(grad), to_value
        write(part, 0)
        return rest, to_value


def _empty_with_strides(spec: Spec) -> BaseTensor:
    itemsize = spec.dtype.itemsize
    reaches = [max(size - 1, 0) * stride * itemsize for size, stride in zip(spec.shape, spec.strides, strict=True)]
    storage = ops.empty(sum(map(abs, reaches)) // itemsize + 1, dtype=spec.dtype, device=spec.device)._storage
    return new_tensor(BaseTensor._result, storage, spec, -sum(reach for reach in reaches if reach < 0))


def _tracks(target: BaseTensor, value: Operand) -> bool:
    """Whether the write belongs on the tape. A leaf can't take such a write."""
    if not state.grad_enabled or not dtypes.is_inexact(target._spec.dtype):
        return False
    if node_of(target) is None and not (isinstance(value, BaseTensor) and node_of(value) is not None):
        return False
    if type((target._view.base if target._view else target)._node) is Leaf:
        raise AutogradError("A leaf that requires a gradient, or a view of one, can be written only under no_grad().")
    return True


def _set_history(x: BaseTensor, node: Node | None) -> None:
    if x._node is not None and node is not None and x._node.retained is not None:
        node.retained, x._node.retained = x._node.retained, None
    x._node = node


def _may_overlap(a: Storage, b: Storage) -> bool:
    return a is b or (a.lease is not None and b.lease is not None)


def apart_from(target: BaseTensor, source: BaseTensor) -> BaseTensor:
    """`source`, or a copy if a write to `target` could change it."""
    return copy(borrow(source)) if _may_overlap(source._storage, target._storage) else source


def _store(target: BaseTensor, value: Operand) -> None:
    if isinstance(value, BaseTensor):
        if value._storage is target._storage and value._spec is target._spec and value._offset == target._offset:
            return  # as at the end of `x[i] += y`
        value = apart_from(target, value)
    if target._spec.private:
        _prepare_layout(target)
    with locks.engine:
        before_write(target)
        apply(Update, (target, value), _ASSIGN)


def write(target: TensorT, value: Operand) -> TensorT:
    """Store a tensor or number in `target`, broadcast and converted. Gradients follow the write. Returns `target`."""
    if _is_plain_write(target, (value,)):
        before_write(target)
        apply(Update, (target, value), _ASSIGN)
        return target
    value = as_operand(value)
    if isinstance(value, BaseTensor):
        value = to_device(value, target._spec.device)
    tracked = _tracks(target, value)
    _store(target, value)
    if tracked:
        base, path = target._view[:2] if target._view else (target, ())
        _set_history(base, Overwrite(base, path, value))
    return target


def inplace(function: Callable[..., BaseTensor], x: TensorT, /, *args: object, **kwargs: object) -> TensorT:
    """`x` takes the value of `function(x, *args, **kwargs)`, as in `x += y`. Returns `x`."""
    attrs = None if kwargs else getattr(function, "formula_attrs", None)
    if attrs is not None and _is_plain_write(x, args):
        with locks.engine:
            before_write(x)
            apply(UpdateByFormula, (x, *args), attrs)
        return x
    if x._spec.private or x._node is not None:  # a layer's result, which threads don't share
        return _inplace(function, x, args, kwargs)
    with locks.engine:
        if x._spec.nbytes >= WORTH_FUSING and x._spec.device is CPU:  # the result goes straight into x
            return recorded_exactly(_inplace, function, x, args, kwargs, False)
        return _inplace(function, x, args, kwargs)


def _is_plain_write(x: BaseTensor, sources: tuple[object, ...]) -> bool:
    """Whether no history is wanted, and no source can overlap `x`."""
    storage, spec, tracking = x._storage, x._spec, state.grad_enabled
    if spec.private or spec.device is not CPU or state.recorder is not None or (tracking and node_of(x) is not None):
        return False
    for source in sources:
        if isinstance(source, BaseTensor):
            if source._spec.private or source._spec.device is not CPU or _may_overlap(source._storage, storage):
                return False
            if tracking and node_of(source) is not None:
                return False
        elif type(source) is not float and type(source) is not int:
            return False
    return True


def _inplace(
    function: Callable[..., Any], x: BaseTensor, args: tuple[object, ...], kwargs: dict[str, object], moves: bool = True
) -> Any:
    started = next_order()
    if state.packer is not None and state.grad_enabled:  # a hook may hold on to the old values
        old_values = copy(x)
        result = function(old_values, *[old_values if other is x else other for other in args], **kwargs)
    else:
        result = function(x, *args, **kwargs)
    if result is x:
        return x
    old, new = x._spec, result._spec
    _check_fits(new, old)
    result = to_device(result, old.device)
    tracked = _tracks(x, result)
    storage = x._storage
    spoiled = [] if result._node is None else _saved_from(storage, result._node, started)
    # A storage's only handle can move to the result's memory instead of copying it. Not so a weight
    # in a recorded step, which must keep its values if the step fails.
    alone = not storage.aliased and (old.private or (moves and (not is_fusing() or storage.recorder is not None)))
    if alone and (tracked or x._node is None or old.private) and old.public.contiguous:
        if result._storage.aliased or any(result is other for other in args) or not new.public.contiguous:
            result = copy(result)
        result = ops.astype(result, old.dtype, copy=False)
        storage.version[0] += 1
        for saved, index in spoiled:
            source, offset, _, spec = saved[index]
            saved[index] = (source, offset, storage.version[0], spec)  # the old values live on, untouched
        x._storage, x._spec, x._offset = result._storage, result._spec, 0
        if tracked:
            _set_history(x, result._node)
        return x
    for saved, index in spoiled:
        source, offset, _, spec = saved[index]
        backup = _empty_with_strides(spec.public)
        _store(backup, new_tensor(BaseTensor._result, source, spec, offset))
        saved[index] = (backup._storage, backup._offset, backup._storage.version[0], backup._spec)
    return write(x, result)


def _saved_from(storage: Storage, last: Node | None, started: int) -> list[tuple[dict[int, Any], int]]:
    """Where the nodes made since `started` saved values of `storage`. An in-place op mustn't spoil its own."""
    found, stack, seen = [], [last], set()
    while stack:
        node = stack.pop()
        if node is None or node.order < started or node in seen:
            continue
        seen.add(node)
        stack += node.edges
        if isinstance(node, Call) and node.saved:
            for index, entry in node.saved.items():
                if index >= 0 and type(entry) is tuple and entry[0].version is storage.version:
                    found.append((node.saved, index))
    return found
