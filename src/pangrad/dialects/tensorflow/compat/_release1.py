"""What `import tensorflow` gives under `--tf1`: `compat.v1`, with the switches and the version of 1.15."""

import importlib
import sys

from pangrad.dialects.tensorflow._framework.context import Behavior
from pangrad.dialects.tensorflow.compat import v1

v1.disable_v2_behavior()
Behavior.release_1 = True
v1.__version__ = v1.VERSION = vars(importlib.import_module(f"{v1.__name__}.version"))["VERSION"] = "1.15.5"

sys.modules[__name__] = v1
