"""The base of all models: a problem's modalities around a `body`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.kit import hints
from pangrad.dialects.tensor2tensor._hparams import HParams
from pangrad.dialects.tensor2tensor._tf import tf
from pangrad.dialects.tensor2tensor.layers import common_hparams, common_layers, modalities
from pangrad.dialects.tensor2tensor.utils import _searching, decoding, learning_rate, optimize, registry
from pangrad.dialects.tensor2tensor.utils.hparams_lib import copy_hparams
from pangrad.dialects.tensor2tensor.utils.metrics import METRICS_FNS
from pangrad.dialects.tensorflow._framework.annotations import TensorLike

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._framework.annotations import InitializerLike
    from pangrad.dialects.tensorflow._framework.tensor import Tensor
    from pangrad.dialects.tensorflow._runtime.variables import Variable
    from pangrad.dialects.tensorflow.estimator._specs import EstimatorSpec

__all__ = ["T2TModel"]


class T2TModel(tf.Module):
    """A model whose subclass gives the `body`. Calling it on features gives the logits, and the losses by name."""

    REGISTERED_NAME: str | None = None

    def __init__(self, hparams: HParams, mode: str = "train", problem_hparams: HParams | None = None) -> None:
        super().__init__(name=self.REGISTERED_NAME or registry.default_name(type(self)))
        common_hparams.refuse_variants(hparams)
        self._problem_hparams: Any = problem_hparams or getattr(hparams, "problem_hparams", None)
        self._original_hparams = copy_hparams(hparams)
        if self._problem_hparams and len(set(self._problem_hparams.vocab_size.values())) > 1:
            self._original_hparams.shared_embedding_and_softmax_weights = False
        self.set_mode(mode)
        self._template = tf.make_template(self.name, self._forward)
        self._weights: dict[str, Variable] = {}  # where a Checkpoint finds them

    @property
    def hparams(self) -> HParams:
        return self._hparams

    @property
    def problem_hparams(self) -> HParams:
        return self._problem_hparams

    @property
    def is_training(self) -> bool:
        return bool(self._hparams.mode == "train")

    @property
    def has_input(self) -> bool:
        return not self._problem_hparams or "inputs" in self._problem_hparams.modality

    def set_mode(self, mode: str) -> None:
        self._hparams = copy_hparams(self._original_hparams)
        self._hparams.add_hparam("mode", mode)
        for name in () if self.is_training else self._hparams.values():
            if name.endswith("dropout") or name == "label_smoothing":
                setattr(self._hparams, name, 0.0)

    def __call__(self, features: dict[str, Tensor]) -> tuple[Any, dict[str, Any]]:
        """The logits, and the losses by name."""
        result: tuple[Any, dict[str, Any]] = self._template(features)
        return result

    def _forward(self, features: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        scope = tf.get_variable_scope()
        scope.set_initializer(_initializer(self._hparams))
        scope.set_custom_getter(self._tracked)
        spaces = ("input_space_id", "target_space_id") if self._problem_hparams else ()
        features = {name: [getattr(self._problem_hparams, name)] for name in spaces} | features
        logits, losses = self.model_fn({name: tf.convert_to_tensor(x) for name, x in features.items()})
        return logits, {name: _mean(loss) for name, loss in sorted(losses.items())}

    def _tracked(self, getter: Callable[..., Variable], name: str, **options: Any) -> Variable:
        variable = getter(name=name, **options)
        key = name.removeprefix(self._template.variable_scope.name + "/")
        if key not in self._weights:
            self._weights[key] = variable
        return variable

    def model_fn(self, features: dict[str, Tensor]) -> tuple[Any, dict[str, Any]]:
        embedded = self.bottom(features)
        with tf.variable_scope("body"):
            output = self.body(embedded)
        output, losses = output if isinstance(output, tuple) else (output, 0.0)
        if not isinstance(losses, dict):
            losses = {"extra": sum(map(_mean, losses)) if isinstance(losses, list | tuple) else losses}
        if "training" in losses:
            return output, losses
        logits = self.top(output, features)
        return logits, losses | {"training": 0.0 if self._hparams.mode == "infer" else self.loss(logits, features)}

    def bottom(self, features: dict[str, Tensor]) -> dict[str, Tensor]:
        embedded = dict(features)
        for name in sorted(self._problem_hparams.modality.keys() & features) if self._problem_hparams else ():
            modality = self._modality(name)
            with tf.variable_scope(modality.name):
                embedded[name] = modality.bottom(features[name], is_target=name == "targets")
            embedded[f"{name}_raw"] = features[name]
        return embedded

    def body(self, features: dict[str, Tensor]) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define `body`.")

    @hints("features")
    def top(self, body_output: Tensor, features: dict[str, Tensor]) -> Tensor:
        if not self._problem_hparams:
            return body_output
        modality = self._modality("targets")
        with tf.variable_scope(modality.name):
            return modality.top(body_output)

    def loss(self, logits: TensorLike, features: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        """The summed loss, and the sum of the weights."""
        if not self._problem_hparams:
            return tf.constant(0.0), tf.constant(1.0)
        if "targets_mask" in features:
            raise UnsupportedError("pangrad's T2TModel has no `targets_mask`. Override `loss`.")
        smoothing, weights_fn = self._hparams.label_smoothing, self._modality("targets").weights
        total, count = common_layers.padded_cross_entropy(logits, features["targets"], smoothing, weights_fn)
        return total * self._problem_hparams.loss_multiplier, count

    @hints("use_tpu")
    def infer(
        self, features: dict[str, Tensor], decode_length: int = 50, beam_size: int = 1, top_beams: int = 1,
        alpha: float = 0.0, use_tpu: bool = False,
    ) -> dict[str, Any]:  # fmt: skip
        """The likeliest class, or a sequence that is at most `decode_length` longer than the inputs."""
        inputs = tf.convert_to_tensor(features["inputs"])
        inputs = inputs[(..., *[None] * (4 - inputs.shape.rank))]
        batch, length = common_layers.shape_list(inputs)[:2]
        if self._problem_hparams.modality["targets"] == modalities.ModalityType.CLASS_LABEL:
            logits, _ = self(features | {"inputs": inputs, "targets": tf.zeros([batch, 1, 1, 1], tf.int64)})
            return {"outputs": tf.argmax(logits, -1), "logits": logits, "scores": None}
        if not self.has_input:
            raise UnsupportedError("pangrad decodes only problems that have inputs.")
        repeated = features | {"inputs": tf.repeat(inputs, beam_size, 0)}

        def next_logits(ids: Tensor) -> Tensor:
            return self(repeated | {"targets": tf.pad(ids, [[0, 0], [0, 1]])[..., None, None]})[0][:, -1, 0, 0]

        if beam_size == 1:
            outputs, scores = _searching.greedy(next_logits, batch, length + decode_length)
        else:
            found = _searching.beams(next_logits, batch, length + decode_length, beam_size, alpha, top_beams == 1)
            outputs, scores = (x[:, 0] if top_beams == 1 else x[:, :top_beams] for x in found)
        return {"outputs": outputs, "scores": scores}

    @staticmethod
    @hints("use_tpu")
    def make_estimator_model_fn(
        model_name: str, hparams: HParams, decode_hparams: HParams | None = None, use_tpu: bool = False
    ) -> Callable[..., EstimatorSpec]:
        def model_fn(features: dict[str, Tensor], labels: object, mode: str) -> EstimatorSpec:
            model = registry.model(model_name)(hparams, mode)
            if mode == tf.estimator.ModeKeys.PREDICT:
                return model._predicting(features, decode_hparams or decoding.decode_hparams())
            logits, losses = model(features)
            loss = tf.add_n(list(losses.values()))
            if mode == tf.estimator.ModeKeys.EVAL:
                return tf.estimator.EstimatorSpec(mode, loss=loss, eval_metric_ops=model._metrics(logits, labels))
            step = optimize.optimize(loss, learning_rate.learning_rate_schedule(model.hparams), model.hparams)
            return tf.estimator.EstimatorSpec(mode, loss=loss, train_op=step)

        return model_fn

    def _predicting(self, features: dict[str, Tensor], settings: HParams) -> EstimatorSpec:
        top_beams = settings.beam_size if settings.return_beams else 1
        found = self.infer(features, settings.extra_length, settings.beam_size, top_beams, settings.alpha)
        given = {"outputs": found["outputs"], "scores": found["scores"], "inputs": features["inputs"]}
        return tf.estimator.EstimatorSpec("infer", {name: x for name, x in given.items() if x is not None})

    def _metrics(self, logits: Tensor, labels: Tensor) -> dict[str, tuple[Tensor, Tensor]]:
        problem, weights = self._hparams.problem, self._modality("targets").weights
        return {
            f"metrics-{problem.name}/targets/{name}": tf.metrics.mean(*METRICS_FNS[name](logits, labels, weights))
            for name in problem.eval_metrics()
        }

    def _modality(self, feature: str) -> Any:
        kind = self._problem_hparams.modality[feature]
        return modalities.BY_TYPE[kind](self._hparams, self._problem_hparams.vocab_size[feature])


def _mean(loss: Tensor | float | tuple[Tensor, Tensor]) -> Tensor | float:
    return loss[0] / tf.maximum(loss[1], 1.0) if isinstance(loss, tuple) else tf.reduce_mean(loss)


def _initializer(hparams: HParams) -> InitializerLike:
    name, gain = hparams.initializer, hparams.initializer_gain
    match name:
        case None | "" | "xavier":
            return tf.glorot_uniform_initializer()
        case "orthogonal":
            return tf.orthogonal_initializer(gain)
        case "uniform":
            return tf.random_uniform_initializer(-0.1 * gain, 0.1 * gain)
        case "normal_unit_scaling" | "uniform_unit_scaling":
            return tf.variance_scaling_initializer(gain, "fan_avg", name.partition("_")[0])
    raise ValueError(f"Unrecognized initializer: {name}")
