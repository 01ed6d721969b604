"""What the examples of TensorFlow 1 offered to other programs."""
