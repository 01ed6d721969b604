"""Tensor2Tensor: problems, models and hyperparameters by name. See docs/tfds-and-t2t.md."""
