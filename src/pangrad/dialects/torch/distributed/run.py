"""torchrun's command line, for one machine: `pangrad run -m torch.distributed.run --nproc-per-node 2 train.py`."""

from __future__ import annotations

import argparse
import os

from pangrad.distributed.launching import become_ranks

__all__: list[str] = []


def main() -> None:
    """Start the ranks that the command line asks for."""
    parser = argparse.ArgumentParser(prog="torch.distributed.run", description=__doc__)
    parser.add_argument("--nproc-per-node", "--nproc_per_node", type=int, default=1)
    parser.add_argument("--nnodes", default="1")
    parser.add_argument("-m", "--module", action="store_true")
    parser.add_argument("--standalone", action="store_true", help="always so")
    for name in ("master-addr", "master-port", "node-rank", "rdzv-id", "rdzv-backend", "rdzv-endpoint"):
        parser.add_argument(f"--{name}", f"--{name.replace('-', '_')}", help="not used: ranks meet through MPI")
    parser.add_argument("program", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    if options.nnodes not in ("1", "1:1"):
        parser.error("on several machines, start the program with `mpiexec -n RANKS pangrad run SCRIPT`")
    os.environ.update(RANK="0", LOCAL_RANK="0", WORLD_SIZE="1", LOCAL_WORLD_SIZE="1")  # several ranks set their own
    become_ranks(options.nproc_per_node, ["-m", "pangrad", "run", *["-m"] * options.module, *options.program])


if __name__ == "__main__":
    main()
