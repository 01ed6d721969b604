"""Pruning: a weight becomes the product of `<name>_orig` and the mask `<name>_mask`, computed before each call."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pangrad import ops
from pangrad.dialects.kit import public, publish
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn.modules.module import Module
from pangrad.dialects.torch.nn.utils._parameters import parameters_to_vector
from pangrad.dialects.torch.nn.utils._weights import M
from pangrad.ops import norms

__all__ = [
    "identity", "custom_from_mask", "random_unstructured", "l1_unstructured", "random_structured", "ln_structured",
    "global_unstructured", "remove", "is_pruned", "BasePruningMethod", "PruningContainer", "Identity", "CustomFromMask",
    "L1Unstructured", "RandomUnstructured", "LnStructured", "RandomStructured",
]  # fmt: skip


class BasePruningMethod:
    """A way to prune, and the hook that applies its mask. A subclass defines `compute_mask` and `PRUNING_TYPE`.

    That is "unstructured" for single elements, "structured" for slices along its `dim`, or "global".
    """

    PRUNING_TYPE: str
    _tensor_name: str

    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        """`default_mask`, with zeros for what this method prunes by the scores `t`."""
        raise NotImplementedError(f"{type(self).__name__} must define compute_mask.")

    def _sources(self) -> tuple[str, str]:
        return f"{self._tensor_name}_orig", f"{self._tensor_name}_mask"

    def apply_mask(self, module: Module) -> Tensor:
        original, mask = (getattr(module, name) for name in self._sources())
        return original * mask.to(original.dtype)

    def __call__(self, module: Module, _inputs: object) -> None:
        setattr(module, self._tensor_name, self.apply_mask(module))

    @classmethod
    def apply(
        cls, module: Module, name: str, *args: object, importance_scores: Tensor | None = None, **kwargs: object
    ) -> BasePruningMethod:
        """Prune the member `name`, or what is left of it, by an instance that is made from the other arguments."""
        method, weight = cls(*args, **kwargs), getattr(module, name)
        method._tensor_name = name
        scores = weight if importance_scores is None else importance_scores
        if scores.shape != weight.shape:
            raise AssertionError(f"importance_scores has shape {scores.shape}, but {name} has {weight.shape}.")
        key = _hook_key(module, name)
        if key is not None:
            earlier = module._forward_pre_hooks[key]
            method = PruningContainer(*(earlier if isinstance(earlier, PruningContainer) else [earlier]), method)
        original, mask = method._sources()
        module.register_buffer(mask, method.compute_mask(scores.detach(), _mask_of(module, name)))
        if key is None:
            module.register_parameter(original, module._parameters.pop(name))
        else:
            del module._forward_pre_hooks[key]
        module.register_forward_pre_hook(method)
        method(module, ())
        return method

    def prune(self, t: Tensor, default_mask: Tensor | None = None, importance_scores: Tensor | None = None) -> Tensor:
        """A pruned copy of any tensor."""
        scores = t if importance_scores is None else importance_scores
        return t * self.compute_mask(scores.detach(), ops.ones_like(t) if default_mask is None else default_mask)

    def remove(self, module: Module) -> None:
        """Make the pruned values those of the parameter, which stays the object that an optimizer holds."""
        pruned, (original, mask) = self.apply_mask(module), self._sources()
        parameter = module._parameters.pop(original)
        parameter.data = pruned.data
        delattr(module, mask)
        setattr(module, self._tensor_name, parameter)


class PruningContainer(BasePruningMethod):
    """The methods that have pruned one member, in order. The last works on what the others have left."""

    def __init__(self, *args: BasePruningMethod) -> None:
        self._pruning_methods: tuple[BasePruningMethod, ...] = ()
        for method in args:
            self.add_pruning_method(method)

    def add_pruning_method(self, method: BasePruningMethod) -> None:
        if vars(self).setdefault("_tensor_name", method._tensor_name) != method._tensor_name:
            raise ValueError(f"This container prunes {self._tensor_name!r}, not {method._tensor_name!r}.")
        self._pruning_methods += (method,)

    def __len__(self) -> int:
        return len(self._pruning_methods)

    def __iter__(self) -> Iterator[BasePruningMethod]:
        return iter(self._pruning_methods)

    def __getitem__(self, index: int) -> BasePruningMethod:
        return self._pruning_methods[index]

    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        return _pruned_further(self[-1], t, default_mask)


def _pruned_further(method: Any, scores: Tensor, old: Tensor) -> Tensor:
    mask = old.to(scores.dtype, copy=True)
    if method.PRUNING_TYPE == "unstructured":
        left: Any = mask == 1
    elif method.PRUNING_TYPE == "structured":
        left = (*[slice(None)] * (method.dim % mask.ndim), _slices(mask != 0, method.dim).any(1))
    else:
        left = ...
    mask[left] = method.compute_mask(scores[left], mask[left]).to(mask.dtype)
    return mask


def _slices(x: Tensor, dim: int) -> Tensor:
    if x.ndim < 2:
        raise ValueError(f"Structured pruning needs at least two axes, not shape {x.shape}.")
    return x.movedim(dim, 0).flatten(1)


def _without_lowest(scores: Tensor, amount: float) -> Tensor:
    """Ones, with zeros for the lowest of a vector of scores: a count of them, or a fraction."""
    count = amount if isinstance(amount, int) else round(amount * len(scores))
    if amount < 0 or count > len(scores):
        raise ValueError(f"amount must be a fraction from 0 to 1 or a count up to {len(scores)}, not {amount}.")
    return ops.scatter(ops.ones_like(scores), [ops.argsort(scores)[:count]], 0)


class Identity(BasePruningMethod):
    """Prunes nothing."""

    PRUNING_TYPE = "unstructured"

    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        return default_mask


class CustomFromMask(BasePruningMethod):
    """Prunes where `mask` is zero."""

    PRUNING_TYPE = "global"

    def __init__(self, mask: Tensor) -> None:
        self.mask = mask

    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        return default_mask * self.mask.to(default_mask.dtype)


_Mask = CustomFromMask  # as modules that an earlier release pickled name their hooks


class _ByScores(BasePruningMethod):
    PRUNING_TYPE = "unstructured"

    def __init__(self, amount: float) -> None:
        self.amount = amount

    def _scores(self, t: Tensor) -> Tensor:
        """For each element or slice. The lowest go."""
        raise NotImplementedError

    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        scores = self._scores(t)
        return default_mask * _without_lowest(scores.flatten(), self.amount).view_as(scores)


class L1Unstructured(_ByScores):
    """Prunes the `amount` of elements that are smallest in size: a count, or a fraction."""

    def _scores(self, t: Tensor) -> Tensor:
        return t.abs()


class RandomUnstructured(_ByScores):
    """Prunes an `amount` of elements at random."""

    def _scores(self, t: Tensor) -> Tensor:
        return -t.new_empty(t.shape).uniform_()


class RandomStructured(_ByScores):
    """Prunes an `amount` of the slices along `dim`, at random."""

    PRUNING_TYPE = "structured"

    def __init__(self, amount: float, dim: int = -1) -> None:
        self.amount, self.dim = amount, dim

    def _scores(self, t: Tensor) -> Tensor:
        return _along(t.new_empty(len(_slices(t, self.dim))).uniform_(), self.dim, t.ndim)


class LnStructured(_ByScores):
    """Prunes the `amount` of the slices along `dim` that have the smallest n-norm."""

    PRUNING_TYPE = "structured"

    def __init__(self, amount: float, n: float, dim: int = -1) -> None:
        self.amount, self.n, self.dim = amount, n, dim

    def _scores(self, t: Tensor) -> Tensor:
        return _along(norms.p_norm(_slices(t, self.dim), 2 if self.n == "fro" else self.n, 1), self.dim, t.ndim)


def _along(vector: Tensor, dim: int, rank: int) -> Tensor:
    return vector.reshape(-1, *[1] * (rank - 1 - dim % rank))


def _mask_of(module: Module, name: str) -> Tensor:
    return module._buffers.get(f"{name}_mask", ops.ones_like(getattr(module, name)))


def _hook_key(module: Module, name: str) -> int | None:
    hooks = module._forward_pre_hooks.items()
    return next((key for key, hook in hooks if isinstance(hook, BasePruningMethod) and hook._tensor_name == name), None)


@public
def custom_from_mask(module: M, name: str, mask: Tensor) -> M:
    """Prune the member `name` where `mask` is zero."""
    CustomFromMask.apply(module, name, mask)
    return module


@public
def identity(module: M, name: str) -> M:
    """Give the member `name` a mask that prunes nothing."""
    Identity.apply(module, name)
    return module


@public
def global_unstructured(
    parameters: Iterable[tuple[Module, str]], pruning_method: type[BasePruningMethod],
    importance_scores: Mapping[tuple[Module, str], Tensor] | None = None, **kwargs: object,
) -> None:  # fmt: skip
    """Prune several members, given as (module, name), as if they were one. `kwargs` go to the method."""
    members, given, method = list(parameters), importance_scores or {}, pruning_method(**kwargs)
    if method.PRUNING_TYPE != "unstructured":
        raise TypeError(f"global_unstructured needs an unstructured method, not {type(method).__name__}.")
    scores = [given.get((module, name), getattr(module, name)) for module, name in members]
    masks = parameters_to_vector(_mask_of(module, name) for module, name in members)
    mask = _pruned_further(method, parameters_to_vector(scores).detach(), masks)
    for (module, name), like, part in zip(members, scores, mask.split([x.numel() for x in scores]), strict=True):
        custom_from_mask(module, name, part.view_as(like))


@public
def l1_unstructured(module: M, name: str, amount: float, importance_scores: Tensor | None = None) -> M:
    """Prune the elements that are smallest in size. `amount` is a count, or a fraction of those that are left."""
    L1Unstructured.apply(module, name, amount, importance_scores=importance_scores)
    return module


@public
def random_unstructured(module: M, name: str, amount: float) -> M:
    """Prune elements at random. `amount` is a count, or a fraction of those that are left."""
    RandomUnstructured.apply(module, name, amount)
    return module


@public
def random_structured(module: M, name: str, amount: float, dim: int) -> M:
    """Prune an `amount` of the slices along `dim`, at random."""
    RandomStructured.apply(module, name, amount, dim)
    return module


@public
def ln_structured(
    module: M, name: str, amount: float, n: float, dim: int, importance_scores: Tensor | None = None
) -> M:
    """Prune the `amount` of the slices along `dim` that have the smallest n-norm."""
    LnStructured.apply(module, name, amount, n, dim, importance_scores=importance_scores)
    return module


@public
def remove(module: M, name: str) -> M:
    """Make the pruning permanent."""
    key = _hook_key(module, name)
    if key is None:
        raise ValueError(f"{type(module).__name__}.{name} has not been pruned.")
    module._forward_pre_hooks.pop(key).remove(module)
    return module


@public
def is_pruned(module: Module) -> bool:
    """Whether any member of this module, or of one below it, has a mask."""
    hooks = (hook for member in module.modules() for hook in member._forward_pre_hooks.values())
    return any(isinstance(hook, BasePruningMethod) for hook in hooks)


publish(
    "torch.nn.utils.prune", BasePruningMethod, PruningContainer, Identity, CustomFromMask, L1Unstructured,
    RandomUnstructured, RandomStructured, LnStructured,
)  # fmt: skip
