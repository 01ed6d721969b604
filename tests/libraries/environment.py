"""Make the environment in which the programs here run: `python environment.py FOLDER`.

It sees this Python's packages, and adds stand-ins for PyTorch and the pinned libraries, in the way that a user would.
"""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path


def create(folder):
    """An environment that has what this one has, and takes new packages for itself. The result is its Python."""
    venv.create(folder, clear=True, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": str(folder)}))
    (packages / "outer.pth").write_text(f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})\n")
    return Path(folder) / "bin" / "python"


if __name__ == "__main__":
    python, requirements = create(sys.argv[1]), Path(__file__).with_name("requirements.txt")
    subprocess.run([python, "-m", "pangrad", "provide", "torch", "torchvision"], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", "--no-compile", "-r", requirements], check=True)
