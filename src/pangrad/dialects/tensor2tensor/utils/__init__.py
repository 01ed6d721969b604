"""Registries, hyperparameters, metrics and the base of all models."""
