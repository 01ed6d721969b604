"""Settings of GPUs."""
