"""Files to and from NumPy arrays and plain records, one format a module. Nothing here knows of tensors."""
