"""What `import tensorflow` gives under `--tf1`: `compat.v1`, with the switches and the version of 1.15."""

import sys

from pangrad.dialects.tensorflow._framework.context import Behavior
from pangrad.dialects.tensorflow.compat import v1

v1.disable_v2_behavior()
Behavior.release_1 = True
v1.__version__ = v1.VERSION = v1.version.VERSION = "1.15.5"

sys.modules[__name__] = v1
