"""MindIR: `operators` runs MindSpore's primitives as a file names them, and `writing` makes them of the engine's."""
