import os

import torch
import torch.distributed as dist

dist.init_process_group("gloo")
total = torch.tensor(int(os.environ["LOCAL_RANK"]) + 1)
dist.all_reduce(total)
print("checked" if total == 3 else total)
