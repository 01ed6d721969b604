"""Runs `pangrad ARGUMENTS...` again and again, killing it with SIGKILL at random moments, until it finishes.

It first makes an unbroken run, with no workers, in `unbroken`. The other runs are forks, which saves their start-up.
Prints how each of them was killed.
"""

import itertools
import os
import random
import signal
import sys
import threading

from pangrad import nn
from pangrad.cli import main
from pangrad.train import pictures

ARGUMENTS = sys.argv[1:]
random_moments = random.Random(0)


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def on_call(owner, name, count, action):
    function, calls = getattr(owner, name), itertools.count(1)

    def wrapper(*arguments):
        if next(calls) == count:
            action()
        return function(*arguments)

    setattr(owner, name, wrapper)


def arm(moment, count, delay):
    if moment == "in a step":
        on_call(nn.Dropout, "forward", count, kill)
    elif moment == "before a sync":
        on_call(os, "fsync", 4 + count, kill)  # the first four are for run.json and metrics.jsonl
    elif moment == "before a rename":
        on_call(os, "replace", 2 + (count + 1) // 2, kill)
    elif moment == "by the clock":
        on_call(nn.Dropout, "forward", 2, threading.Timer(delay, kill).start)


def run_once(moment):
    count, delay = random_moments.randint(2, 5), random_moments.uniform(0, 0.02)
    if not (child := os.fork()):
        try:
            arm(moment, count, delay)
            os._exit(main([*ARGUMENTS, "--output", "broken", "--workers", "2", "--checkpoint-every", "2"]))
        finally:
            os._exit(70)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


pictures.can_draw = lambda: False
assert main([*ARGUMENTS, "--output", "unbroken"]) == 0
for moment in ["in a step", "before a sync", "before a rename", "by the clock"] * 3:
    sys.stdout.flush()
    status = run_once(moment)
    assert status in (0, -signal.SIGKILL), status
    if status:
        print("killed", moment, flush=True)
assert run_once(None) == 0
