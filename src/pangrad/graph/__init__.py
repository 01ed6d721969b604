"""Graphs of ops: traces for export, and deferred graphs. Internal, but for `pangrad.jit`."""
