"""Kernels for primitives, one package a device, and the passes that they share. Internal."""
