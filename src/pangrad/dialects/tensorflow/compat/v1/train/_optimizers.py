"""The optimizers of `tf.train`, each a rule of the engine's with TensorFlow 1's slots and defaults."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import pangrad.dialects.tensorflow as tf
from pangrad import ops
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensorflow._framework.annotations import InputList, Opaque, TensorLike
from pangrad.dialects.tensorflow._framework.op import op
from pangrad.dialects.tensorflow._framework.placement import by_device
from pangrad.dialects.tensorflow._framework.symbolic import Operation
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._runtime.variables import Variable, before_write
from pangrad.dialects.tensorflow.compat.v1.train._optimizer import Optimizer
from pangrad.ops import expr
from pangrad.optim import rules

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._ops.slices import IndexedSlices
    from pangrad.ops.expr import Expr

_HOOKS = ("_apply_dense", "_apply_sparse", "_resource_apply_dense", "_resource_apply_sparse", "_finish")


def _memory(x: Any) -> Any:
    return x._tensor if isinstance(x, Variable) else x


@op("ApplyGradients", key="ApplyGradientsV1", result=lambda *_: None, stateful=True, repeatable=True, gradient=False)
def _apply(
    rule: str, grads: InputList, indices: Opaque, variables: Opaque, settings: Opaque, name: str | None = None
) -> None:
    """`variables` has a variable and its slots for each gradient. Where `indices` has rows, only those change."""
    update = functools.partial(getattr(rules, rule), **{name: _memory(value) for name, value in settings.items()})
    dense = []
    for grad, rows, (variable, *slots) in zip(grads, indices, variables, strict=True):
        before_write([variable])
        row = [variable._tensor, grad, *[slot._tensor for slot in slots]]
        if rows is None:
            dense.append(row)
        else:
            rules.on_rows(update, row, rows)
    for group in by_device(dense):
        update(group)


@op("AdamRate", result=lambda rate, powers, betas: powers[0], stateful=True, repeatable=True, gradient=False)
def _adam_rate(rate: Opaque, powers: Opaque, betas: Opaque) -> Tensor:
    """This step's corrected rate. The powers of the betas move on to the next step's."""
    first, second = (power._tensor for power in powers)
    corrected = _corrected(_memory(rate), first, second)
    ops.update(_decayed, [(first, second)], {"beta1": _memory(betas[0]), "beta2": _memory(betas[1])}, writes=(0, 1))
    return corrected


@ops.formula
def _corrected(rate: Expr, first: Expr, second: Expr) -> Expr:
    return rate * expr.sqrt(1 - second) / (1 - first)


def _decayed(first: Expr, second: Expr, beta1: Expr, beta2: Expr) -> tuple[Expr, Expr]:
    return first * beta1, second * beta2


class _RuleOptimizer(Optimizer):
    _rule: ClassVar[str]
    _skips_rows: ClassVar[bool] = True  # those that a sparse gradient leaves out

    def __init__(self, use_locking: bool, name: str, slots: dict[str, float], **settings: object) -> None:
        """`slots` has each one's starting value, in the order in which they are made."""
        if changed := [x for x in _HOOKS if getattr(type(self), x, None) is not getattr(Optimizer, x, None)]:
            raise UnsupportedError(
                f"pangrad's optimizers update all variables at once, and would never call {type(self).__name__}'s "
                f"{changed[0]}. Derive it from tf.train.Optimizer, or override apply_gradients."
            )
        super().__init__(use_locking, name)
        self._starts, self._rule_slots, self._options = slots, list(slots), settings

    def _create_slots(self, var_list: Sequence[Variable]) -> None:
        for variable in var_list:
            for name, start in self._starts.items():
                self._get_or_make_slot(variable, functools.partial(_full, variable, start), name, self._name)

    def _settings(self) -> dict[str, Any]:
        return {name: self._number(value) for name, value in {"lr": self._learning_rate, **self._options}.items()}

    def _number(self, value: Any) -> Any:
        value = self._call_if_callable(value)
        return value if isinstance(value, bool) or tf.is_tensor(value) else float(value)

    def _update(self, pairs: Sequence[tuple[Tensor | IndexedSlices, Variable]]) -> Operation | Tensor | Variable | None:
        indices = [x.indices if isinstance(x, tf.IndexedSlices) and self._skips_rows else None for x, _ in pairs]
        variables = [[variable, *[self.get_slot(variable, name) for name in self._rule_slots]] for _, variable in pairs]
        return _apply(self._rule, [grad for grad, _ in pairs], indices, variables, self._settings(), name="update")

    _learning_rate: Any


def _full(variable: Variable, value: float) -> Tensor:
    return tf.fill(variable.shape, tf.constant(value, variable.dtype))


class GradientDescentOptimizer(_RuleOptimizer):
    """Subtracts `learning_rate` times the gradient."""

    _rule = "sgd"

    def __init__(self, learning_rate: TensorLike, use_locking: bool = False, name: str = "GradientDescent") -> None:
        super().__init__(use_locking, name, {})
        self._learning_rate = learning_rate

    def _update(self, pairs: Sequence[tuple[Any, Variable]]) -> Operation | Tensor | Variable | None:
        sparse = [pair for pair in pairs if isinstance(pair[0], tf.IndexedSlices)]
        done = [super()._update([pair for pair in pairs if not isinstance(pair[0], tf.IndexedSlices)])]
        for grad, variable in sparse:
            steps = grad.values * tf.cast(self._settings()["lr"], variable.dtype)
            done.append(variable.scatter_sub(grad.with_values(steps)))
        return tf.group(done) if sparse else done[0]


