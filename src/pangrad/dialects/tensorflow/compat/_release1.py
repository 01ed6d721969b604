"""What `import tensorflow` gives under `--tf1`: `compat.v1`, with the switches and the version of 1.15."""

import sys

import numpy as np

from pangrad.dialects.tensorflow._context import Behavior
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.compat.v1._renaming import renamed

v1.disable_v2_behavior()
Behavior.release_1 = True
v1.__version__ = v1.VERSION = v1.version.VERSION = "1.15.5"

# Programs for 1.15 were written for the NumPy of its day: they use these names, and print lists of scalars.
vars(np).update(int=int, float=float, object=object, str=str, Inf=np.inf, NaN=np.nan, product=np.prod)
vars(np).update(asscalar=lambda array: array.item(), reshape=renamed(np.reshape, newshape="shape"))
np.set_printoptions(legacy="1.25")

sys.modules[__name__] = v1
