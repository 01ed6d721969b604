"""Keras 2, as `tf.keras` and as `keras`. See docs/keras.md."""

from pangrad.dialects.kit import ON_FIRST_USE, paths

if ON_FIRST_USE:
    from pangrad.dialects.tensorflow.keras import (
        activations,
        applications,
        backend,
        callbacks,
        constraints,
        datasets,
        export,
        initializers,
        layers,
        losses,
        metrics,
        mixed_precision,
        models,
        optimizers,
        preprocessing,
        regularizers,
        saving,
        utils,
    )
    from pangrad.dialects.tensorflow.keras._models import Model, Sequential
    from pangrad.dialects.tensorflow.keras.layers._inputs import Input

__version__ = "2.15.0"

paths(
    __name__,
    {
        "experimental": ".optimizers.schedules",
        # The paths of Keras before it joined TensorFlow.
        "engine": "._engine",
        "engine.base_layer": "._engine",
        "engine.input_layer": "._engine",
        "engine.network": "._engine",
        "engine.sequential": "._engine",
        "engine.topology": "._engine",
        "engine.training": "._engine",
        "estimator": "pangrad.dialects.tensorflow.estimator._from_keras",
        "objectives": ".losses",
        "wrappers.scikit_learn": "._scikit_learn",
    },
)
