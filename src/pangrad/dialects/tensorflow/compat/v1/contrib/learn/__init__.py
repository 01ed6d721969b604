"""What programs use of `tf.contrib.learn`: its preprocessing of text, and the names of the modes."""

from __future__ import annotations

from pangrad.dialects.kit import paths

_MNIST = "pangrad.dialects.tensorflow.compat.v1.examples.tutorials.mnist.input_data"


class ModeKeys:
    """The modes in which a model is built."""

    TRAIN, EVAL, INFER = "train", "eval", "infer"


paths(
    __name__,
    {
        "datasets.mnist": _MNIST,
        "python.learn": ".",
        "python.learn.datasets.mnist": _MNIST,
        "python.learn.preprocessing": ".preprocessing",
        "python.learn.preprocessing.text": ".preprocessing",
        "python.learn.preprocessing.categorical_vocabulary": ".preprocessing",
    },
)
