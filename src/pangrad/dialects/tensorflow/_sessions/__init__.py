"""What runs and stores a 1.x graph, and which Keras and 2.x need too. `compat.v1` gives it its public names."""
