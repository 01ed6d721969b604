"""Counting floating-point operations, for each module and operator."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Self

from pangrad.core.errors import UnsupportedError
from pangrad.core.primitive import Plan
from pangrad.dialects.kit import hints
from pangrad.dialects.torch._ops import ops as operators
from pangrad.dialects.torch.nn.modules import module as every_module
from pangrad.dialects.torch.nn.modules.module import Module
from pangrad.ops.attention import Attention, AttentionGrad
from pangrad.ops.convolutions import Convolution, ConvolutionPass
from pangrad.ops.flops import counting_flops
from pangrad.ops.recurrent import Recurrence

__all__ = ["FlopCounterMode"]

_TOTAL = "Global"
_UNITS = ("", "K", "M", "B", "T")


class FlopCounterMode:
    """Within this context, count two operations for each multiplication of products, convolutions and attention.

    A backward pass counts for the modules whose calls it goes back through. With `display`, a table of the modules
    down to `depth` is printed at the end.

        >>> with torch.utils.flop_counter.FlopCounterMode(display=False) as counter:
        ...     _ = nn.Linear(4, 3)(torch.ones(5, 4))
        >>> counter.get_total_flops()
        120
    """

    @hints("mods")
    def __init__(
        self,
        mods: Module | list[Module] | None = None,
        depth: int | None = 2,
        display: bool = True,
        custom_mapping: Mapping[object, object] | None = None,
    ) -> None:
        if custom_mapping:
            raise UnsupportedError("FlopCounterMode's custom_mapping is not supported by pangrad.")
        self.depth, self.display = depth, display
        self.flop_counts: dict[str, dict[object, int]] = defaultdict(functools.partial(defaultdict, int))
        self._names: dict[int, str] = {}  # by the ids of modules
        self._calls: list[Module] = []  # those under way
        self._seen: list[Module] = []  # so that no id is used again
        self._going_back = False
        self._undo = ExitStack()

    def __enter__(self) -> Self:
        self.flop_counts.clear()
        self._undo.callback(self._seen.clear)
        self._undo.callback(self._names.clear)
        self._undo.enter_context(every_module.register_module_forward_pre_hook(self._enter_module))
        self._undo.enter_context(every_module.register_module_forward_hook(self._leave_module, always_call=True))
        self._undo.enter_context(counting_flops(self._count))
        return self

    def __exit__(self, *exception: object) -> None:
        self._undo.close()
        if self.display:
            print(self.get_table())

    def get_total_flops(self) -> int:
        return sum(self.flop_counts.get(_TOTAL, {}).values())

    def get_flop_counts(self) -> dict[str, dict[object, int]]:
        """By the path of a module, or "Global", and then by operator."""
        return {name: dict(counts) for name, counts in self.flop_counts.items()}

    def get_table(self, depth: int | None = None) -> str:
        depth, total = self.depth if depth is None else depth, self.get_total_flops()
        unit = min(max(len(str(total)) - 2, 0) // 3, len(_UNITS) - 1)
        names = sorted(name for name in self.flop_counts if name != _TOTAL and (not depth or name.count(".") < depth))
        if not any(sum(self.flop_counts[name].values()) == total for name in names):
            names.insert(0, _TOTAL)

        def row(label: str, count: int) -> tuple[str, str, str]:
            amount = f"{count / 1000**unit:.3f}{_UNITS[unit]}" if unit else str(count)
            return label, amount, f"{count / total:.2%}" if total else "0%"

        rows = []
        for name in names:
            counts = self.flop_counts.get(name, {})
            rows += [row(name, sum(counts.values())), *(row(f"- {op}", count) for op, count in counts.items())]
        titles = ("Module", "FLOP", "% Total")
        widths = [max(len(title) + 2, *map(len, cells)) for title, *cells in zip(titles, *rows, strict=True)]
        lines = [titles, tuple("-" * width for width in widths), *rows]
        return "\n".join(f"{a:<{widths[0]}}  {b:>{widths[1]}}  {c:>{widths[2]}}" for a, b, c in lines)

    def _enter_module(self, module: Module, _args: object) -> None:
        if id(module) not in self._names:
            for name, member in module.named_modules(prefix=type(module).__name__):
                self._names.setdefault(id(member), name)
                self._seen.append(member)
        self._calls.append(module)

    def _leave_module(self, module: Module, _args: object, _result: object) -> None:
        if self._calls and self._calls[-1] is module:
            self._calls.pop()

    def _count(self, plan: Plan, flops: int) -> None:
        operator = _operator_of(plan, self._going_back)
        for name in dict.fromkeys((_TOTAL, *(self._names[id(module)] for module in self._calls))):
            self.flop_counts[name][operator] += flops
        vars(plan.op)["vjp"] = functools.partial(self._go_back, tuple(self._calls), plan.op.vjp)

    def _go_back(self, calls: tuple[Module, ...], rule: Callable[..., object], *call_and_grads: object) -> object:
        """Apply an op's gradient rule, as if within the modules that the op was."""
        before = self._calls, self._going_back
        try:
            self._calls, self._going_back = [module for module in calls if id(module) in self._names], True
            return rule(*call_and_grads)
        finally:
            self._calls, self._going_back = before


def _operator_of(plan: Plan, going_back: bool) -> object:
    """The original's operator that would do this work."""
    aten = operators.aten
    match plan.op:
        case Convolution() | ConvolutionPass():
            return aten.convolution_backward if going_back else aten.convolution
        case Attention():
            return aten._scaled_dot_product_flash_attention
        case AttentionGrad():
            return aten._scaled_dot_product_flash_attention_backward
        case Recurrence():
            return aten.mm
    _, weight, bias = plan.operands
    return aten.bmm if weight.rank > 2 else aten.mm if bias is None else aten.addmm
