"""Generators of kernels. Each writes one loop nest, and knows nothing of tensors or threads."""
