"""Weight and spectral normalization in their older form: a hook that computes the weight before each call."""

from __future__ import annotations

from typing import Any, TypeVar

from pangrad import nn, ops
from pangrad.dialects.kit import public, publish
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn.modules.module import Module
from pangrad.dialects.torch.nn.parameter import Parameter
from pangrad.ops import norms

M = TypeVar("M", bound=Module)


class _Recompute:
    """The hook. The weight `name` becomes a plain attribute, computed from members whose names add the `suffixes`."""

    name: str
    suffixes: tuple[str, ...]

    def compute(self, module: Module, training: bool) -> Tensor:
        raise NotImplementedError

    def source_names(self) -> list[str]:
        return [self.name + suffix for suffix in self.suffixes]

    def sources(self, module: Module) -> list[Tensor]:
        return [getattr(module, name) for name in self.source_names()]

    def __call__(self, module: Module, _inputs: object) -> None:
        setattr(module, self.name, self.compute(module, module.training))

    def attach(self, module: M) -> M:
        delattr(module, self.name)
        with ops.no_grad():  # a weight with a history could not be deep-copied
            setattr(module, self.name, self.compute(module, False))
        module.register_forward_pre_hook(self)
        return module

    @classmethod
    def detach(cls, module: M, name: str) -> M:
        for handle, hook in module._forward_pre_hooks.items():
            if isinstance(hook, cls) and hook.name == name:
                setattr(module, name, Parameter(hook.compute(module, False)))
                for source in hook.source_names():
                    delattr(module, source)
                del module._forward_pre_hooks[handle]
                return module
        raise ValueError(f"{type(module).__name__}.{name} has no {cls.__name__} to remove.")


class WeightNorm(_Recompute):
    """The hook of `weight_norm`."""

    suffixes = ("_v", "_g")

    def __init__(self, name: str, dim: int | None) -> None:
        self.name, self.dim = name, -1 if dim is None else dim

    @property
    def axis(self) -> int | None:
        """The axis whose slices have a length each, or None if the whole has one."""
        return None if self.dim == -1 else self.dim

    def compute(self, module: Module, training: bool) -> Tensor:
        direction, length = self.sources(module)
        return norms.weight_norm(direction, length, self.axis)


class SpectralNorm(_Recompute):
    """The hook of `spectral_norm`."""

    suffixes = ("_orig", "_u", "_v")

    def __init__(self, name: str, n_power_iterations: int, dim: int, eps: float) -> None:
        self.name, self.n_power_iterations, self.dim, self.eps = name, n_power_iterations, dim, eps

    def compute(self, module: Module, training: bool) -> Tensor:
        weight, left, right = self.sources(module)
        iterations = self.n_power_iterations if training else 0
        return norms.spectral_norm(weight, left, right, axis=self.dim, iterations=iterations, eps=self.eps)


class SpectralNormStateDictHook:
    """In the original's pickles: it notes in a state dict which layout the vectors have."""

    fn: SpectralNorm

    def __call__(self, _module: Module, _state_dict: object, _prefix: str, metadata: dict[str, Any]) -> None:
        metadata.setdefault("spectral_norm", {})[f"{self.fn.name}.version"] = 1


class SpectralNormLoadStateDictPreHook:
    """In the original's pickles, for state dicts from before PyTorch 1.0. Here those lack a key, and say so."""

    def __call__(self, *_arguments: object) -> None:
        """Any later state dict loads as it is."""


def output_axis(module: Module, dim: int | None) -> int:
    return int(getattr(module, "transposed", False)) if dim is None else dim


def add_singular_vectors(module: Module, prefix: str, weight: Tensor, dim: int, eps: float) -> None:
    rows = ops.shape(weight)[dim]
    for suffix, size in (("_u", rows), ("_v", ops.size(weight) // rows)):
        module.register_buffer(prefix + suffix, norms.unit(nn.init.normal_(weight.new_empty(size)), eps))


@public
def weight_norm(module: M, name: str = "weight", dim: int | None = 0) -> M:
    """Learn the weight `name` as a length `<name>_g` and a direction `<name>_v`, for each slice along `dim`."""
    hook, weight = WeightNorm(name, dim), getattr(module, name)
    module.register_parameter(f"{name}_g", Parameter(norms.norm_except(weight, hook.axis)))
    module.register_parameter(f"{name}_v", Parameter(weight))
    return hook.attach(module)


@public
def spectral_norm(
    module: M, name: str = "weight", n_power_iterations: int = 1, eps: float = 1e-12, dim: int | None = None
) -> M:
    """Divide the weight `name` by an estimate of its largest singular value, which training refines at each call."""
    hook, weight = SpectralNorm(name, n_power_iterations, output_axis(module, dim), eps), getattr(module, name)
    module.register_parameter(f"{name}_orig", weight)
    add_singular_vectors(module, name, weight, hook.dim, eps)
    hook.attach(module)
    setattr(module, name, weight.data)  # so that an initializer applied afterwards reaches the original
    return module


@public
def remove_weight_norm(module: M, name: str = "weight") -> M:
    """Undo `weight_norm`, and keep the weight as it is now."""
    return WeightNorm.detach(module, name)


@public
def remove_spectral_norm(module: M, name: str = "weight") -> M:
    """Undo `spectral_norm`, and keep the weight as it is now."""
    return SpectralNorm.detach(module, name)


publish("torch.nn.utils.weight_norm", WeightNorm)
publish("torch.nn.utils.spectral_norm", SpectralNorm, SpectralNormStateDictHook, SpectralNormLoadStateDictPreHook)
