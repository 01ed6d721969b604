"""The built-in optimizers. With `_legacy` set, each has the defaults and the mathematics of Keras before 2.11."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from pangrad import ops
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor
from pangrad.dialects.tensorflow.keras._kinds import Options, Rate
from pangrad.dialects.tensorflow.keras._state import Settings, is_version_1
from pangrad.dialects.tensorflow.keras.optimizers._base import Hyperparameter, OlderOptions, Optimizer, Rates
from pangrad.optim import rare_rules, rules

if TYPE_CHECKING:
    from pangrad.core.tensor import BaseTensor
    from pangrad.dialects.tensorflow._runtime.variables import Variable
    from pangrad.optim.rules import Rows

__all__ = ["SGD", "Adadelta", "Adagrad", "Adam", "AdamW", "Adamax", "Ftrl", "Lion", "Nadam", "RMSprop", "Adafactor"]

Groups = list[dict[str, float]]


def _is_used(momentum: object) -> bool:
    """Whether an optimizer has slots for it is settled when it is made."""
    return not isinstance(momentum, int | float) or momentum > 0


class _BuiltIn(Optimizer):
    _skipped_rows_of_old = False

    def __init__(self, learning_rate: Rate, name: str | None, *common: Any, **kwargs: Unpack[OlderOptions]) -> None:
        """`common` are the options of every optimizer, in their order."""
        self._legacy = self._legacy or is_version_1()
        super().__init__(name, *common, **kwargs)
        self._skips_rows = self._legacy and self._skipped_rows_of_old
        self._learning_rate = self._build_learning_rate(learning_rate)

    def __setstate__(self, state: Options) -> None:
        """The first release's pickles lack `_has_momentum`."""
        super().__setstate__({"_has_momentum": _is_used(state.get("momentum", 0))} | state)


class SGD(_BuiltIn):
    """Gradient descent, with `momentum` if that is above 0. `Optimizer` has the options that all share.

    keras.optimizers.SGD(0.1, momentum=0.9)
    """

    momentum = Hyperparameter()

    def __init__(
        self, learning_rate: Rate = 0.01, momentum: float = 0.0, nesterov: bool = False,
        weight_decay: float | None = None, clipnorm: float | None = None, clipvalue: float | None = None,
        global_clipnorm: float | None = None, use_ema: bool = False, ema_momentum: float = 0.99,
        ema_overwrite_frequency: int | None = None, jit_compile: bool = True, name: str | None = "SGD",
        **kwargs: Unpack[OlderOptions],
    ) -> None:  # fmt: skip
        super().__init__(
            learning_rate, name, weight_decay, clipnorm, clipvalue, global_clipnorm, use_ema, ema_momentum,
            ema_overwrite_frequency, jit_compile, **kwargs,
        )  # fmt: skip
        if isinstance(momentum, int | float) and not 0 <= momentum <= 1:
            raise ValueError(f"`momentum` must be between 0 and 1, not {momentum}.")
        self.momentum, self.nesterov = momentum, nesterov
        self._has_momentum = _is_used(momentum)
        self._skips_rows = self._legacy and self._has_momentum

    def _slot_groups(self) -> Groups:
        return [{"momentum": 0}] * self._has_momentum if self._legacy else [{"m": 0}]

    def _rule(self, rows: Rows, step: int, **common: Unpack[Rates]) -> None:
        if not (self._has_momentum if self._legacy else self._number("momentum")):
            return rules.sgd([row[:2] for row in rows], **common)
        # Keras' velocity points downhill, and files hold it so.
        return rules.sgd(
            rows, lr=-1.0, momentum=self._number("momentum"), nesterov=self.nesterov, dampening=1 + common["lr"],
            shrink=common.get("shrink", 0),
        )  # fmt: skip


class _Moments(_BuiltIn):
    beta_1, beta_2 = Hyperparameter(), Hyperparameter()

    def _set_moments(self, beta_1: float, beta_2: float, epsilon: float | None) -> None:
        self.beta_1, self.beta_2, self.epsilon = beta_1, beta_2, 1e-7 if epsilon is None else epsilon

    def _slot_groups(self) -> Groups:
        return [{"m": 0, "v": 0}]

    def _numbers(self) -> Options:
        return {"betas": (self._number("beta_1"), self._number("beta_2")), "eps": self.epsilon}


