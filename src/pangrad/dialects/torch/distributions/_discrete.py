"""Distributions over classes and counts."""

from __future__ import annotations

from functools import cached_property
from typing import Any, ClassVar

from pangrad import ops
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch._types import Size, finfo
from pangrad.dialects.torch.distributions import constraints
from pangrad.dialects.torch.distributions._continuous import derived
from pangrad.dialects.torch.distributions.distribution import Distribution, broadcast_all
from pangrad.ops import sampling, special


def _given(probs: Any, logits: Any) -> tuple[str, Any]:
    if (probs is None) == (logits is None):
        raise ValueError("Either `probs` or `logits` must be specified, but not both.")
    return ("probs", probs) if logits is None else ("logits", logits)


def _away_from_ends(probs: Tensor) -> Any:
    eps = finfo(probs.dtype).eps
    return probs.clamp(eps, 1 - eps)


class _Trials(Distribution):
    """Built on trials that succeed with `probs`. Either that or `logits` is given, and the other is derived."""

    arg_constraints: ClassVar = {"probs": constraints.unit_interval, "logits": constraints.real}

    def __init__(self, probs: Any = None, logits: Any = None, validate_args: Any = None) -> None:
        name, value = _given(probs, logits)
        (vars(self)[name],) = broadcast_all(value)
        super().__init__(vars(self)[name].shape, (), validate_args)

    @cached_property
    def probs(self) -> Any:
        return self.logits.sigmoid()

    @cached_property
    def logits(self) -> Any:
        return _away_from_ends(self.probs).logit()

    def _log_chance(self, successes: Any, failures: Any) -> Any:
        return -successes * ops.logaddexp(-self.logits, 0) - failures * ops.logaddexp(self.logits, 0)


class Bernoulli(_Trials):
    support = constraints.boolean
    mean = derived(lambda self: self.probs)
    variance = derived(lambda self: self.probs * (1 - self.probs))

    def _draw(self, shape: Size) -> Any:
        return self.probs.expand(shape).bernoulli()

    def _log_prob(self, value: Tensor) -> Any:
        return self._log_chance(value, 1 - value)

    def entropy(self) -> Any:
        return -self._log_chance(self.probs, 1 - self.probs)


class Geometric(_Trials):
    support = constraints.nonnegative_integer
    mean = derived(lambda self: 1 / self.probs - 1)
    variance = derived(lambda self: self.mean / self.probs)

    def __init__(self, probs: Any = None, logits: Any = None, validate_args: Any = None) -> None:
        super().__init__(probs, logits, validate_args)
        if self._validate_args and probs is not None:
            self._require("parameter probs", self.probs, constraints.positive)

    def _draw(self, shape: Size) -> Any:
        units = self.probs.new_empty(shape).uniform_(finfo(self.probs.dtype).tiny, 1)
        return (units.log() / ops.log1p(-self.probs)).floor()

    def _log_prob(self, value: Tensor) -> Any:
        return value * ops.log1p(-ops.where(value == 0, 0, self.probs)) + self.probs.log()

    def entropy(self) -> Any:
        return -self._log_chance(1, self.mean)


class Binomial(_Trials):
    support = derived(lambda self: constraints.integer_interval(0, self.total_count))
    mean = derived(lambda self: self.total_count * self.probs)
    variance = derived(lambda self: self.mean * (1 - self.probs))

    def __init__(self, total_count: Any = 1, probs: Any = None, logits: Any = None, validate_args: Any = None) -> None:
        name, value = _given(probs, logits)
        value, count = broadcast_all(*broadcast_all(value), total_count)
        self.total_count = count.type_as(value)
        super().__init__(**{name: value}, validate_args=validate_args)

    def _draw(self, shape: Size) -> Any:
        return sampling.binomial(self.total_count.expand(shape), self.probs.expand(shape))

    def _log_prob(self, value: Tensor) -> Any:
        failures = self.total_count - value
        ways = (self.total_count + 1).lgamma() - (value + 1).lgamma() - (failures + 1).lgamma()
        return ways + self._log_chance(value, failures)


class Poisson(Distribution):
    arg_constraints: ClassVar = {"rate": constraints.nonnegative}
    support = constraints.nonnegative_integer
    mean = variance = derived(lambda self: self.rate)

    def __init__(self, rate: Any, validate_args: Any = None) -> None:
        (self.rate,) = broadcast_all(rate)
        super().__init__(self.rate.shape, (), validate_args)

    def _draw(self, shape: Size) -> Any:
        return sampling.poisson(self.rate.expand(shape))

    def _log_prob(self, value: Tensor) -> Any:
        return special.xlogy(value, self.rate) - self.rate - (value + 1).lgamma()


class Categorical(Distribution):
    arg_constraints: ClassVar = {"probs": constraints.simplex, "logits": constraints.real_vector}
    support = derived(lambda self: constraints.integer_interval(0, self._classes - 1))
    mode = derived(lambda self: self.probs.argmax(-1))

    def __init__(self, probs: Any = None, logits: Any = None, validate_args: Any = None) -> None:
        name, value = _given(probs, logits)
        if not value.ndim:
            raise ValueError(f"`{name}` needs an axis of classes.")
        vars(self)[name] = value / value.sum(-1, True) if logits is None else value.log_softmax(-1)
        self._classes = value.size(-1)
        super().__init__(value.shape[:-1], (), validate_args)

    @cached_property
    def probs(self) -> Any:
        return self.logits.softmax(-1)

    @cached_property
    def logits(self) -> Any:
        return _away_from_ends(self.probs).log()

    def _draw(self, shape: Size) -> Any:
        rows = self.probs.reshape(-1, self._classes)
        if not shape.numel():
            return rows.new_zeros(shape).long()
        return rows.multinomial(shape.numel() // len(rows), True).T.reshape(shape)

    def _log_prob(self, value: Tensor) -> Any:
        chosen, logits = broadcast_all(value.long().unsqueeze(-1), self.logits)
        return logits.gather(-1, chosen[..., :1]).squeeze(-1)

    def entropy(self) -> Any:
        return -(self.logits.clamp(min=finfo(self.logits.dtype).min) * self.probs).sum(-1)


class Multinomial(Categorical):
    support = derived(lambda self: constraints.multinomial(self.total_count))
    mean = derived(lambda self: self.total_count * self.probs)
    variance = derived(lambda self: self.mean * (1 - self.probs))
    mode = property()  # it has no closed form
    entropy = Distribution.entropy

    def __init__(self, total_count: int = 1, probs: Any = None, logits: Any = None, validate_args: Any = None) -> None:
        super().__init__(probs, logits, validate_args)
        self.total_count, self._event_shape = total_count, Size([self._classes])

    def _draw(self, shape: Size) -> Any:
        chosen = super()._draw(Size((self.total_count, *shape[:-1]))).movedim(0, -1)
        return self.probs.new_zeros(shape).scatter(-1, chosen, 1, reduce="add")

    def _log_prob(self, value: Tensor) -> Any:
        ways = (value.sum(-1) + 1).lgamma() - (value + 1).lgamma().sum(-1)
        return ways + (ops.where(ops.equal(value, 0), 0, self.logits) * value).sum(-1)


class OneHotCategorical(Multinomial):
    support = constraints.one_hot
    mode = derived(lambda self: ops.one_hot(self.probs.argmax(-1), self._classes, dtype=self.probs.dtype))
    entropy = Categorical.entropy

    def __init__(self, probs: Any = None, logits: Any = None, validate_args: Any = None) -> None:
        super().__init__(1, probs, logits, validate_args)
