"""`keras` is the very same module as `tensorflow.keras`."""

import sys

from pangrad.dialects.names import is_tf1
from pangrad.dialects.tensorflow import keras

if is_tf1():  # even if the program never imports `tensorflow`
    from pangrad.dialects.tensorflow.compat import _release1  # noqa: F401

sys.modules[__name__] = keras
