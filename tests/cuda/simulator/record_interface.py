"""Write cupy/interface.txt: the names, parameters and ufunc loops that real CuPy shares with NumPy and SciPy.

Run it with a Python that has the real CuPy (no GPU is needed), as `python -P record_interface.py`.
"""

import inspect
import re
from pathlib import Path

import cupy
import cupyx.scipy.special
import numpy


def parameters(function):
    try:
        listed = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # compiled code states its signature on the docstring's first line
        found = re.match(r"[\w.]+\((.*)\)", function.__doc__ or "")
        if not found:
            return None
        typed = [re.split("[=:]", part)[0].split() for part in re.sub(r"\(.*?\)", "", found[1]).split(",")]
        return [words[-1] for words in typed if words and words[-1] not in ("self", "/")]
    stars = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    return [stars.get(each.kind, "") + each.name for each in listed if each.name != "self"]


def describe(value):
    if isinstance(value, cupy.ufunc):
        return ["ufunc", *(loop for loop in value.types if re.fullmatch(r"[?bBhHiIlLqQefdFD>-]+", loop))]
    if isinstance(value, type) or not callable(value):
        return ["value"]
    names = parameters(value)
    return ["function", *(["*args", "**kwargs"] if names is None else names)]


SPACES = {
    "cupy": (cupy, numpy),
    "linalg": (cupy.linalg, numpy.linalg),
    "fft": (cupy.fft, numpy.fft),
    "stride_tricks": (cupy.lib.stride_tricks, numpy.lib.stride_tricks),
    "ndarray": (cupy.ndarray, numpy.ndarray),
    "special": (cupyx.scipy.special, cupyx.scipy.special),
}

if __name__ == "__main__":
    lines = [f"# Written by record_interface.py from CuPy {cupy.__version__}: space, name, kind, parameters or loops."]
    for space, (real, original) in SPACES.items():
        for name in dir(original):
            if not name.startswith("_") and hasattr(real, name) and not inspect.ismodule(getattr(real, name)):
                lines.append(" ".join([space, name, *describe(getattr(real, name))]))
    (Path(__file__).parent / "cupy" / "interface.txt").write_text("\n".join(lines) + "\n")
