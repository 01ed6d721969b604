"""Reading GraphDefs: TensorFlow's own nodes, and those that pangrad stored."""
