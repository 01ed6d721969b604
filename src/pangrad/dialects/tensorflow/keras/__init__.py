"""Keras 2, as `tf.keras` and as `keras`. See docs/keras.md."""

from pangrad.dialects.declare import lazy

__version__ = "2.15.0"

lazy(__name__, {"._inputs": ["Input"]})
