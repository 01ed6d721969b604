"""Recording ops, so that they run together. Internal, but for `pangrad.jit`."""
