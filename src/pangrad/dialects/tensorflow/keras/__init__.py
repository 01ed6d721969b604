"""Keras 2, as `tf.keras` and as `keras`. See docs/keras.md."""

from pangrad.dialects.declare import lazy, paths

__version__ = "2.15.0"

lazy(__name__, {"._inputs": ["Input"], "._models": ["Model", "Sequential"]})
paths(
    __name__,
    {
        "saving": "._saving",
        "experimental": ".optimizers.schedules",
        # The paths of Keras before it joined TensorFlow.
        "engine": "._engine",
        **{
            f"engine.{name}": "._engine" for name in ("base_layer", "input_layer", "sequential", "topology", "training")
        },
        "objectives": ".losses",
    },
)
