"""What holds state or runs Python's functions: variables, modules, tapes and `tf.function`."""
