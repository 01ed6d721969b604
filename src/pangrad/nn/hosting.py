"""Any dialect's model as a native module, for the trainer, the exporter and `pangrad.transfer`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.host import from_host
from pangrad.core.tensor import BaseTensor, Operand, TensorT
from pangrad.nn import tree
from pangrad.nn.module import Module


class Host(Module):
    """Stands for `model`, whose tensors it lists as its own. It has no values that the model lacks.

    A dialect whose models are no `BaseModule` gives them a method `_host()` that returns a subclass of this.
    """

    def __init__(self, model: object) -> None:
        super().__init__()
        vars(self)["model"] = model  # not as a child, which would put its name in front of every weight's

    def extra_repr(self) -> str:
        return type(self.model).__name__

    def _take_buffers(self, converted: Mapping[str, BaseTensor]) -> None:
        """The model keeps its own handles, so these must show the new values."""
        for name, value in converted.items():
            if value is not self._buffers[name]:
                ops.rebind(self._buffers[name], value)

    def own_names(self, names: Iterable[str]) -> list[str]:
        """What this host calls the tensors that another model of the same architecture calls `names`."""
        return list(names)

    def load_state_dict(self, state_dict: Mapping[str, Operand], strict: bool = True) -> tree.Unmatched:
        return super().load_state_dict(dict(zip(self.own_names(state_dict), state_dict.values(), strict=True)), strict)

    def penalty(self) -> BaseTensor | None:
        """What the model adds to the loss of its last call, such as its regularizers' terms. None if nothing."""
        return None

    def hold(self, name: str, tensor: BaseTensor, *, trainable: bool) -> None:
        """List one of the model's tensors. A name that is taken gets a number."""
        unique, count = name, 0
        while unique in self._parameters or unique in self._buffers:
            unique = f"{name}_{(count := count + 1)}"
        # Past the registry's mirror, where a weight named "model" or "training" would hide the attribute.
        dict.__setitem__(self._parameters if trainable else self._buffers, unique, tensor)


class _TreeHost(Host):
    """For a tree of modules with another surface than the native one."""

    def __init__(self, model: tree.BaseModule) -> None:
        super().__init__(model)
        self.training = model.training
        for registry in ("_parameters", "_buffers", "_modules"):
            for name, member in getattr(model, registry).items():
                hosted = _TreeHost(member) if registry == "_modules" and member is not None else member
                dict.__setitem__(getattr(self, registry), name, hosted)
        self._non_persistent_buffers_set = model._non_persistent_buffers_set

    def forward(self, *inputs: object) -> Any:
        if ops.is_grad_enabled():
            for x in tree.parameters(self):
                # MindSpore only labels what is trained, and keeps it off the tape outside its gradient functions.
                if vars(x).get("requires_grad") and dtypes.is_floating(ops.dtype(x)):
                    ops.set_requires_grad(x)
        pairs = [(host.model, host.training) for _, host in tree.named_modules(self)]
        before = [(model, model.training) for model, _ in pairs]
        _set_modes(pairs)
        try:
            return self.model(*(as_input(self.model, x) for x in inputs))
        finally:
            _set_modes(before)


class _FunctionHost(Host):
    def forward(self, *inputs: object) -> Any:
        return self.model(*inputs)


def as_module(model: Any) -> Module:
    """A model of any dialect as an `nn.Module` that shares its weights. A native or PyTorch one is returned as it is.

    A model that makes its weights on its first call must have been called or built.
    """
    if isinstance(model, Module):
        return model
    if hasattr(type(model), "_host"):
        return model._host()
    if isinstance(model, tree.BaseModule):
        return _TreeHost(model)
    if not callable(model):
        raise TypeError(f"Expected a model of any dialect, or a function, but got a {type(model).__name__}.")
    return _FunctionHost(model)


def with_penalties(loss: TensorT, hosts: Iterable[Host]) -> TensorT:
    for host in hosts:
        if (penalty := host.penalty()) is not None:
            loss = ops.add(loss, in_class(penalty, loss._result))
    return loss


def as_input(model: object, x: object) -> Any:
    """An array, or any dialect's tensor, as a tensor of the class that `model` computes with."""
    if not isinstance(x, BaseTensor):
        if not hasattr(x, "__array__"):
            return x
        x = from_host(x)
    if not isinstance(model, tree.BaseModule) or isinstance(model, Host):
        return x
    return in_class(x, model._parameter_class._result)


def in_class(x: BaseTensor, cls: type[BaseTensor]) -> Any:
    """The same values and history in a tensor of another dialect."""
    return x if x._result is cls else ops.as_class(ops.reshape(x, ops.shape(x)), cls)


@contextmanager
def in_mode(module: tree.BaseModule, *, training: bool) -> Iterator[None]:
    """Put every layer in one mode, and give each its own back afterwards."""
    before = [(member, member.training) for _, member in tree.named_modules(module)]
    tree.set_training(module, training)
    try:
        yield
    finally:
        _set_modes(before)


def _set_modes(modes: list[tuple[tree.BaseModule, bool]]) -> None:
    for module, training in modes:
        module.training = training
