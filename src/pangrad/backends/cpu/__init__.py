"""The CPU back end: kernels generated with LLVM. Its parts, and LLVM, load when the first op runs."""
