"""An actor and critic act one step at a time, and learn after each episode."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch.distributions import Categorical

torch.manual_seed(0)
rng = np.random.RandomState(0)
body, actor, critic = nn.Linear(4, 128), nn.Linear(128, 2), nn.Linear(128, 1)
optimizer = torch.optim.Adam(nn.ModuleList([body, actor, critic]).parameters(), 3e-3)
for _ in range(120):
    state, saved, rewards = rng.randn(4) * 0.05, [], []
    for _ in range(rng.randint(20, 80)):
        hidden = F.relu(body(torch.from_numpy(state).float()))
        policy = Categorical(F.softmax(actor(hidden), dim=-1))
        action = policy.sample()
        saved.append((policy.log_prob(action), critic(hidden)))
        state = 0.95 * state + 0.1 * (action.item() - 0.5) + 0.02 * rng.randn(4)
        rewards.append(1 - abs(state[0]))
    total, returns = 0, []
    for reward in reversed(rewards):
        total = reward + 0.99 * total
        returns.insert(0, total)
    returns = torch.tensor(returns, dtype=torch.float32)
    returns = (returns - returns.mean()) / (returns.std() + 1e-7)
    losses = []
    for (log_prob, value), gain in zip(saved, returns, strict=True):
        losses.append(-log_prob * (gain - value.item()) + F.smooth_l1_loss(value, torch.tensor([gain])))
    loss = torch.stack(losses).sum()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    print(loss.item())
