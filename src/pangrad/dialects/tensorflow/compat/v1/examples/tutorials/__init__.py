"""What the tutorials of TensorFlow 1 offered to other programs."""
