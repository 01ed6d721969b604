"""What `tf.random` has only in 1.x."""

from pangrad.dialects.tensorflow.compat.v1._sources import multinomial, set_random_seed

__all__ = ["multinomial", "set_random_seed"]