class Adam(_Moments):
    """Steps by a moving mean of the gradients, over the root of one of their squares.

    `beta_1` and `beta_2` are what those means keep at each step. `Optimizer` has the options that all share.

        keras.optimizers.Adam(1e-3, clipnorm=1.0)
    """

    def __init__(
        self, learning_rate: Rate = 0.001, beta_1: float = 0.9, beta_2: float = 0.999, epsilon: float | None = 1e-7,
        amsgrad: bool = False, weight_decay: float | None = None, clipnorm: float | None = None,
        clipvalue: float | None = None, global_clipnorm: float | None = None, use_ema: bool = False,
        ema_momentum: float = 0.99, ema_overwrite_frequency: int | None = None, jit_compile: bool = True,
        name: str | None = "Adam", **kwargs: Unpack[OlderOptions],
    ) -> None:  # fmt: skip
        super().__init__(
            learning_rate, name, weight_decay, clipnorm, clipvalue, global_clipnorm, use_ema, ema_momentum,
            ema_overwrite_frequency, jit_compile, **kwargs,
        )  # fmt: skip
        self._set_moments(beta_1, beta_2, epsilon)
        self.amsgrad = amsgrad

    def _slot_groups(self) -> Groups:
        return super()._slot_groups() + [{"vhat": 0}] * self.amsgrad

    def _rule(self, rows: Rows, step: int, **common: Unpack[Rates]) -> None:
        rules.adam(rows, step=step, eps_before_debias=True, **self._numbers(), **common)


class AdamW(Adam):
    """Adam, with weights that shrink by `weight_decay` times the rate at each step."""

    def __init__(
        self, learning_rate: Rate = 0.001, weight_decay: float = 0.004, beta_1: float = 0.9, beta_2: float = 0.999,
        epsilon: float | None = 1e-7, amsgrad: bool = False, clipnorm: float | None = None,
        clipvalue: float | None = None, global_clipnorm: float | None = None, use_ema: bool = False,
        ema_momentum: float = 0.99, ema_overwrite_frequency: int | None = None, jit_compile: bool = True,
        name: str | None = "AdamW", **kwargs: Unpack[OlderOptions],
    ) -> None:  # fmt: skip
        super().__init__(
            learning_rate, beta_1, beta_2, epsilon, amsgrad, weight_decay, clipnorm, clipvalue, global_clipnorm,
            use_ema, ema_momentum, ema_overwrite_frequency, jit_compile, name, **kwargs,
        )  # fmt: skip


class Adamax(_Moments):
    """Adam, with a decaying maximum of the gradients' sizes as its divisor."""

    _skipped_rows_of_old = True

    def __init__(
        self, learning_rate: Rate = 0.001, beta_1: float = 0.9, beta_2: float = 0.999, epsilon: float | None = 1e-7,
        weight_decay: float | None = None, clipnorm: float | None = None, clipvalue: float | None = None,
        global_clipnorm: float | None = None, use_ema: bool = False, ema_momentum: float = 0.99,
        ema_overwrite_frequency: int | None = None, jit_compile: bool = True, name: str | None = "Adamax",
        **kwargs: Unpack[OlderOptions],
    ) -> None:  # fmt: skip
        super().__init__(
            learning_rate, name, weight_decay, clipnorm, clipvalue, global_clipnorm, use_ema, ema_momentum,
            ema_overwrite_frequency, jit_compile, **kwargs,
        )  # fmt: skip
        self._set_moments(beta_1, beta_2, epsilon)

    def _rule(self, rows: Rows, step: int, **common: Unpack[Rates]) -> None:
        rules.adamax(rows, step=step, eps_on="divisor", **self._numbers(), **common)


