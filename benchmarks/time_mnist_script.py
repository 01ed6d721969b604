"""Time mnist_script.py, start-up included, under PyTorch and under `pangrad run`. Use an idle machine.

The first run of each is reported apart: it fills the system's file cache and, for pangrad, the cache of kernels.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from pangrad.formats.idx import read_idx, write_idx
from pangrad.vision.datasets.mnist import find_idx

SCRIPT = Path(__file__).with_name("mnist_script.py")


def unpack(source, root):
    """Lay the files out as torchvision wants them."""
    raw = root / "MNIST" / "raw"
    raw.mkdir(parents=True)
    for prefix in ("train", "t10k"):
        files = find_idx(source, train=prefix == "train") or sys.exit(f"{source} lacks the {prefix} IDX files.")
        for path, kind in zip(files, ("images-idx3", "labels-idx1"), strict=True):
            write_idx(raw / f"{prefix}-{kind}-ubyte", read_idx(path))


def timed(command):
    start = time.perf_counter()
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return time.perf_counter() - start, output.splitlines()[-1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="a Python that has torch and torchvision")
    parser.add_argument("folder", type=Path, help="a folder with MNIST's or Fashion-MNIST's four IDX files")
    parser.add_argument("--runs", type=int, default=3, help="runs of each after the first (default: 3)")
    args = parser.parse_args()
    launchers = {"PyTorch": [args.python], "pangrad": [sys.executable, "-m", "pangrad", "run"]}
    with tempfile.TemporaryDirectory() as root:
        unpack(args.folder, Path(root))
        rounds = [
            {name: timed([*start, SCRIPT, root]) for name, start in launchers.items()} for _ in range(args.runs + 1)
        ]
    medians = {name: statistics.median(runs[name][0] for runs in rounds[1:] or rounds) for name in launchers}
    for name, (first, last_line) in rounds[0].items():
        print(f"{name}: {medians[name]:.2f} s (first run {first:.2f} s), {last_line}")
    print(f"PyTorch's time / pangrad's: {medians['PyTorch'] / medians['pangrad']:.2f}")


if __name__ == "__main__":
    main()
