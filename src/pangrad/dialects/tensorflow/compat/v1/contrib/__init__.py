"""The parts of `tf.contrib` that programs commonly use."""

from pangrad.dialects.kit import paths

_V1 = __name__.rpartition(".")[0]
_MNIST = f"{_V1}.examples.tutorials.mnist.input_data"
paths(
    __name__,
    {
        "learn.datasets.mnist": _MNIST,
        "learn.python.learn.datasets.mnist": _MNIST,
        "layers.python.layers": ".layers",
        "rnn.python.ops.rnn_cell": ".rnn",
        "framework.python.ops": ".framework",
        "distributions": "..distributions",
        "keras": "pangrad.dialects.tensorflow.keras",
    },
)