class Nadam(_Moments):
    """Adam with Nesterov's momentum."""

    _skipped_rows_of_old = True
    _stored_product: Variable | None = None  # the older form has it among its variables
    _warming = 1.0
    _product = (0, 1.0)  # a step, and the product of the momenta up to it

    def __init__(
        self, learning_rate: Rate = 0.001, beta_1: float = 0.9, beta_2: float = 0.999, epsilon: float | None = 1e-7,
        weight_decay: float | None = None, clipnorm: float | None = None, clipvalue: float | None = None,
        global_clipnorm: float | None = None, use_ema: bool = False, ema_momentum: float = 0.99,
        ema_overwrite_frequency: int | None = None, jit_compile: bool = True, name: str | None = "Nadam", *,
        schedule_decay: float = 0.004, **kwargs: Unpack[OlderOptions],
    ) -> None:  # fmt: skip
        super().__init__(
            learning_rate, name, weight_decay, clipnorm, clipvalue, global_clipnorm, use_ema, ema_momentum,
            ema_overwrite_frequency, jit_compile, **kwargs,
        )  # fmt: skip
        self._set_moments(beta_1, beta_2, epsilon)
        if self._legacy:  # it stores `schedule_decay` as `decay`, but never lowers its rate
            self._warming, self.decay = schedule_decay, 0.0

    def build(self, var_list: Sequence[Variable]) -> None:
        if self._legacy and self._stored_product is None:
            self._stored_product = self._new_variable(1.0, f"{self.name}/momentum_cache", Settings.floatx)
            self._variables = [self.iterations, self._stored_product]
        super().build(var_list)

    def _completed(self, weights: list[np.ndarray]) -> list[np.ndarray]:
        lacks_product = self._legacy and len(weights) == len(self.variables) - 1
        return [weights[0], np.ones((), np.float32), *weights[1:]] if lacks_product else weights

    def get_config(self) -> Options:
        return super().get_config() | ({"decay": self._warming} if self._legacy else {})

    def _rule_on_rows(self, row: Sequence[BaseTensor], indices: EagerTensor, step: int, lr: float) -> None:
        """The slots of all rows decay."""
        with ops.no_grad():
            moved = ops.copy(row[0])
            self._rule([(moved, *row[1:])], step, lr=lr)
            ops.setitem(row[0], indices, ops.take(moved, indices, axis=0))

    def _rule(self, rows: Rows, step: int, **common: Unpack[Rates]) -> None:
        reached, product = self._product if self._product[0] <= step else Nadam._product
        for each in range(reached + 1, step + 1):
            product *= rules.nadam_momentum(each, self._number("beta_1"), self._warming)
        self._product = step, product
        if self._stored_product is not None:
            self._stored_product.assign(product)
        rules.nadam(
            rows, step=step, momentum_product=product, momentum_decay=self._warming, **self._numbers(), **common
        )


class Lion(_BuiltIn):
    """Steps by the sign of a moving mean of the gradients."""

    beta_1, beta_2 = Hyperparameter(), Hyperparameter()

    def __init__(
        self, learning_rate: Rate = 1e-4, beta_1: float = 0.9, beta_2: float = 0.99, weight_decay: float | None = None,
        clipnorm: float | None = None, clipvalue: float | None = None, global_clipnorm: float | None = None,
        use_ema: bool = False, ema_momentum: float = 0.99, ema_overwrite_frequency: int | None = None,
        jit_compile: bool = True, name: str | None = "Lion", **kwargs: Unpack[OlderOptions],
    ) -> None:  # fmt: skip
        super().__init__(
            learning_rate, name, weight_decay, clipnorm, clipvalue, global_clipnorm, use_ema, ema_momentum,
            ema_overwrite_frequency, jit_compile, **kwargs,
        )  # fmt: skip
        self.beta_1, self.beta_2 = beta_1, beta_2

    def _slot_groups(self) -> Groups:
        return [{"momentum": 0}]

    def _rule(self, rows: Rows, step: int, **common: Unpack[Rates]) -> None:
        rare_rules.lion(rows, betas=(self._number("beta_1"), self._number("beta_2")), **common)


