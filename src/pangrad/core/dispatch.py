"""The one point that every op passes: a dictionary look-up from primitive, attributes and specs to a plan."""

from __future__ import annotations

import importlib
import os
from collections.abc import Sequence
from functools import cache
from types import MethodType, NoneType
from typing import Any, cast

import numpy as np

from pangrad.core import background, caches, dtypes, profiling
from pangrad.core.device import CPU, META, accelerator
from pangrad.core.host import from_host, run_reference
from pangrad.core.primitive import Attrs, Backend, LayoutChanged, Plan, Primitive, ViewPrimitive, infer_results
from pangrad.core.spec import Spec
from pangrad.core.state import state
from pangrad.core.storage import CachedStorage
from pangrad.core.tape import Branch, Node, new_call
from pangrad.core.tensor import BaseTensor, OpInput, ViewOrigin, new_tensor
from pangrad.core.transfer import together

KERNELS = os.environ.get("PANGRAD_KERNELS") != "off"
_plan_cache = caches.Cache[Plan](48 << 20)
_abstract_plan_cache = caches.Cache[Plan](16 << 20)  # made for their shapes alone, so with no kernels
_plans = _plan_cache.entries
_new, _new_tuple = object.__new__, tuple.__new__


def apply(primitive: type[Primitive], operands: Sequence[Any], attrs: tuple[Any, ...] = ()) -> Any:
    """Run or record a primitive. Returns its result, or a list if it has several or none."""
    if primitive.precision and state.autocast:
        operands = state.autocast(primitive, operands)
    parts: list[Any] = [primitive, attrs]
    mask, bit = 0, 1
    for x in operands:
        if isinstance(x, BaseTensor):
            parts += (type(x), x._spec)
            if (x._node if x._view is None else node_of(x)) is not None:
                mask |= bit
        else:
            parts.append(type(x))
        bit <<= 1
    key = tuple(parts)
    plan = _plans.get(key)
    if plan is None:
        op, given = primitive(*attrs), operands
        are_plain = all(map(_is_operand, given))
        operands = given if are_plain else [as_operand(x) for x in given]
        if (moved := together(op, operands, given)) or not are_plain:
            return apply(primitive, moved or operands, attrs)
        plan = _make_plan(key, op, operands)

    try:
        if plan.launch is None:
            results = run_reference(plan, operands)
        elif (recorder := state.recorder) is not None:
            results = recorder.record(plan, operands)
        else:
            results = launch(plan, operands)
    except LayoutChanged:
        return apply(primitive, operands, attrs)

    if mask and plan.tracked and state.grad_enabled:
        call = new_call(plan, mask, operands, results)
        if primitive.differentiable == 1:
            results[0]._node = call
        else:
            for index in range(primitive.differentiable):
                results[index]._node = Branch(call, index)
    return results[0] if len(results) == 1 else results


def launch(plan: Plan, operands: Sequence[Any]) -> list[Any]:
    """Run a plan's kernels now. This is the hottest loop, so constructors are written out."""
    arguments, held = [], []  # the kernel's memory stays ours, wherever another thread moves a tensor
    for x in operands:
        if isinstance(x, BaseTensor):
            storage = x._storage
            arguments.append(x._offset + storage.address)
            held.append(storage)
        else:
            arguments.append(x)
    if plan.private:
        plan.confirm_layouts(operands)
    if background.job is not None:
        for place, x in enumerate(operands):
            if isinstance(x, BaseTensor):
                background.wait_for(x._storage, place in plan.op.writes)
    results = []
    for spec in plan.results:
        free = plan.free_blocks.get(spec.nbytes)
        block = free.pop() if free else plan.allocate(spec.nbytes)  # no other thread can come between test and pop
        result = _new(plan.result_class)
        result._storage = storage = _new(CachedStorage)
        result._spec = spec
        result._offset = 0
        result._node = result._view = result._grad = storage.lease = storage.successor = storage.recorder = None
        storage.block = block
        storage.address = block[1]
        storage.release = MethodType(block[2], block)
        storage.version = [0]
        storage.aliased = False
        arguments.append(block[1])
        results.append(result)
    plan.launch(arguments)  # type: ignore[misc]
    return results


def view_plan(primitive: type[ViewPrimitive], x: BaseTensor, attrs: Attrs) -> Plan:
    key = (primitive, attrs, type(x), x._spec)
    return _plans.get(key) or _make_plan(key, primitive(*attrs), (x,))


def apply_view(primitive: type[ViewPrimitive], x: BaseTensor, attrs: Attrs) -> Any:
    """A view of `x`, whose layout must not be private; None if no view can do it."""
    key = (primitive, attrs, type(x), x._spec)
    plan = _plans.get(key) or _make_plan(key, primitive(*attrs), (x,))
    return None if plan.shift is None else follow_view(plan, x)


