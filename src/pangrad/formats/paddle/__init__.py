"""Paddle's inference programs, as protocol buffers or JSON, and the files of their weights."""
