"""Stable-Baselines3: four algorithms learn, are saved and loaded, and learn on."""

from stable_baselines3 import A2C, DQN, PPO, SAC

replaying = dict(learning_starts=16, batch_size=8, buffer_size=100)
for algorithm, task, options in [
    (PPO, "CartPole-v1", dict(n_steps=16, batch_size=8, n_epochs=2)),
    (A2C, "Pendulum-v1", {}),
    (DQN, "CartPole-v1", replaying),
    (SAC, "Pendulum-v1", replaying),
]:
    agent = algorithm("MlpPolicy", task, seed=1, device="cpu", policy_kwargs={"net_arch": [8]}, **options).learn(32)
    agent.save("agent")
    agent = algorithm.load("agent", agent.env, device="cpu").learn(24)
    action, _ = agent.predict(agent.env.reset())
    print(algorithm.__name__, action.tolist(), [f"{x.abs().sum():.4f}" for x in agent.policy.parameters()])
