"""Generators of CUDA C."""
