"""The lenet5 and mlp steps of workloads.py in JAX, with the whole step under `jax.jit`. Prints one JSON line."""

import json
import statistics
import sys
import time

import jax
import numpy as np
import optax


def dense(x, layers):
    for weight, bias in layers[:-1]:
        x = jax.nn.relu(x @ weight + bias)
    return x @ layers[-1][0] + layers[-1][1]


def lenet5(layers, x):
    for weight, bias in layers[:2]:
        x = jax.lax.conv_general_dilated(x, weight, (1, 1), "VALID", dimension_numbers=("NHWC", "HWIO", "NHWC"))
        x = jax.lax.reduce_window(jax.nn.relu(x + bias), -np.inf, jax.lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")
    return dense(x.reshape(len(x), -1), layers[2:])


WORKLOADS = {
    "lenet5": (
        lenet5,
        [(5, 5, 1, 6), (5, 5, 6, 16), (400, 120), (120, 84), (84, 10)],
        (32, 32, 32, 1),
        optax.sgd(1e-3, momentum=0.9),
    ),
    "mlp": (lambda layers, x: dense(x, layers), [(784, 100), (100, 10)], (64, 784), optax.adam(1e-3)),
}


def main():
    model, shapes, input_shape, optimizer = WORKLOADS[sys.argv[1]]
    rng = np.random.default_rng(0)
    layers = [
        (rng.standard_normal(shape, np.float32) / int(np.prod(shape[:-1])) ** 0.5, np.zeros(shape[-1], np.float32))
        for shape in shapes
    ]
    x, y = jax.device_put((rng.standard_normal(input_shape, np.float32), rng.integers(10, size=input_shape[0])))

    def loss_of(layers, x, y):
        return optax.softmax_cross_entropy_with_integer_labels(model(layers, x), y).mean()

    @jax.jit
    def step(layers, state, x, y):
        loss, grads = jax.value_and_grad(loss_of)(layers, x, y)
        updates, state = optimizer.update(grads, state)
        return optax.apply_updates(layers, updates), state, loss

    layers, state, _ = step(layers, optimizer.init(layers), x, y)
    times, deadline = [], time.perf_counter() + 2
    while (start := time.perf_counter()) < deadline:
        layers, state, loss = step(layers, state, x, y)
        loss.item()
        times.append(time.perf_counter() - start)
    print(json.dumps({"step_ms": 1e3 * statistics.median(times)}))


if __name__ == "__main__":
    main()
