"""An optimizer and a OneCycleLR state, pickled when pangrad held counts as numbers and phases as their ends, go on."""

import math
import pickle
from pathlib import Path

import torch

saved = pickle.loads((Path(__file__).parent / "files/one_cycle_by_pangrad.pickle").read_bytes())
optimizer = saved["optimizer"]
schedule = torch.optim.lr_scheduler.OneCycleLR(torch.optim.Adam([torch.nn.Parameter(torch.ones(1))]), 1.0, 30)
schedule.optimizer = optimizer
schedule.load_state_dict(saved["schedule"])
(param,) = optimizer.param_groups[0]["params"]
param.grad = torch.ones(1)
optimizer.step()
schedule.step()
# What the release that wrote the file gave at this step.
assert math.isclose(param.item(), -2.284954, rel_tol=1e-5) and math.isclose(schedule.get_last_lr()[0], 0.388742, rel_tol=1e-5)
