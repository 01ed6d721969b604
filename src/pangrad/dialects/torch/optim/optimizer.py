"""`torch.optim.optimizer`: the base class of optimizers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from typing import Any

from pangrad import ops, optim
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.kit import publish

__all__ = ["Optimizer", "ParamsT", "required"]

ParamsT = Iterable[Any]


class _Required:
    """The default of an option that every parameter group must set."""

    def __repr__(self) -> str:
        return "<required parameter>"


required = _Required()


class Optimizer(optim.Optimizer):
    """The base class of optimizers. It holds `param_groups` and each parameter's `state`; a subclass defines `step`."""

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        for name, default in self.defaults.items():
            if default is required and name not in param_group:
                raise ValueError(f"A parameter group lacks the required option {name!r}.")
        super().add_param_group(param_group)

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """What a scheduler has added to a group goes, unless the saved group has it too."""
        super().load_state_dict(state_dict)
        for group, saved in zip(self.param_groups, state_dict["param_groups"], strict=True):
            for name in group.keys() - saved.keys() - self.defaults.keys() - {"param_names"}:
                del group[name]

    def _fitted_tensor(self, param: BaseTensor, value: BaseTensor) -> Any:
        """As in the original, a tensor that fits is taken as it is, and not copied."""
        return ops.asarray(value, dtype=ops.dtype(param), device=ops.device(param))

    def __getstate__(self) -> dict[str, Any]:
        return {"defaults": self.defaults, "state": self.state, "param_groups": self.param_groups}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def register_step_pre_hook(self, hook: Callable[..., Any]) -> ops.HookHandle:
        """`hook(optimizer, args, kwargs)` runs before each step, and may return new `(args, kwargs)`."""
        return ops.HookHandle(self._step_hooks()[0], hook)

    def register_step_post_hook(self, hook: Callable[..., Any]) -> ops.HookHandle:
        """`hook(optimizer, args, kwargs)` runs after each step."""
        return ops.HookHandle(self._step_hooks()[1], hook)

    def _step_hooks(self) -> tuple[dict[object, Any], dict[object, Any]]:
        """Wraps this object's `step` on first use, so that optimizers without hooks pay nothing."""
        if "_hooks" not in vars(self):
            before, after = self._hooks = (dict[object, Any](), dict[object, Any]())
            step = self.step

            @wraps(step)
            def hooked(*args: Any, **kwargs: Any) -> Any:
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
