"""The parts of `tf.contrib` that programs commonly use."""

from pangrad.dialects.kit import paths

_TF = "pangrad.dialects.tensorflow"
paths(
    __name__,
    {
        "distributions": "..distributions",
        "estimator": f"{_TF}.estimator._contrib",
        "feature_column": f"{_TF}.compat.v1.feature_column",
        "util": f"{_TF}.compat.v1",
        "keras": f"{_TF}.keras",
        "signal": f"{_TF}.signal",
        "tensorboard.plugins.projector": "._projector",
        "tpu": f"{_TF}.estimator._tpu",
        "tpu.python.tpu.tpu_config": f"{_TF}.estimator._tpu",
        "tpu.python.tpu.tpu_estimator": f"{_TF}.estimator._tpu",
        "tpu.python.tpu.tpu_optimizer": f"{_TF}.estimator._tpu",
    },
)
