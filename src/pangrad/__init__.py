"""pangrad."""
