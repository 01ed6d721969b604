"""`slim.nets`: networks for pictures, with the names that their published checkpoints use."""
