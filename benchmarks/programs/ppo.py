"""Proximal policy optimization with Gaussian actions, on eight environments at once."""

import numpy as np
import torch
from torch import nn
from torch.distributions import Normal

torch.manual_seed(0)
rng = np.random.RandomState(0)


def network(outputs):
    return nn.Sequential(nn.Linear(17, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, outputs))


actor, critic, log_std = network(6), network(1), nn.Parameter(torch.zeros(1, 6))
parameters = [*actor.parameters(), *critic.parameters(), log_std]
optimizer = torch.optim.Adam(parameters, 3e-4, eps=1e-5)


def act(x, action=None):
    mean = actor(x)
    policy = Normal(mean, log_std.expand_as(mean).exp())
    action = policy.sample() if action is None else action
    return action, policy.log_prob(action).sum(1), policy.entropy().sum(1), critic(x).flatten()


observations, actions = torch.zeros(128, 8, 17), torch.zeros(128, 8, 6)
log_probs, rewards, values, advantages = (torch.zeros(128, 8) for _ in range(4))
for _ in range(18):
    with torch.no_grad():
        for t in range(128):
            observations[t] = torch.Tensor(rng.randn(8, 17))
            actions[t], log_probs[t], _, values[t] = act(observations[t])
            rewards[t] = torch.tensor(-np.square(actions[t].cpu().numpy()).mean(1))
        last = 0
        for t in reversed(range(127)):
            advantages[t] = last = rewards[t] + 0.99 * values[t + 1] - values[t] + 0.94 * last
    for _ in range(4):
        for batch in rng.permutation(1024).reshape(-1, 64):
            _, log_prob, entropy, value = act(observations.view(-1, 17)[batch], actions.view(-1, 6)[batch])
            ratio, gain = (log_prob - log_probs.view(-1)[batch]).exp(), advantages.view(-1)[batch]
            value_loss = ((value - gain - values.view(-1)[batch]) ** 2).mean()
            gain = (gain - gain.mean()) / (gain.std() + 1e-8)
            loss = torch.max(-gain * ratio, -gain * ratio.clamp(0.8, 1.2)).mean() - 0.01 * entropy.mean() + value_loss
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(parameters, 0.5)
            optimizer.step()
    print(loss.item())