class RMSprop(_BuiltIn):
    """Divides the gradients by the root of a moving mean of their squares, which keeps the share `rho`."""

    rho, momentum = Hyperparameter(), Hyperparameter()

    def __init__(
        self, learning_rate: Rate = 0.001, rho: float = 0.9, momentum: float = 0.0, epsilon: float | None = 1e-7,
        centered: bool = False, weight_decay: float | None = None, clipnorm: float | None = None,
        clipvalue: float | None = None, global_clipnorm: float | None = None, use_ema: bool = False,
        ema_momentum: float = 0.99, ema_overwrite_frequency: int | None = 100, jit_compile: bool = True,
        name: str | None = "RMSprop", **kwargs: Unpack[OlderOptions],
    ) -> None:  # fmt: skip
        super().__init__(
            learning_rate, name, weight_decay, clipnorm, clipvalue, global_clipnorm, use_ema, ema_momentum,
            ema_overwrite_frequency, jit_compile, **kwargs,
        )  # fmt: skip
        self._has_momentum = _is_used(momentum)
        self._skips_rows = self._legacy and self._has_momentum
        self.rho, self.momentum, self.centered = rho, momentum, centered
        self.epsilon = 1e-7 if epsilon is None else epsilon

    def _slot_groups(self) -> Groups:
        square, mean = ("rms", "mg") if self._legacy else ("velocity", "average_gradient")
        return [
            {name: 0}
            for name, used in ((square, True), ("momentum", self._has_momentum), (mean, self.centered))
            if used
        ]

    def _rule(self, rows: Rows, step: int, **common: Unpack[Rates]) -> None:
        options: Options = {
            "decay": self._number("rho"),
            "eps": self.epsilon,
            "momentum": self._number("momentum"),
            "centered": self.centered,
        }
        inside = self._has_momentum or not self._legacy
        rules.rmsprop(rows, eps_inside_root=inside, rate_in_velocity=self._has_momentum, **options, **common)


class Adagrad(_BuiltIn):
    """Divides the gradients by the root of the sum of all their squares so far."""

    def __init__(
        self, learning_rate: Rate = 0.001, initial_accumulator_value: float = 0.1, epsilon: float | None = 1e-7,
        weight_decay: float | None = None, clipnorm: float | None = None, clipvalue: float | None = None,
        global_clipnorm: float | None = None, use_ema: bool = False, ema_momentum: float = 0.99,
        ema_overwrite_frequency: int | None = None, jit_compile: bool = True, name: str | None = "Adagrad",
        **kwargs: Unpack[OlderOptions],
    ) -> None:  # fmt: skip
        super().__init__(
            learning_rate, name, weight_decay, clipnorm, clipvalue, global_clipnorm, use_ema, ema_momentum,
            ema_overwrite_frequency, jit_compile, **kwargs,
        )  # fmt: skip
        self.initial_accumulator_value, self.epsilon = initial_accumulator_value, 1e-7 if epsilon is None else epsilon

    def _slot_groups(self) -> Groups:
        return [{"accumulator": self.initial_accumulator_value}]

    def _rule(self, rows: Rows, step: int, **common: Unpack[Rates]) -> None:
        rules.adagrad(rows, eps=self.epsilon, eps_inside_root=not self._legacy, **common)


class Adadelta(_BuiltIn):
    """Scales the gradients by the ratio of the recent steps' size to the recent gradients'."""

    rho = Hyperparameter()
    _skipped_rows_of_old = True

    def __init__(
        self, learning_rate: Rate = 0.001, rho: float = 0.95, epsilon: float | None = 1e-7,
        weight_decay: float | None = None, clipnorm: float | None = None, clipvalue: float | None = None,
        global_clipnorm: float | None = None, use_ema: bool = False, ema_momentum: float = 0.99,
        ema_overwrite_frequency: int | None = None, jit_compile: bool = True, name: str | None = "Adadelta",
        **kwargs: Unpack[OlderOptions],
    ) -> None:  # fmt: skip
        super().__init__(
            learning_rate, name, weight_decay, clipnorm, clipvalue, global_clipnorm, use_ema, ema_momentum,
            ema_overwrite_frequency, jit_compile, **kwargs,
        )  # fmt: skip
        self.rho, self.epsilon = rho, 1e-7 if epsilon is None else epsilon

    def _slot_groups(self) -> Groups:
        return [
            {"accum_grad": 0, "accum_var": 0} if self._legacy else {"accumulated_grad": 0, "accumulated_delta_var": 0}
        ]

    def _rule(self, rows: Rows, step: int, **common: Unpack[Rates]) -> None:
        rules.adadelta(rows, rho=self._number("rho"), eps=self.epsilon, **common)


