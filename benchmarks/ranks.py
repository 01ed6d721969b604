"""Time resnet20's training on one and two one-core ranks, with the same global batch. Use an idle machine.

pangrad runs its Trainer, and DistributedDataParallel as PyTorch does. Prints a table for docs/performance.md.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time

BATCH, SHAPE, WARM_UP = 128, (3, 32, 32), 5


def report(rank, times):
    if rank == 0:
        print(
            json.dumps(
                1e3 * statistics.median(b - a for a, b in zip(times[WARM_UP:], times[WARM_UP + 1 :], strict=False))
            )
        )


def time_trainer(options):
    import pangrad
    from pangrad import distributed, nn, optim, train, vision

    class Clock(train.Callback):
        def on_step_end(self, loop):
            times.append(time.perf_counter())

    times, model = [], vision.models.CifarResNet(20, 10, 3, 16)
    batch = pangrad.random.normal((BATCH, *SHAPE)), pangrad.arange(BATCH) % 10
    optimizer = optim.SGD(model.parameters(), 1e-3, momentum=0.9)
    synchronized = options.worker == "synchronized"
    trainer = train.Trainer(model, nn.CrossEntropyLoss(), optimizer, callbacks=[Clock()], sync_batch_norm=synchronized)
    trainer.fit([batch] * (WARM_UP + options.steps), progress=False)
    report(distributed.rank(), times)


def time_ddp(options):
    import torch
    import torch.distributed as dist
    import workloads

    rank, size = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
    torch.set_num_threads(1)
    model = workloads.resnet20()
    if size > 1:
        dist.init_process_group("gloo")
        model = torch.nn.parallel.DistributedDataParallel(model)
    x, y = torch.randn(BATCH // size, *SHAPE), torch.arange(BATCH // size) % 10
    times, optimizer = [], torch.optim.SGD(model.parameters(), 1e-3, momentum=0.9)
    for _ in range(WARM_UP + options.steps):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(x), y).backward()
        optimizer.step()
        times.append(time.perf_counter())
    report(rank, times)


def step_ms(launcher, ranks, worker, options):
    command = [*launcher, str(ranks), __file__, "--worker", worker, "--steps", str(options.steps)]
    environment = os.environ | {"PANGRAD_THREADS": "1", "OMP_NUM_THREADS": "1"}
    printed = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout
    return json.loads(printed.splitlines()[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--torch", metavar="PYTHON", help="a Python that has PyTorch")
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--worker", choices=["local", "synchronized", "ddp"], help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.worker:
        return (time_ddp if options.worker == "ddp" else time_trainer)(options)

    ours = [sys.executable, "-m", "pangrad", "run", "--ranks"]
    rows = {
        "pangrad Trainer": (ours, "local"),
        "pangrad Trainer, synchronized BatchNorm": (ours, "synchronized"),
        "pangrad DistributedDataParallel": (ours, "ddp"),
    }
    if options.torch:
        torchrun = [options.torch, "-m", "torch.distributed.run", "--master-addr", "127.0.0.1", "--nproc-per-node"]
        rows["PyTorch DistributedDataParallel"] = (torchrun, "ddp")
    print("| resnet20, global batch 128 | One rank, ms a step | Two ranks | Speed-up |\n| --- | --- | --- | --- |")
    for name, (launcher, worker) in rows.items():
        rounds = [[step_ms(launcher, ranks, worker, options) for ranks in (1, 2)] for _ in range(options.rounds)]
        one, two = map(statistics.median, zip(*rounds, strict=True))
        print(f"| {name} | {one:.1f} | {two:.1f} | {one / two:.2f} |", flush=True)


if __name__ == "__main__":
    main()
