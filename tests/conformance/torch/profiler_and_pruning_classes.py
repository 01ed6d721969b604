"""The profiler's schedule, ranges, tables and traces; and pruning by a method of the program's own."""
import json
import tempfile
from pathlib import Path

import torch
from torch import nn, profiler
from torch.nn.utils import prune

torch.manual_seed(0)
model, x = nn.Sequential(nn.Linear(8, 16), nn.ReLU()), torch.randn(4, 8)
with profiler.profile(record_shapes=True, with_flops=True, profile_memory=True, with_stack=True) as session:
    with profiler.record_function("outer"):
        for _ in range(2):
            with profiler.record_function("inner"):
                model(x)
averages = {event.key: event for event in session.key_averages()}
outer, inner = averages["outer"], averages["inner"]
print(outer.count, inner.count, outer.cpu_time_total >= inner.cpu_time_total > inner.self_cpu_time_total)
print(sum(event.flops for event in averages.values()), any([4, 8] in e.input_shapes for e in session.events()))
table = session.key_averages(group_by_input_shape=True).table(sort_by="cpu_time_total", row_limit=3)
print([word in table for word in ("outer", "Self CPU %", "# of Calls", "Input Shapes", "CPU Mem", "Self CPU time total")])

plan = profiler.schedule(skip_first=1, wait=1, warmup=1, active=2, repeat=2)
print([plan(step).name for step in range(11)])
with tempfile.TemporaryDirectory() as folder:
    with profiler.profile(schedule=plan, on_trace_ready=profiler.tensorboard_trace_handler(folder)) as session:
        for _ in range(11):
            model(x).sum().backward()
            session.step()
    for path in sorted(Path(folder).iterdir()):
        names = [event["name"] for event in json.loads(path.read_text())["traceEvents"]]
        print(path.suffixes[-3:], sorted(name for name in names if name.startswith("ProfilerStep")))
with torch.autograd.profiler.profile() as session:
    torch.autograd.profiler.record_function("decorated")(model)(x)
print("decorated" in session.key_averages().table())


class EveryOther(prune.BasePruningMethod):
    PRUNING_TYPE = "unstructured"

    def compute_mask(self, t, default_mask):
        mask = default_mask.clone()
        mask.view(-1)[::2] = 0
        return mask


layer = nn.Linear(4, 4)
weight = layer.weight
prune.ln_structured(layer, "weight", 1, 2, 0)
EveryOther.apply(layer, "weight")
prune.random_structured(layer, "weight", 1, 0)
(hook,) = layer._forward_pre_hooks.values()
print([type(method).__name__ for method in hook], layer.weight_mask)
print(prune.remove(layer, "weight").weight is weight, prune.L1Unstructured(0.5).prune(torch.arange(4.0)))