class Adafactor(_BuiltIn):
    """Like Adam without momentum, but for a matrix it keeps only the mean squares of the rows and of the columns."""

    def __init__(
        self, learning_rate: Rate = 0.001, beta_2_decay: float = -0.8, epsilon_1: float = 1e-30,
        epsilon_2: float = 1e-3, clip_threshold: float = 1.0, relative_step: bool = True,
        weight_decay: float | None = None, clipnorm: float | None = None, clipvalue: float | None = None,
        global_clipnorm: float | None = None, use_ema: bool = False, ema_momentum: float = 0.99,
        ema_overwrite_frequency: int | None = None, jit_compile: bool = True, name: str | None = "Adafactor",
        **kwargs: Unpack[OlderOptions],
    ) -> None:  # fmt: skip
        """As in Keras, the rate never exceeds 1 / sqrt(step), whatever `relative_step` says."""
        super().__init__(
            learning_rate, name, weight_decay, clipnorm, clipvalue, global_clipnorm, use_ema, ema_momentum,
            ema_overwrite_frequency, jit_compile, **kwargs,
        )  # fmt: skip
        self.beta_2_decay, self.epsilon_1, self.epsilon_2 = beta_2_decay, epsilon_1, epsilon_2
        self.clip_threshold, self.relative_step = clip_threshold, relative_step

    def build(self, var_list: Sequence[Variable]) -> None:
        fresh = [variable for variable in var_list if id(variable) not in self._slots]
        super().build(var_list)
        for variable in fresh:
            sizes = variable.shape.as_list()
            factors = {"r": sizes[:-1], "c": sizes[:-2] + sizes[-1:]} if len(sizes) > 1 else {}
            for name, shape in (factors | {"v": sizes}).items():
                self._slots[id(variable)][name] = self.add_variable_from_reference(variable, name, shape)

    def _rule(self, rows: Rows, step: int, **common: Unpack[Rates]) -> None:
        """Files have a place for the whole variance of a matrix too, which no step reads."""
        rare_rules.adafactor(
            [row[:4] for row in rows], step=step, decay_power=self.beta_2_decay, eps=(self.epsilon_1, self.epsilon_2),
            limit=self.clip_threshold, eps_in_squares=True, **common,
        )  # fmt: skip


class Ftrl(_BuiltIn):
    """Follow the regularized leader, for large sparse linear models."""

    _skipped_rows_of_old = True

    def __init__(
        self, learning_rate: Rate = 0.001, learning_rate_power: float = -0.5, initial_accumulator_value: float = 0.1,
        l1_regularization_strength: float = 0.0, l2_regularization_strength: float = 0.0,
        l2_shrinkage_regularization_strength: float = 0.0, beta: float = 0.0, weight_decay: float | None = None,
        clipnorm: float | None = None, clipvalue: float | None = None, global_clipnorm: float | None = None,
        use_ema: bool = False, ema_momentum: float = 0.99, ema_overwrite_frequency: int | None = None,
        jit_compile: bool = True, name: str | None = "Ftrl", **kwargs: Unpack[OlderOptions],
    ) -> None:  # fmt: skip
        super().__init__(
            learning_rate, name, weight_decay, clipnorm, clipvalue, global_clipnorm, use_ema, ema_momentum,
            ema_overwrite_frequency, jit_compile, **kwargs,
        )  # fmt: skip
        self.learning_rate_power, self.initial_accumulator_value = learning_rate_power, initial_accumulator_value
        self.l1_regularization_strength = l1_regularization_strength
        self.l2_regularization_strength = l2_regularization_strength
        self.l2_shrinkage_regularization_strength, self.beta = l2_shrinkage_regularization_strength, beta

    def _slot_groups(self) -> Groups:
        return [{"accumulator": self.initial_accumulator_value, "linear": 0}]

    def _in_keras_order(self) -> list[Variable]:
        if not self._legacy:
            return super()._in_keras_order()
        return self._variables[:1] + [slot for slots in self._slots.values() for slot in slots.values()]

    def _rule(self, rows: Rows, step: int, **common: Unpack[Rates]) -> None:
        l1, l2 = self.l1_regularization_strength, self.l2_regularization_strength + self.beta / (2 * common["lr"])
        shrinkage = self.l2_shrinkage_regularization_strength
        rules.ftrl(rows, lr_power=self.learning_rate_power, l1=l1, l2=l2, l2_shrinkage=shrinkage, **common)
