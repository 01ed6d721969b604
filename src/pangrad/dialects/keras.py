"""`keras` is the very same module as `tensorflow.keras`."""

import sys

from pangrad.dialects.tensorflow import keras

sys.modules[__name__] = keras
