"""`tf.contrib.opt`: further optimizers."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework.annotations import Nested, TensorLike
from pangrad.dialects.tensorflow._framework.context import default_session
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.symbolic import Operation
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._runtime.variables import Variable
from pangrad.dialects.tensorflow._sessions.session import Session
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.compat.v1.train import AdamOptimizer, MomentumOptimizer, Optimizer

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._ops.slices import IndexedSlices
    from pangrad.dialects.tensorflow._runtime.gradients import Gradient
    from pangrad.dialects.tensorflow._sessions.session import Feeds

__all__ = [
    "AdamWOptimizer", "DecoupledWeightDecayExtension", "LazyAdamOptimizer", "MomentumWOptimizer",
    "MovingAverageOptimizer", "NadamOptimizer", "ScipyOptimizerInterface", "extend_with_decoupled_weight_decay",
]  # fmt: skip


class LazyAdamOptimizer(AdamOptimizer):
    """Adam that leaves alone the rows that a sparse gradient leaves out."""

    _skips_rows = True


class NadamOptimizer(AdamOptimizer):
    """Adam that looks ahead, as Nesterov's momentum does."""

    def _settings(self) -> dict[str, Any]:
        return super()._settings() | {"nesterov": True}


class DecoupledWeightDecayExtension(Optimizer):
    """Listed before an optimizer among a class's bases, it takes the share `weight_decay` off the weights each step."""

    def __init__(self, weight_decay: TensorLike, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._weight_decay = weight_decay

    @hints("gate_gradients", "aggregation_method", "colocate_gradients_with_ops")
    def minimize(
        self, loss: TensorLike, global_step: Variable | None = None, var_list: Nested = None, gate_gradients: int = 1,
        aggregation_method: int | None = None, colocate_gradients_with_ops: bool = False, name: str | None = None,
        grad_loss: TensorLike | None = None, decay_var_list: Collection[Variable] | None = None,
    ) -> Operation | Any:  # fmt: skip
        pairs = self.compute_gradients(loss, var_list, grad_loss=grad_loss)
        return self.apply_gradients(pairs, global_step, name, decay_var_list)

    def apply_gradients(
        self, grads_and_vars: Iterable[tuple[Gradient, Variable]], global_step: Variable | None = None,
        name: str | None = None, decay_var_list: Collection[Variable] | None = None,
    ) -> Operation | Any:  # fmt: skip
        pairs, chosen = list(grads_and_vars), set(map(id, decay_var_list or ()))
        with tf.control_dependencies([grad for grad, _ in pairs if grad is not None]):
            decays = [self._decay(grad, x) for grad, x in pairs if grad is not None and (not chosen or id(x) in chosen)]
        with tf.control_dependencies(decays):
            return super().apply_gradients(pairs, global_step, name)

    def _decay(self, grad: Tensor | IndexedSlices, variable: Variable) -> Variable | Tensor:
        share = tf.cast(self._call_if_callable(self._weight_decay), variable.dtype)
        if not isinstance(grad, tf.IndexedSlices):
            return variable.assign_sub(share * variable)
        rows = tf.unique(grad.indices)[0]
        return variable.scatter_sub(tf.IndexedSlices(share * tf.gather(variable, rows), rows))


@public
def extend_with_decoupled_weight_decay(base_optimizer: type[Optimizer]) -> type[Optimizer]:
    """A class like this one, which takes `weight_decay` as its first argument."""

    class OptimizerWithDecoupledWeightDecay(DecoupledWeightDecayExtension, base_optimizer):  # type: ignore[valid-type,misc]
        pass

    return OptimizerWithDecoupledWeightDecay


class AdamWOptimizer(DecoupledWeightDecayExtension, AdamOptimizer):
    """Adam, whose weights also decay by a share that the learning rate has no part in."""

    def __init__(
        self, weight_decay: TensorLike, learning_rate: TensorLike = 0.001, beta1: TensorLike = 0.9,
        beta2: TensorLike = 0.999, epsilon: TensorLike = 1e-8, use_locking: bool = False, name: str = "AdamW",
    ) -> None:  # fmt: skip
        super().__init__(weight_decay, learning_rate, beta1, beta2, epsilon, use_locking, name)


class MomentumWOptimizer(DecoupledWeightDecayExtension, MomentumOptimizer):
    """Momentum, whose weights also decay by a share that the learning rate has no part in."""

    def __init__(
        self, weight_decay: TensorLike, learning_rate: TensorLike, momentum: TensorLike, use_locking: bool = False,
        name: str = "MomentumW", use_nesterov: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(weight_decay, learning_rate, momentum, use_locking, name, use_nesterov)


class MovingAverageOptimizer(Optimizer):
    """An optimizer that also keeps a moving average of each variable, after each step."""

    @hints("sequential_update")
    def __init__(
        self, opt: Optimizer, average_decay: float = 0.9999, num_updates: TensorLike | None = None,
        sequential_update: bool = True,
    ) -> None:  # fmt: skip
        super().__init__(False, "MovingAverage")
        self._optimizer, self._averages = opt, v1.train.ExponentialMovingAverage(average_decay, num_updates)
        self._partners: dict[int, Variable] = {}

    def apply_gradients(
        self, grads_and_vars: Iterable[tuple[Gradient, Variable]], global_step: Variable | None = None,
        name: str | None = None,
    ) -> Operation | Any:  # fmt: skip
        pairs = list(grads_and_vars)
        variables = [x for grad, x in pairs if grad is not None]
        with tf.control_dependencies([step := self._optimizer.apply_gradients(pairs, global_step, name)]):
            averaged = self._averages.apply(variables)
        for x in variables:
            self._partners[id(x)] = average = self._averages._averages[x.ref()]
            self._partners[id(average)] = x
        return tf.group(step, averaged, name="train_with_avg")

    def swapping_saver(self, var_list: Nested = None, name: str = "swapping_saver", **kwargs: Any) -> v1.train.Saver:
        """A Saver that writes each variable's average under the variable's name, and the other way round."""
        if not self._partners:
            raise RuntimeError("Must call apply_gradients or minimize before creating the swapping_saver")
        named = var_list if isinstance(var_list, dict) else {x.op.name: x for x in var_list or v1.global_variables()}
        return v1.train.Saver({key: self._partners.get(id(x), x) for key, x in named.items()}, name=name, **kwargs)


class ScipyOptimizerInterface:
    """Minimizes a loss with `scipy.optimize.minimize`, by default with L-BFGS-B, in one call of `minimize`."""

    def __init__(
        self, loss: Tensor, var_list: Sequence[Variable] | None = None, equalities: Sequence[Tensor] | None = None,
        inequalities: Sequence[Tensor] | None = None, var_to_bounds: Mapping[Any, Any] | None = None,
        **optimizer_kwargs: Any,
    ) -> None:  # fmt: skip
        self._variables = variables = v1.trainable_variables() if var_list is None else list(var_list)
        self.optimizer_kwargs, self._loss = optimizer_kwargs, self._with_gradient(loss)
        self._constraints = [
            (kind, self._with_gradient(x))
            for kind, given in (("eq", equalities), ("ineq", inequalities))
            for x in given or ()
        ]
        self._bounds = var_to_bounds and [
            pair
            for x in variables
            for pair in zip(
                *(np.broadcast_to(end, x.shape.as_list()).flat for end in var_to_bounds.get(x, (-np.inf, np.inf))),
                strict=True,
            )
        ]
        self._packed, self._fed = _packed(variables), v1.placeholder(tf.float64, [None])
        parts = tf.split(self._fed, [x.shape.num_elements() for x in variables])
        self._assign = tf.group(
            [x.assign(tf.reshape(tf.cast(part, x.dtype), x.shape)) for x, part in zip(variables, parts, strict=True)]
        )

    def _with_gradient(self, y: Tensor) -> list[Tensor]:
        return [tf.cast(y, tf.float64), _packed(tf.gradients(y, self._variables, unconnected_gradients="zero"))]

    def minimize(
        self, session: Session | None = None, feed_dict: Feeds | None = None,
        fetches: Sequence[Tensor] | None = None, step_callback: Callable[[np.ndarray], object] | None = None,
        loss_callback: Callable[..., object] | None = None, **run_kwargs: Any,
    ) -> None:  # fmt: skip
        """`loss_callback` gets the values of `fetches` at each evaluation, and `step_callback` each new point."""
        import scipy.optimize

        run: Callable[..., Nested] = functools.partial((session or default_session()).run, **run_kwargs)

        def at(point: np.ndarray, tensors: Nested) -> Nested:
            run(self._assign, {self._fed: point})
            return run(tensors, feed_dict)

        def objective(point: np.ndarray) -> Nested:
            (loss, gradient), fetched = at(point, [self._loss, list(fetches or ())])
            if loss_callback:
                loss_callback(*fetched)
            return loss, gradient

        constraints = [
            {"type": kind, "fun": functools.partial(at, tensors=value), "jac": functools.partial(at, tensors=gradient)}
            for kind, (value, gradient) in self._constraints
        ]
        options = {"method": "L-BFGS-B", "bounds": self._bounds, "constraints": constraints} | self.optimizer_kwargs
        found = scipy.optimize.minimize(objective, run(self._packed), jac=True, callback=step_callback, **options)
        run(self._assign, {self._fed: found.x})


def _packed(tensors: Iterable[TensorLike]) -> Tensor:
    return tf.concat([tf.cast(tf.reshape(x, [-1]), tf.float64) for x in tensors], 0)
