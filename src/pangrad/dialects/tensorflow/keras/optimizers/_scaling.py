"""Loss scaling, which keeps small gradients from rounding to zero in float16."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Self

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import Float, Int
from pangrad.dialects.tensorflow._framework.op import Opaque, op
from pangrad.dialects.tensorflow._framework.placement import on_host
from pangrad.dialects.tensorflow._framework.tensor import Operators, Tensor
from pangrad.dialects.tensorflow.keras._configs import serialize_keras_object
from pangrad.dialects.tensorflow.keras._kinds import AnyTensor, Config, CustomObjects, Effect, Options
from pangrad.dialects.tensorflow.keras.optimizers._base import Optimizer, Trained, aggregated, on_values
from pangrad.dialects.tensorflow.keras.optimizers._stored import optimizer_from
from pangrad.optim.scaling import LossScale

if TYPE_CHECKING:
    import numpy as np

    from pangrad.dialects.tensorflow._runtime.gradients import Gradient
    from pangrad.dialects.tensorflow._runtime.variables import Variable


@op("UpdateLossScale", result=lambda *_: None, stateful=True, gradient=False, runs="on host")
def _update_scale(variables: Opaque, factor: Float, good_steps: Int, interval: int, finite: bool) -> None:
    scale = LossScale(factor, interval=interval, good_steps=good_steps, least=1.0)
    scale.update(finite)
    for variable, value in zip(variables, (scale.factor, scale.good_steps), strict=True):
        variable.assign(value)


class _DynamicScale:
    """Halves after a step that overflows, and doubles after `growth_steps` that don't."""

    def __init__(self, optimizer: Optimizer, initial: float, growth_steps: int) -> None:
        self.growth_steps = growth_steps
        with on_host():
            self.current = optimizer._new_variable(initial, "current_loss_scale", "float32")
            self.good_steps = optimizer._new_variable(0, "good_steps", "int64")

    def update(self, finite: bool) -> Effect:
        with on_host():
            return _update_scale(
                (self.current, self.good_steps), self.current, self.good_steps, self.growth_steps, finite
            )

    def _checkpoint_children(self) -> dict[str, object]:
        return {"current_loss_scale": self.current, "good_steps": self.good_steps}


class LossScaleOptimizer(Optimizer):
    """Scales the loss for float16, and skips the steps whose gradients overflow.

    The rate, the count and the slots are those of `inner_optimizer`.
    """

    def __init__(
        self, inner_optimizer: Optimizer, dynamic: bool = True, initial_scale: float | None = None,
        dynamic_growth_steps: int | None = None,
    ) -> None:  # fmt: skip
        if not isinstance(inner_optimizer, Optimizer) or isinstance(inner_optimizer, LossScaleOptimizer):
            raise TypeError(f"`inner_optimizer` must be a Keras optimizer that doesn't scale, not {inner_optimizer!r}.")
        if not dynamic and (initial_scale is None or dynamic_growth_steps is not None):
            raise ValueError("With `dynamic=False`, give an `initial_scale` and no `dynamic_growth_steps`.")
        if initial_scale is not None and not initial_scale > 0:
            raise ValueError(f"`initial_scale` must be positive, not {initial_scale}.")
        initial, steps = float(initial_scale or 2**15), (dynamic_growth_steps or 2000) if dynamic else None
        vars(self).update(
            inner_optimizer=inner_optimizer, dynamic=dynamic, initial_scale=initial, dynamic_growth_steps=steps,
            _scale=steps and _DynamicScale(inner_optimizer, initial, steps),
        )  # fmt: skip

    def __getattr__(self, name: str) -> Any:
        if name == "inner_optimizer":
            raise AttributeError(name)
        return getattr(self.inner_optimizer, name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self.inner_optimizer, name, value)

    @property
    def _legacy(self) -> bool:  # type: ignore[override]
        return bool(self.inner_optimizer._legacy)

    @property
    def loss_scale(self) -> Tensor:
        return tf.convert_to_tensor(self._scale.current if self.dynamic else self.initial_scale)

    @property
    def dynamic_counter(self) -> Variable | None:
        return self._scale.good_steps if self.dynamic else None

    def build(self, var_list: Sequence[Variable]) -> None:
        self.inner_optimizer.build(var_list)

    def _in_keras_order(self) -> list[Variable]:
        return self.inner_optimizer._in_keras_order()

    def _completed(self, weights: list[np.ndarray]) -> list[np.ndarray]:
        return self.inner_optimizer._completed(weights)

    def _slot_groups(self) -> list[dict[str, float]]:
        return self.inner_optimizer._slot_groups()

    def get_scaled_loss(self, loss: Any) -> Any:
        if callable(loss):
            return lambda: self.get_scaled_loss(loss())
        return loss * tf.cast(self.loss_scale, loss.dtype)

    def get_unscaled_gradients(self, grads: Iterable[Gradient | None]) -> list[Gradient | None]:
        factor = 1 / self.loss_scale
        return [x if x is None else on_values(lambda values: values * tf.cast(factor, values.dtype), x) for x in grads]

    def compute_gradients(
        self, loss: Tensor | Callable[[], Tensor], var_list: Trained, tape: tf.GradientTape | None = None
    ) -> list[tuple[Gradient | None, Variable]]:
        if callable(loss) or tape is None:
            scaled = self.get_scaled_loss(loss)
        else:
            with tape:
                scaled = self.get_scaled_loss(loss)
        pairs = self.inner_optimizer.compute_gradients(scaled, var_list, tape)
        return list(zip(self.get_unscaled_gradients([grad for grad, _ in pairs]), [x for _, x in pairs], strict=True))

    def get_gradients(self, loss: Operators, params: Sequence[Variable]) -> list[Gradient | None]:
        return self.get_unscaled_gradients(self.inner_optimizer.get_gradients(self.get_scaled_loss(loss), params))

    def apply_gradients(
        self, grads_and_vars: Iterable[tuple[AnyTensor, Variable]], name: str | None = None,
        skip_gradients_aggregation: bool = False, *, experimental_aggregate_gradients: bool = True,
    ) -> Effect:  # fmt: skip
        """A step whose gradients overflowed changes no weight, but is counted."""
        inner = self.inner_optimizer
        pairs = aggregated(grads_and_vars, skip_gradients_aggregation or not experimental_aggregate_gradients)
        grads = [tf.convert_to_tensor(grad) for grad, _ in pairs if grad is not None]
        if not self.dynamic or not grads:
            return inner.apply_gradients(pairs, skip_gradients_aggregation=True)
        inner._require_slots(pairs)

        def step(finite: bool) -> Tensor:
            done = (
                inner.apply_gradients(pairs, skip_gradients_aggregation=True)
                if finite
                else inner.iterations.assign_add(1)
            )
            with tf.control_dependencies([done, self._scale.update(finite)]):
                return tf.identity(inner.iterations)

        finite = tf.reduce_all([tf.reduce_all(tf.math.is_finite(grad)) for grad in grads])
        return tf.cond(finite, lambda: step(True), lambda: step(False))

    def _checkpoint_children(self) -> dict[str, object]:
        return self.inner_optimizer._checkpoint_children() | ({"loss_scale": self._scale} if self.dynamic else {})

    def get_config(self) -> Options:
        options = {name: getattr(self, name) for name in ("dynamic", "initial_scale", "dynamic_growth_steps")}
        return {"inner_optimizer": serialize_keras_object(self.inner_optimizer), **options}

    @classmethod
    def from_config(cls, config: Config, custom_objects: CustomObjects = None) -> Self:
        return cls(**{**config, "inner_optimizer": optimizer_from(config["inner_optimizer"], custom_objects)})
