"""What `import tensorflow` gives: the dialect itself, with scalars printed as by the NumPy that 2.15 requires."""

import sys

import numpy as np

import pangrad.dialects.tensorflow as tf

np.set_printoptions(legacy="1.25")

sys.modules[__name__] = tf
