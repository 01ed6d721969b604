"""Q-learning from a replay memory, with a target network that is updated softly."""

import copy
import random
from collections import deque

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(0)
random.seed(0)
policy = nn.Sequential(nn.Linear(8, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU(), nn.Linear(128, 4))
target, memory = copy.deepcopy(policy), deque(maxlen=5000)
optimizer = torch.optim.AdamW(policy.parameters(), 1e-4, amsgrad=True)
state = torch.randn(1, 8)
for step in range(1500):
    with torch.no_grad():
        action = (
            policy(state).max(1).indices.view(1, 1) if random.random() > 0.3 else torch.tensor([[random.randrange(4)]])
        )
    following = torch.tensor([random.gauss(0, 1) for _ in range(8)]).unsqueeze(0)
    memory.append((state, action, following, torch.tensor([random.random()])))
    state = following
    if len(memory) < 64:
        continue
    states, actions, followers, rewards = map(torch.cat, zip(*random.sample(memory, 64), strict=True))
    with torch.no_grad():
        expected = rewards + 0.99 * target(followers).max(1).values
    loss = F.smooth_l1_loss(policy(states).gather(1, actions), expected.unsqueeze(1))
    optimizer.zero_grad()
    loss.backward()
    nn.utils.clip_grad_value_(policy.parameters(), 100)
    optimizer.step()
    for old, new in zip(target.parameters(), policy.parameters(), strict=True):
        old.data.copy_(0.005 * new.data + 0.995 * old.data)
    if step % 20 == 0:
        print(loss.item())
