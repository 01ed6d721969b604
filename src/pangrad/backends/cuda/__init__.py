"""The back end for NVIDIA GPUs, on CuPy."""
