"""Types, memory, dispatch and autograd. Internal."""
