"""Pruning: a weight becomes the product of `<name>_orig` and the mask `<name>_mask`, computed before each call."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from pangrad import ops
from pangrad.dialects.kit import public
from pangrad.dialects.torch.nn.modules.module import Module
from pangrad.dialects.torch.nn.utils._parameters import parameters_to_vector
from pangrad.dialects.torch.nn.utils._weights import M, _Recompute
from pangrad.ops import norms

__all__ = [
    "identity", "custom_from_mask", "random_unstructured", "l1_unstructured", "random_structured", "ln_structured",
    "global_unstructured", "L1Unstructured", "RandomUnstructured", "remove", "is_pruned",
]  # fmt: skip


class _Mask(_Recompute):
    suffixes = ("_orig", "_mask")

    def __init__(self, name: str) -> None:
        self.name = self._tensor_name = name

    def compute(self, module: Module, training: bool) -> Any:
        original, mask = self.sources(module)
        return original * mask


def _without_lowest(scores: Any, amount: float) -> Any:
    """Ones, with zeros for the lowest of a vector of scores: a count of them, or a fraction."""
    count = amount if isinstance(amount, int) else round(amount * len(scores))
    if amount < 0 or count > len(scores):
        raise ValueError(f"amount must be a fraction from 0 to 1 or a count up to {len(scores)}, not {amount}.")
    return ops.scatter(ops.ones_like(scores), [ops.argsort(scores)[:count]], 0)


def _random_scores(values: Any) -> Any:
    return -values.new_empty(len(values)).uniform_()


class _Unstructured:
    _scores: Callable[[Any], Any]

    def __init__(self, amount: float) -> None:
        self.amount = amount

    def compute_mask(self, t: Any, default_mask: Any) -> Any:
        """`default_mask`, less the `amount` of the elements that it keeps."""
        mask, kept = default_mask.clone(), default_mask != 0
        mask[kept] = _without_lowest(self._scores(t.detach()[kept]), self.amount)
        return mask


class L1Unstructured(_Unstructured):
    """A method for `global_unstructured`: prune the `amount` of elements that are smallest in size."""

    _scores = staticmethod(ops.abs)


class RandomUnstructured(_Unstructured):
    """A method for `global_unstructured`: prune an `amount` of elements at random."""

    _scores = staticmethod(_random_scores)


def _mask_of(module: Module, name: str) -> Any:
    return module._buffers.get(f"{name}_mask", ops.ones_like(getattr(module, name)))


@public
def custom_from_mask(module: M, name: str, mask: Any) -> M:
    """Prune the member `name` where `mask` is zero."""
    old, hook = _mask_of(module, name), _Mask(name)
    module.register_buffer(f"{name}_mask", old * mask.to(old.dtype))
    if name in module._parameters:
        module.register_parameter(f"{name}_orig", getattr(module, name))
        hook.attach(module)
    hook(module, ())
    return module


@public
def identity(module: M, name: str) -> M:
    """Give the member `name` a mask that prunes nothing."""
    return custom_from_mask(module, name, _mask_of(module, name))


@public
def global_unstructured(
    parameters: Iterable[tuple[Module, str]], pruning_method: Any, importance_scores: Any = None, **kwargs: Any
) -> None:
    """Prune several members, given as (module, name), as if they were one. `kwargs` go to the method."""
    members, given = list(parameters), importance_scores or {}
    scores = [given.get((module, name), getattr(module, name)) for module, name in members]
    masks = parameters_to_vector(_mask_of(module, name) for module, name in members)
    mask = pruning_method(**kwargs).compute_mask(parameters_to_vector(scores), masks)
    for (module, name), like, part in zip(members, scores, mask.split([x.numel() for x in scores]), strict=True):
        custom_from_mask(module, name, part.view_as(like))


@public
def l1_unstructured(module: M, name: str, amount: float, importance_scores: Any = None) -> M:
    """Prune the elements that are smallest in size. `amount` is a count, or a fraction of those that are left."""
    scores = None if importance_scores is None else {(module, name): importance_scores}
    global_unstructured([(module, name)], L1Unstructured, scores, amount=amount)
    return module


@public
def random_unstructured(module: M, name: str, amount: float) -> M:
    """Prune elements at random. `amount` is a count, or a fraction of those that are left."""
    global_unstructured([(module, name)], RandomUnstructured, amount=amount)
    return module


def _structured(module: M, name: str, amount: float, dim: int, values: Any, score: Callable[[Any], Any]) -> M:
    """Prune whole slices along `dim`, of those that are left. `score` gets each as a row."""
    mask = _mask_of(module, name).movedim(dim, 0).clone()
    kept = (mask != 0).flatten(1).any(1)
    chosen = _without_lowest(score(values.detach().movedim(dim, 0).flatten(1)[kept]), amount)
    mask[kept] *= chosen.view(-1, *[1] * (mask.ndim - 1))
    return custom_from_mask(module, name, mask.movedim(0, dim))


@public
def random_structured(module: M, name: str, amount: float, dim: int) -> M:
    """Prune an `amount` of the slices along `dim`, at random."""
    return _structured(module, name, amount, dim, getattr(module, name), lambda rows: -_random_scores(rows))


@public
def ln_structured(module: M, name: str, amount: float, n: float, dim: int, importance_scores: Any = None) -> M:
    """Prune the `amount` of the slices along `dim` that have the smallest n-norm."""
    values = getattr(module, name) if importance_scores is None else importance_scores
    return _structured(module, name, amount, dim, values, lambda rows: norms.p_norm(rows, n, 1))


@public
def remove(module: M, name: str) -> M:
    """Make the pruning permanent."""
    return _Mask.detach(module, name)


@public
def is_pruned(module: Module) -> bool:
    """Whether any member of this module, or of one below it, has a mask."""
    return any(isinstance(hook, _Mask) for member in module.modules() for hook in member._forward_pre_hooks.values())
