"""Check that the dependencies, with the extra `all`, resolve to wheels on each system. Nothing is installed."""

import itertools
import os
import subprocess
import sys
from pathlib import Path

PYTHONS = ("3.11", "3.12", "3.13", "3.14")
SYSTEMS = (
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
    "aarch64-apple-darwin",
    "x86_64-apple-darwin",
    "x86_64-pc-windows-msvc",
)
UNSUPPORTED = {("x86_64-apple-darwin", "3.14")}  # llvmlite has no wheel


def resolves(system, python):
    command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", Path(__file__).parents[2] / "pyproject.toml"]
    command += ["--extra", "all", "--only-binary", ":all:", "--python-platform", system, "--python-version", python]
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0"}
    status = subprocess.run(command, env=environment, stdout=subprocess.DEVNULL).returncode
    print(system, python, "FAILED" if status else "ok", flush=True)
    return not status


if __name__ == "__main__":
    found = [resolves(*pair) for pair in itertools.product(SYSTEMS, PYTHONS) if pair not in UNSUPPORTED]
    sys.exit(not all(found))
