"""Setting up a training run."""

import random

import numpy as np

from pangrad.dialects.tensor2tensor._tf import tf
from pangrad.dialects.tensor2tensor.utils.hparams_lib import add_problem_hparams, create_hparams
from pangrad.dialects.tensorflow._framework.op import public

__all__ = ["add_problem_hparams", "create_hparams", "set_random_seed"]


@public
def set_random_seed(seed: int) -> None:
    """Seed TensorFlow, Python and NumPy."""
    tf.set_random_seed(seed)
    random.seed(seed)
    np.random.seed(seed)
