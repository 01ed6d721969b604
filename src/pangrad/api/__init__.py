"""The native tensor class, and the modules that `pangrad` presents as its own."""
