import sys

import pangrad
from pangrad import distributed

distributed.barrier()
if distributed.rank() == 1:
    if sys.argv[1] == "raise":
        raise KeyError("the cause")
    if sys.argv[1] == "stray":
        distributed.all_reduce(pangrad.ones(3))
    sys.exit(7 if sys.argv[1] == "exit" else 0)
distributed.all_reduce(pangrad.ones(2))
print("went on")
