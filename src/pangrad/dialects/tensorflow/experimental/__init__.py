"""`tf.experimental`."""
