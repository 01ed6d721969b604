"""Time a LeNet-5 step (batch 32, momentum) through MindSpore's TrainOneStepCell, beside the native recorded step."""

import statistics
import sys
import timeit

import numpy as np

import pangrad
from pangrad.dialects import mindspore as ms

LIMIT, ROUNDS, STEPS = 1.3, 15, 50


def lenet(nn, conv, dense):
    features = [conv(1, 6, 5), nn.ReLU(), nn.MaxPool2d(2, 2), conv(6, 16, 5), nn.ReLU(), nn.MaxPool2d(2, 2)]
    return [*features, nn.Flatten(), dense(400, 120), nn.ReLU(), dense(120, 84), nn.ReLU(), dense(84, 10)]


def native_step(images, labels):
    nn = pangrad.nn
    net = nn.Sequential(*lenet(nn, lambda *sizes: nn.Conv2d(*sizes, bias=False), nn.Linear))
    optimizer = pangrad.optim.SGD(net.parameters(), lr=0.01, momentum=0.9)
    images, labels = pangrad.tensor(images), pangrad.tensor(labels)

    @pangrad.jit
    def step():
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(net(images), labels)
        loss.backward()
        optimizer.step()
        return loss

    return step


def dialect_step(images, labels):
    nn = ms.nn
    net = nn.SequentialCell(lenet(nn, lambda *sizes: nn.Conv2d(*sizes, pad_mode="valid"), nn.Dense))
    with_loss = nn.WithLossCell(net, nn.SoftmaxCrossEntropyWithLogits(sparse=True, reduction="mean"))
    cell = nn.TrainOneStepCell(with_loss, nn.Momentum(net.trainable_params(), 0.01, 0.9)).set_train()
    images, labels = ms.Tensor(images), ms.Tensor(labels)
    return lambda: cell(images, labels)


def main():
    random = np.random.default_rng(0)
    batch = random.random((32, 1, 32, 32), np.float32), random.integers(0, 10, 32, np.int32)
    steps = native_step(*batch), dialect_step(*batch)
    rounds = [[timeit.timeit(step, number=STEPS) / STEPS for step in steps] for _ in range(ROUNDS + 1)]
    native, dialect = map(statistics.median, zip(*rounds[1:], strict=True))  # the first round compiles
    print(f"pangrad.jit {native * 1e3:.3f} ms, TrainOneStepCell {dialect * 1e3:.3f} ms")
    print(f"ratio {dialect / native:.2f}, limit {LIMIT}")
    return dialect / native > LIMIT


if __name__ == "__main__":
    sys.exit(main())
