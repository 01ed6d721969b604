"""The training step that the hyperparameters describe."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensor2tensor._hparams import HParams
from pangrad.dialects.tensor2tensor._tf import tf
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._runtime.variables import Variable
from pangrad.dialects.tensorflow.compat.v1._spellings import only_default

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.compat.v1.train._optimizer import Optimizer

__all__ = ["optimize"]


def _optimizer(hparams: HParams, rate: Tensor) -> Optimizer:
    adam = hparams.optimizer_adam_beta1, hparams.optimizer_adam_beta2, hparams.optimizer_adam_epsilon
    match hparams.optimizer.lower():
        case "adam":
            return tf.contrib.opt.LazyAdamOptimizer(rate, *adam)
        case "true_adam" | "trueadam":
            return tf.train.AdamOptimizer(rate, *adam)
        case "momentum":
            momentum, nesterov = hparams.optimizer_momentum_momentum, hparams.optimizer_momentum_nesterov
            return tf.train.MomentumOptimizer(rate, momentum, use_nesterov=nesterov)
        case "sgd":
            return tf.train.GradientDescentOptimizer(rate)
        case "adagrad":
            return tf.train.AdagradOptimizer(rate)
    raise UnsupportedError(f"pangrad trains with adam, true_adam, momentum, sgd or adagrad, not {hparams.optimizer!r}.")


@public(hints=("use_tpu",))
def optimize(
    loss: Tensor, learning_rate: Tensor, hparams: HParams, use_tpu: bool = False,
    variables: Sequence[Variable] | None = None,
) -> Tensor:  # fmt: skip
    """A tensor that takes a step on the loss plus `hparams.weight_decay` for all but the biases."""
    only_default("optimize", weight_noise=hparams.weight_noise or None)
    if hparams.weight_decay:
        weights = [x for x in tf.trainable_variables() if not (x.shape.rank == 1 and x.name.endswith("bias:0"))]
        loss += hparams.weight_decay * tf.add_n([tf.nn.l2_loss(x) for x in weights])
    return tf.contrib.layers.optimize_loss(
        loss, tf.train.get_or_create_global_step(), learning_rate, _optimizer(hparams, learning_rate),
        hparams.grad_noise_scale, clip_gradients=hparams.clip_grad_norm or None, variables=variables, name="training",
    )  # fmt: skip
