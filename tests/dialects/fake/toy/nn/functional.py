import math
from typing import Any


def relu(x: Any):
    return (x + math.fabs(x)) / 2