class MomentumOptimizer(_RuleOptimizer):
    """Gradient descent along a sum of the gradients that decays by `momentum` each step."""

    _rule = "sgd"

    def __init__(
        self, learning_rate: TensorLike, momentum: TensorLike, use_locking: bool = False, name: str = "Momentum",
        use_nesterov: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(use_locking, name, {"momentum": 0}, momentum=momentum, nesterov=bool(use_nesterov))
        self._learning_rate = learning_rate


class AdamOptimizer(_RuleOptimizer):
    """Steps along the mean gradient over the root of its mean square. The betas say how slowly these means move."""

    _rule, _skips_rows = "adam", False

    def __init__(
        self, learning_rate: TensorLike = 0.001, beta1: TensorLike = 0.9, beta2: TensorLike = 0.999,
        epsilon: TensorLike = 1e-8, use_locking: bool = False, name: str = "Adam",
    ) -> None:  # fmt: skip
        super().__init__(use_locking, name, {"m": 0, "v": 0})
        self._lr, self._beta1, self._beta2, self._epsilon = learning_rate, beta1, beta2, epsilon

    def _create_slots(self, var_list: Sequence[Variable]) -> None:
        self._create_non_slot_variable(self._number(self._beta1), "beta1_power")
        self._create_non_slot_variable(self._number(self._beta2), "beta2_power")
        super()._create_slots(var_list)

    def _get_beta_accumulators(self) -> tuple[Variable, Variable]:
        return self._get_non_slot_variable("beta1_power"), self._get_non_slot_variable("beta2_power")

    def _settings(self) -> dict[str, Any]:
        betas = self._number(self._beta1), self._number(self._beta2)
        rate = _adam_rate(self._number(self._lr), self._get_beta_accumulators(), betas)
        return {"lr": rate, "betas": betas, "eps": self._number(self._epsilon), "step": None, "debias": False}


class AdagradOptimizer(_RuleOptimizer):
    """Divides each gradient by the root of the sum of all its squares so far."""

    _rule = "adagrad"

    def __init__(
        self, learning_rate: TensorLike, initial_accumulator_value: float = 0.1, use_locking: bool = False,
        name: str = "Adagrad",
    ) -> None:  # fmt: skip
        if initial_accumulator_value <= 0:
            raise ValueError(f"initial_accumulator_value must be positive: {initial_accumulator_value}")
        super().__init__(use_locking, name, {"accumulator": initial_accumulator_value}, eps=0)
        self._learning_rate = learning_rate


class AdadeltaOptimizer(_RuleOptimizer):
    """Scales each gradient by the ratio of recent updates to recent gradients."""

    _rule = "adadelta"

    def __init__(
        self, learning_rate: TensorLike = 0.001, rho: TensorLike = 0.95, epsilon: TensorLike = 1e-8,
        use_locking: bool = False, name: str = "Adadelta",
    ) -> None:  # fmt: skip
        super().__init__(use_locking, name, {"accum": 0, "accum_update": 0}, rho=rho, eps=epsilon)
        self._learning_rate = learning_rate


class RMSPropOptimizer(_RuleOptimizer):
    """Divides each gradient by the root of its moving mean square, or with `centered` of its variance."""

    _rule = "rmsprop"

    def __init__(
        self, learning_rate: TensorLike, decay: TensorLike = 0.9, momentum: TensorLike = 0.0,
        epsilon: TensorLike = 1e-10, use_locking: bool = False, centered: bool = False, name: str = "RMSProp",
    ) -> None:  # fmt: skip
        slots = {"rms": 1.0, "mg": 0, "momentum": 0} if centered else {"rms": 1.0, "momentum": 0}
        options = {"centered": bool(centered), "eps_inside_root": True, "rate_in_velocity": True}
        super().__init__(use_locking, name, slots, decay=decay, momentum=momentum, eps=epsilon, **options)
        self._learning_rate, self._rule_slots = learning_rate, ["rms", "momentum", "mg"][: len(slots)]


class FtrlOptimizer(_RuleOptimizer):
    """Follow the regularized leader, whose L1 penalty makes weights exactly zero."""

    _rule = "ftrl"

    def __init__(
        self, learning_rate: TensorLike, learning_rate_power: TensorLike = -0.5, initial_accumulator_value: float = 0.1,
        l1_regularization_strength: TensorLike = 0.0, l2_regularization_strength: TensorLike = 0.0,
        use_locking: bool = False, name: str = "Ftrl", accum_name: str | None = None, linear_name: str | None = None,
        l2_shrinkage_regularization_strength: TensorLike = 0.0,
    ) -> None:  # fmt: skip
        if accum_name or linear_name:
            raise UnsupportedError("pangrad names Ftrl's slots after the optimizer. Pass `name` alone.")
        strengths = {
            "l1": l1_regularization_strength,
            "l2": l2_regularization_strength,
            "l2_shrinkage": l2_shrinkage_regularization_strength,
        }
        slots = {"accum": initial_accumulator_value, "linear": 0}
        super().__init__(use_locking, name, slots, lr_power=learning_rate_power, **strengths)
        self._learning_rate = learning_rate