def follow_view(plan: Plan, x: BaseTensor) -> Any:
    view = _new(plan.result_class)
    view._storage = storage = x._storage
    storage.aliased = True
    view._spec = plan.results[0]
    view._offset = x._offset + plan.shift  # type: ignore[operator]
    view._node = view._grad = None
    origin = x._view
    if origin is None:
        view._view = _new_tuple(ViewOrigin, (x, (plan,), x._node))
    else:
        base, path, base_node = origin
        if base._node is not base_node:
            node_of(x)
        view._view = _new_tuple(ViewOrigin, (base, (*path, plan), base._node))
    if x._node is not None and state.grad_enabled:
        view._node = new_call(plan, 1, (x,), ())
    if state.tracer is not None:
        state.tracer.note_view(plan, x, view)
    return view


def node_of(x: BaseTensor) -> Node | None:
    """A tensor's node. A view's is made anew if a write has changed the history of its base."""
    origin = x._view
    if origin is not None and origin.base._node is not origin.base_node:
        source = new_tensor(type(x), x._storage, x._spec, node=origin.base._node)
        for plan in origin.path:
            source._node = source._node and new_call(plan, 1, (source,), ())
        x._node, x._view = source._node, origin._replace(base_node=origin.base._node)
    return x._node


def as_operand(value: object) -> Any:
    """Tensors, Python numbers and None as they are; NumPy scalars as numbers; anything else as a tensor."""
    if _is_operand(value):
        return value
    if isinstance(value, np.generic):
        return value.item()
    for number in (int, float):
        if isinstance(value, number):
            return number(value)
    return from_host(value, copy=None)


def set_default_dtype(dtype: object) -> None:
    """Choose the type of Python floats, and of integers divided. It starts as float32."""
    dtypes.set_default_float(dtypes.as_dtype(dtype))
    forget_plans()


def forget_plans() -> None:
    caches.forget_all()


def result_class(operands: Sequence[OpInput]) -> type[BaseTensor]:
    native = BaseTensor._result
    for x in operands:
        if isinstance(x, BaseTensor) and x._result is not native:
            return x._result
    return native


@cache
def backend_for(device_type: str) -> Backend:
    """Imported on first use: this and `accelerator` are the late bindings from the core to the layers above it."""
    return cast(Backend, importlib.import_module(f"pangrad.backends.{device_type}.backend"))


def _is_operand(value: object) -> bool:
    return isinstance(value, BaseTensor) or value is None or type(value) in dtypes.NUMBER_KINDS


def _make_plan(key: tuple[Any, ...], op: Primitive, operands: Sequence[Any]) -> Plan:
    plans = _abstract_plan_cache if state.abstract else _plan_cache
    if state.abstract and (known := plans.entries.get(key)):
        return known
    rest = iter(key[2:])  # not the operands' own specs, which another thread may have changed since
    specs = tuple([next(rest) if issubclass(kind, BaseTensor) else None if kind is NoneType else kind for kind in rest])
    op.result_class = result_class(operands)
    plan = Plan(op, specs, infer_results(op, specs))
    plan.attrs = key[1]
    plan.tracked = bool(op.differentiable and plan.results) and dtypes.is_inexact(plan.results[0].dtype)
    tensors, is_filled = [], True
    for place, spec in enumerate(specs + plan.results):
        if type(spec) is Spec:
            tensors.append(spec)
            is_filled = is_filled and bool(spec.size)
            if spec.private and place < len(specs):
                plan.private += (place,)
            if plan.tracked and spec.dtype.kind == "c":
                op.vjp = op.complex_vjp  # type: ignore[method-assign]
    if isinstance(op, ViewPrimitive):
        source, result = tensors
        if source.size is None or result.size is None:
            plan.shift = 0
        elif layout := op.restride(source, result.shape):
            plan.results = (result.strided(result.shape, layout[0]),)
            plan.shift = layout[1] * source.dtype.itemsize
    else:
        if KERNELS and not state.abstract and plan.device is not META and is_filled and op.repays_kernels:
            backend_for(plan.device.type).prepare(plan)
        if plan.launch is None:
            plan.results = tuple(spec.public for spec in plan.results)
            if plan.device is not CPU and not state.abstract:
                op.xp = accelerator(plan.device).arrays
            if profiling.active is not None and plan.device is CPU:
                op.reference = profiling.timed(op.reference, profiling.active.references[op.name], [plan])  # type: ignore[method-assign]
    if profiling.watchers and not state.abstract and sum(watch(plan) for watch in profiling.watchers):
        return plan
    return plans.put(key, plan, plan.nbytes)
