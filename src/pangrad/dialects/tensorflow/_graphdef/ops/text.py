"""Strings, lookup tables and parsing."""
