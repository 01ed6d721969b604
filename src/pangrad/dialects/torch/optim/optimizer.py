"""`torch.optim.optimizer`: the base class of optimizers."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from typing import Any, TypeVar, cast

from pangrad import ops, optim
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.kit import publish
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.utils.hooks import RemovableHandle, Table, add_hook
from pangrad.nn.hooks import Hook
from pangrad.optim.optimizer import Group

__all__ = ["Optimizer", "ParamsT", "required"]

ParamsT = Iterable[Tensor] | Iterable[tuple[str, Tensor]] | Iterable[Group]


class _Required:
    """The default of an option that every parameter group must set."""

    def __repr__(self) -> str:
        return "<required parameter>"


required = _Required()
Step = TypeVar("Step", bound=Callable[..., object])
Grouped = dict[tuple[object, object], tuple[list[list[Tensor | None]], list[int]]]


def _default_to_fused_or_foreach(
    params: Iterable[BaseTensor | None], differentiable: bool, use_fused: bool = False
) -> tuple[bool, bool]:
    """Which of its implementations a library's optimizer should take: as in the original, neither on the CPU."""
    on_gpu = not differentiable and all(param is None or ops.device(param).type == "cuda" for param in params)
    return on_gpu and use_fused, on_gpu and not use_fused


def _get_capturable_supported_devices(supports_xla: bool = True) -> list[str]:
    return ["cuda", "xla"] if supports_xla else ["cuda"]


def _use_grad_for_differentiable(step: Step) -> Step:
    """A decorator: the step is tracked only if its optimizer is `differentiable`."""

    @wraps(step)
    def stepping(self: Optimizer, *args: object, **kwargs: object) -> object:
        with ops.grad_mode(self.defaults["differentiable"]):
            return step(self, *args, **kwargs)

    return cast(Step, stepping)


def _get_value(x: Tensor | float) -> float:
    return ops.item(x) if isinstance(x, BaseTensor) else x


class Optimizer(optim.Optimizer):
    """The base class of optimizers. It holds `param_groups` and each parameter's `state`; a subclass defines `step`."""

    def add_param_group(self, param_group: Group) -> None:
        for name, default in self.defaults.items():
            if default is required and name not in param_group:
                raise ValueError(f"A parameter group lacks the required option {name!r}.")
        super().add_param_group(param_group)

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """What a scheduler has added to a group goes, unless the saved group has it too."""
        state_dict = self._passed_through("_optimizer_load_state_dict_pre_hooks", dict(state_dict))
        super().load_state_dict(state_dict)
        for group, saved in zip(self.param_groups, state_dict["param_groups"], strict=True):
            for name in group.keys() - saved.keys() - self.defaults.keys() - {"param_names"}:
                del group[name]
        self.__setstate__({"state": self.state, "param_groups": self.param_groups})  # where subclasses mend saved state
        for hook in self._hook_table("_optimizer_load_state_dict_post_hooks").values():
            hook(self)

    def state_dict(self) -> dict[str, Any]:
        for hook in self._hook_table("_optimizer_state_dict_pre_hooks").values():
            hook(self)
        return self._passed_through("_optimizer_state_dict_post_hooks", super().state_dict())

    def _hook_table(self, name: str) -> Table:
        return cast(Table, vars(self).setdefault(name, OrderedDict()))

    def _passed_through(self, table: str, state_dict: dict[str, Any]) -> dict[str, Any]:
        for hook in self._hook_table(table).values():
            if (changed := hook(self, state_dict)) is not None:
                state_dict = changed
        return state_dict

    def register_state_dict_pre_hook(self, hook: Callable[..., object], prepend: bool = False) -> RemovableHandle:
        """`hook(optimizer)` runs before the state is listed."""
        return add_hook(self._hook_table("_optimizer_state_dict_pre_hooks"), hook, prepend=prepend)

    def register_state_dict_post_hook(self, hook: Callable[..., object], prepend: bool = False) -> RemovableHandle:
        """`hook(optimizer, state_dict)` runs after the state is listed, and may return another."""
        return add_hook(self._hook_table("_optimizer_state_dict_post_hooks"), hook, prepend=prepend)

    def register_load_state_dict_pre_hook(self, hook: Callable[..., object], prepend: bool = False) -> RemovableHandle:
        """`hook(optimizer, state_dict)` runs before loading, and may return another state to load."""
        return add_hook(self._hook_table("_optimizer_load_state_dict_pre_hooks"), hook, prepend=prepend)

    def register_load_state_dict_post_hook(self, hook: Callable[..., object], prepend: bool = False) -> RemovableHandle:
        """`hook(optimizer)` runs after loading."""
        return add_hook(self._hook_table("_optimizer_load_state_dict_post_hooks"), hook, prepend=prepend)

    @staticmethod
    def _group_tensors_by_device_and_dtype(columns: Sequence[Sequence[Any]], with_indices: bool = False) -> Grouped:
        """Split parallel lists by the device and type of the first list's tensors. An empty list stays empty."""
        grouped: Grouped = {}
        for index, first in enumerate(columns[0]):
            parts, indices = grouped.setdefault((first.device, first.dtype), ([[] for _ in columns], []))
            for part, column in zip(parts, columns, strict=True):
                part.extend(column[index : index + 1])
            if with_indices:
                indices.append(index)
        return grouped

    def _accelerator_graph_capture_health_check(self) -> None:
        """Programs can't capture graphs, so no step is ever taken within one."""

    _cuda_graph_capture_health_check = _accelerator_graph_capture_health_check

    def _fitted_tensor(self, param: BaseTensor, value: BaseTensor) -> BaseTensor:
        """As in the original, a tensor that fits is taken as it is, and not copied."""
        return ops.asarray(value, dtype=ops.dtype(param), device=ops.device(param))

    def __getstate__(self) -> dict[str, object]:
        return {"defaults": self.defaults, "state": self.state, "param_groups": self.param_groups}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)

    def register_step_pre_hook(self, hook: Callable[..., object]) -> ops.HookHandle:
        """`hook(optimizer, args, kwargs)` runs before each step, and may return new `(args, kwargs)`."""
        return ops.HookHandle(self._step_hooks()[0], hook)

    def register_step_post_hook(self, hook: Callable[..., object]) -> ops.HookHandle:
        """`hook(optimizer, args, kwargs)` runs after each step."""
        return ops.HookHandle(self._step_hooks()[1], hook)

    def _step_hooks(self) -> tuple[dict[object, Hook], dict[object, Hook]]:
        """Wraps this object's `step` on first use, so that optimizers without hooks pay nothing."""
        if "_hooks" not in vars(self):
            before, after = self._hooks = (dict[object, Hook](), dict[object, Hook]())
            step = self.step

            @wraps(step)
            def hooked(*args: Any, **kwargs: Any) -> object:
                args = (self, *args)
                for hook in list(before.values()):
                    args, kwargs = hook(self, args, kwargs) or (args, kwargs)
                loss = step(*args[1:], **kwargs)
                for hook in list(after.values()):
                    hook(self, args, kwargs)
                return loss

            vars(self)["step"] = hooked
        return self._hooks


publish("torch.optim.optimizer", Optimizer)
