"""The lowest layer: element types, shapes, tensors, the `op` decorator and graphs."""
