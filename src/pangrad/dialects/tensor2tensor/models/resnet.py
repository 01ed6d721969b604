"""Residual networks (He, Zhang, Ren and Sun). Layers are numbered as they are made, so their order names them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pangrad.dialects.kit import publish
from pangrad.dialects.tensor2tensor._hparams import HParams
from pangrad.dialects.tensor2tensor._tf import tf
from pangrad.dialects.tensor2tensor.layers import common_hparams
from pangrad.dialects.tensor2tensor.utils import registry, t2t_model
from pangrad.dialects.tensorflow._framework.op import public

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._framework.tensor import Tensor

__all__ = [
    "Resnet", "resnet_18", "resnet_34", "resnet_50", "resnet_101", "resnet_base", "resnet_cifar_15", "resnet_cifar_32",
]  # fmt: skip


@registry.register_model
class Resnet(t2t_model.T2TModel):
    """A residual network for classifying pictures."""

    def body(self, features: dict[str, Tensor]) -> Tensor | tuple[Tensor, dict[str, Tensor | float]]:
        """`use_nchw` changes neither the weights nor the result, so the layout is always NHWC."""
        hparams = self.hparams
        common_hparams.refuse_variants(hparams, {"use_td": False})
        if hparams.block_fn not in ("residual", "bottleneck"):
            raise ValueError(f"hparams.block_fn is 'residual' or 'bottleneck', not {hparams.block_fn!r}.")
        x = _conv(features["inputs"], hparams.filter_sizes[0], 7, 1 if hparams.is_cifar else 2)
        x = tf.nn.relu(self._norm(x))
        if not hparams.is_cifar:
            x = tf.layers.max_pooling2d(x, 3, 2, "same")
        for stage in range(3 if hparams.is_cifar else 4):
            filters, blocks = hparams.filter_sizes[stage + 1], hparams.layer_sizes[stage]
            for number in range(blocks):
                stride = 2 if stage and not number else 1
                if hparams.block_fn == "residual":
                    x = self._residual(x, filters, stride, first=not number)
                else:
                    width = filters * hparams.bottleneck_ratios[stage]
                    x = self._bottleneck(x, filters, width, stride, first=not number, last=0 < number == blocks - 1)
        return self._classified(x, features) if hparams.is_cifar else x

    def infer(self, features: dict[str, Tensor], *args: Any, **kwargs: Any) -> dict[str, Any]:
        scores = tf.nn.log_softmax(super().infer(features, *args, **kwargs)["logits"][:, 0, 0, 0])
        return {"outputs": tf.argmax(scores, -1), "scores": tf.reduce_max(scores, -1)}

    def _norm(self, x: Tensor, scale: float = 1.0) -> Tensor:
        start = tf.constant_initializer(scale)
        return tf.layers.batch_normalization(
            x, momentum=0.9, epsilon=1e-5, gamma_initializer=start, training=self.is_training
        )

    def _residual(self, x: Tensor, filters: int, stride: int, first: bool) -> Tensor:
        hidden = tf.nn.relu(self._norm(x))
        shortcut = self._norm(_conv(hidden, filters, 1, stride)) if first else x
        hidden = tf.nn.relu(self._norm(_conv(hidden, filters, 3, stride)))
        return _conv(hidden, filters, 3) + shortcut

    def _bottleneck(self, x: Tensor, filters: int, width: int, stride: int, first: bool, last: bool) -> Tensor:
        shortcut = self._norm(_conv(x, width, 1, stride)) if first else x
        hidden = tf.nn.relu(self._norm(_conv(x, filters, 1)))
        hidden = tf.nn.relu(self._norm(_conv(hidden, filters, 3, stride)))
        return tf.nn.relu(self._norm(_conv(hidden, width, 1), scale=0.0 if last else 1.0) + shortcut)

    def _classified(self, x: Tensor, features: dict[str, Tensor]) -> tuple[Tensor, dict[str, Tensor | float]]:
        """The CIFAR networks have their own top, with a loss that is not smoothed and is 0 outside training."""
        classes = self.problem_hparams.vocab_size["targets"]
        logits, loss = tf.layers.Dense(classes, name="logits")(tf.reduce_mean(x, [1, 2])), 0.0
        if self.is_training:
            loss = tf.losses.sparse_softmax_cross_entropy(tf.reshape(features["targets_raw"], [-1]), logits)
        return tf.reshape(logits, [-1, 1, 1, 1, classes]), {"training": loss}


def _conv(x: Tensor, filters: int, size: int, stride: int = 1) -> Tensor:
    if stride > 1 and size > 1:  # SAME would pad according to the image's size
        x = tf.pad(x, [[0, 0], [size // 2] * 2, [size // 2] * 2, [0, 0]])
    padding, start = "same" if stride == 1 else "valid", tf.variance_scaling_initializer()
    return tf.layers.conv2d(x, filters, size, stride, padding, use_bias=False, kernel_initializer=start)


@public
def resnet_base() -> HParams:
    """The settings that all residual networks start from."""
    return common_hparams.changed(
        common_hparams.basic_params1(),
        block_fn="bottleneck", layer_sizes=[3, 4, 6, 3], filter_sizes=[64, 64, 128, 256, 512],
        bottleneck_ratios=[4, 4, 4, 4], is_cifar=False, use_nchw=True, use_td=False,
        initializer="normal_unit_scaling", initializer_gain=2.0, batch_size=128, weight_decay=1e-4, clip_grad_norm=0.0,
        optimizer="Momentum", optimizer_momentum_nesterov=True,
        learning_rate=0.4, learning_rate_decay_scheme="cosine", learning_rate_cosine_cycle_steps=120_000,
    )  # fmt: skip


@public
@registry.register_hparams
def resnet_18() -> HParams:
    """18 layers in plain blocks."""
    return common_hparams.changed(resnet_34(), layer_sizes=[2, 2, 2, 2])


@public
@registry.register_hparams
def resnet_34() -> HParams:
    """34 layers in plain blocks."""
    return common_hparams.changed(resnet_base(), block_fn="residual")


@public
@registry.register_hparams
def resnet_50() -> HParams:
    """50 layers in bottleneck blocks."""
    return resnet_base()


@public
@registry.register_hparams
def resnet_101() -> HParams:
    """101 layers in bottleneck blocks."""
    return common_hparams.changed(resnet_base(), layer_sizes=[3, 4, 23, 3])


@public
@registry.register_hparams
def resnet_cifar_15() -> HParams:
    """Two blocks in each of three stages, for small pictures."""
    return common_hparams.changed(resnet_34(), is_cifar=True, layer_sizes=[2, 2, 2], filter_sizes=[16, 32, 64, 128])


@public
@registry.register_hparams
def resnet_cifar_32() -> HParams:
    """Five blocks in each of three stages, for small pictures."""
    return common_hparams.changed(resnet_cifar_15(), layer_sizes=[5, 5, 5])


publish("tensor2tensor.models.resnet", Resnet)
