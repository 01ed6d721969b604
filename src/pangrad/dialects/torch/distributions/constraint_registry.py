"""Maps from all real values into a constrained set, by which constrained parameters are optimized."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from pangrad.dialects.torch.distributions import constraints, transforms
from pangrad.dialects.torch.distributions.constraints import Bound, Constraint
from pangrad.dialects.torch.distributions.transforms import AffineTransform, ComposeTransform, Transform

__all__ = ["ConstraintRegistry", "biject_to", "transform_to"]

Factory = Callable[[Any], Transform]


class ConstraintRegistry:
    """Called with a constraint, it gives a transform whose results satisfy it."""

    def __init__(self) -> None:
        self._registry: dict[object, Factory] = {}

    def register(self, constraint: Constraint | type[Constraint], factory: Factory | None = None) -> Any:
        """Say how to make the transform for a constraint, or for a class of them. It is a decorator too."""
        if factory is None:
            return partial(self.register, constraint)
        self._registry[constraint] = factory
        return factory

    def __call__(self, constraint: Constraint) -> Transform:
        factory = self._registry.get(constraint) or self._registry.get(type(constraint))
        if factory is None:
            raise NotImplementedError(f"There is no transform to values that are {constraint}.")
        return factory(constraint)


def _into_interval(bounds: Any) -> Transform:
    stretch = AffineTransform(bounds.lower_bound, bounds.upper_bound - bounds.lower_bound)
    return ComposeTransform([transforms.SigmoidTransform(), stretch])


def _beyond(bound: Bound, direction: int) -> Transform:
    return ComposeTransform([transforms.ExpTransform(), AffineTransform(bound, direction)])


def _with_elementwise_sets() -> ConstraintRegistry:
    registry = ConstraintRegistry()
    registry._registry |= {
        constraints.real: lambda _: transforms.identity_transform,
        constraints.greater_than: lambda x: _beyond(x.lower_bound, 1),
        constraints.greater_than_eq: lambda x: _beyond(x.lower_bound, 1),
        constraints.less_than: lambda x: _beyond(x.upper_bound, -1),
        constraints.interval: _into_interval,
        constraints.half_open_interval: _into_interval,
        constraints.independent: lambda x: transforms.IndependentTransform(
            registry(x.base_constraint), x.reinterpreted_batch_ndims
        ),
    }
    return registry


biject_to, transform_to = _with_elementwise_sets(), _with_elementwise_sets()
biject_to.register(constraints.simplex, lambda _: transforms.StickBreakingTransform())
transform_to.register(constraints.simplex, lambda _: transforms.SoftmaxTransform())
transform_to.register(constraints.lower_cholesky, lambda _: transforms.LowerCholeskyTransform())
transform_to.register(constraints.positive_definite, lambda _: transforms.PositiveDefiniteTransform())
transform_to.register(constraints.positive_semidefinite, lambda _: transforms.PositiveDefiniteTransform())
