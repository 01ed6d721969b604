"""Functions that run around a module's call and around its part of the backward pass."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from pangrad import ops
from pangrad.core.errors import AutogradError
from pangrad.core.tensor import BaseTensor

if TYPE_CHECKING:
    from pangrad.nn.tree import BaseModule

Hook: TypeAlias = Callable[..., Any]  # what it returns, unless that is None, replaces what it was given
Values: TypeAlias = tuple[object, ...]

TABLES = ("_forward_pre_hooks", "_forward_hooks", "_backward_pre_hooks", "_backward_hooks")


class Flagged(NamedTuple):
    """A forward hook that also takes the keyword arguments, or runs even if the call fails."""

    function: Hook
    with_kwargs: bool = False
    always_call: bool = False


def add_hook(module: BaseModule, table: str, hook: Hook | Flagged, *, prepend: bool = False) -> ops.HookHandle:
    """Put `hook` in one of the module's `TABLES`."""
    hooks = getattr(module, table)
    handle = ops.HookHandle(hooks, hook)
    if prepend:
        for key in list(hooks)[:-1]:
            hooks[key] = hooks.pop(key)
    module._hooked = True
    return handle


def call_with_hooks(module: BaseModule, forward: Callable[..., Any], args: Values, kwargs: Mapping[str, object]) -> Any:
    return call_between(module, forward, args, kwargs, *(list(getattr(module, table).values()) for table in TABLES))


def call_between(
    module: BaseModule, forward: Callable[..., Any], args: Values, kwargs: Mapping[str, object],
    before: Sequence[Hook | Flagged], after: Sequence[Hook | Flagged], backward_before: Sequence[Hook],
    backward_after: Sequence[Hook],
) -> Any:  # fmt: skip
    """Call `forward` with these hooks, which are listed in the order of `TABLES`."""
    pending, result = list(map(_flagged, after)), None
    try:
        for hook in map(_flagged, before):
            if hook.with_kwargs:
                args, kwargs = hook.function(module, args, kwargs) or (args, kwargs)
            elif (changed := hook.function(module, args)) is not None:
                args = _as_tuple(changed)
        watch = None
        if (backward_before or backward_after) and ops.is_grad_enabled():
            watch = _GradientWatch(module, backward_before, backward_after)
            args = watch.inputs(args)
        result = forward(*args, **kwargs)
        while pending:
            result = _after(pending.pop(0), module, args, kwargs, result)
    except Exception:
        for hook in pending:
            if hook.always_call:
                _after(hook, module, args, kwargs, result)
        raise
    return result if watch is None else watch.outputs(result)


def _flagged(hook: Hook | Flagged) -> Flagged:
    return hook if isinstance(hook, Flagged) else Flagged(hook)


def _as_tuple(value: object) -> Values:
    return value if isinstance(value, tuple) else (value,)


def _after(hook: Flagged, module: BaseModule, args: Values, kwargs: Mapping[str, object], result: object) -> object:
    changed = hook.function(module, args, kwargs, result) if hook.with_kwargs else hook.function(module, args, result)
    return result if changed is None else changed


class _Tap(ops.Function):
    """The identity, whose gradients pass through a callback all at once."""

    @staticmethod
    def forward(
        context: Any, callback: Callable[[Values], list[object]], *tensors: BaseTensor
    ) -> tuple[BaseTensor, ...]:
        context.callback = callback
        context.set_materialize_grads(False)
        return tensors

    @staticmethod
    def backward(context: Any, *grads: BaseTensor | None) -> Values:
        return None, *context.callback(grads)


def _tracked_places(values: Values) -> list[int]:
    return [place for place, x in enumerate(values) if isinstance(x, BaseTensor) and ops.requires_grad(x)]


def _tapped(values: Values, callback: Callable[[Values], Values]) -> Values:
    """`values`, such that `callback` sees and may replace a gradient (or None) for each."""
    places, count = _tracked_places(values), len(values)

    def for_all_places(grads: Values) -> list[object]:
        changed = callback(tuple(map(dict(zip(places, grads, strict=True)).get, range(count))))
        if len(changed) != count:
            raise AutogradError(f"A backward hook returned {len(changed)} gradients where it was given {count}.")
        return [changed[place] for place in places]

    tapped = dict(zip(places, _Tap.apply(for_all_places, *(values[place] for place in places)), strict=True))
    return tuple(tapped.get(place, value) for place, value in enumerate(values))


class _GradientWatch:
    """Runs the backward hooks of one call."""

    def __init__(self, module: BaseModule, before: Sequence[Hook], after: Sequence[Hook]) -> None:
        self.module, self.before, self.after = module, before, after
        self.output_grads: Values | None = None

    def inputs(self, args: Values) -> Values:
        self.input_count, self.inputs_tracked = len(args), bool(_tracked_places(args))
        return _tapped(args, self._at_inputs) if self.after else args

    def outputs(self, result: object) -> object:
        tapped = _tapped(_as_tuple(result), self._at_outputs)
        return getattr(result, "_make", tuple)(tapped) if isinstance(result, tuple) else tapped[0]

    def _at_outputs(self, grads: Values) -> Values:
        for hook in self.before:
            if (changed := hook(self.module, grads)) is not None:
                grads = _as_tuple(changed)
        self.output_grads = grads
        if not self.inputs_tracked:
            self._at_inputs((None,) * self.input_count)
        return grads

    def _at_inputs(self, grads: Values) -> Values:
        output_grads, self.output_grads = self.output_grads, None
        for hook in self.after if output_grads is not None else ():
            if (changed := hook(self.module, grads, output_grads)) is not None:
                grads = _as_tuple(changed)
        return grads
