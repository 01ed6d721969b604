"""Training-step workloads, written once in PyTorch's API so that one file times both engines.

    python workloads.py lenet5 --mode eager            # with PyTorch installed
    pangrad run workloads.py lenet5 --mode compiled    # the same file on pangrad

Prints one JSON line: the median step time, the time to the first step, peak memory and the
first losses. Weights and data come from NumPy, so the losses must agree between engines.
"""

import argparse
import json
import resource
import statistics
import time

STARTED = time.perf_counter()

import numpy as np  # noqa: E402
import torch  # noqa: E402
import torch.nn.functional as F  # noqa: E402
from torch import nn  # noqa: E402


def lenet5():
    return nn.Sequential(
        nn.Conv2d(1, 6, 5),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Conv2d(6, 16, 5),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Linear(400, 120),
        nn.ReLU(),
        nn.Linear(120, 84),
        nn.ReLU(),
        nn.Linear(84, 10),
    )


def mlp():
    return nn.Sequential(nn.Linear(784, 100), nn.ReLU(), nn.Linear(100, 10))


class Residual(nn.Module):
    def __init__(self, inputs, outputs, stride):
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False),
            nn.BatchNorm2d(outputs),
            nn.ReLU(),
            nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False),
            nn.BatchNorm2d(outputs),
        )
        self.skip = nn.Identity()
        if stride != 1:
            self.skip = nn.Sequential(nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs))

    def forward(self, x):
        return F.relu(self.body(x) + self.skip(x))


def resnet(stem, widths, depth):
    blocks, inputs = [], widths[0]
    for width in widths:
        for _ in range(depth):
            blocks.append(Residual(inputs, width, 1 if width == inputs else 2))
            inputs = width
    return nn.Sequential(*stem, *blocks, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(inputs, 10))


def resnet20():
    return resnet([nn.Conv2d(3, 16, 3, 1, 1, bias=False), nn.BatchNorm2d(16), nn.ReLU()], [16, 32, 64], 3)


def resnet18():
    stem = [nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64), nn.ReLU(), nn.MaxPool2d(3, 2, 1)]
    return resnet(stem, [64, 128, 256, 512], 2)


class AttentionBlock(nn.Module):
    def __init__(self, width, heads):
        super().__init__()
        self.heads = heads
        self.norm, self.qkv, self.out = nn.LayerNorm(width), nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.feed = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def forward(self, x):
        batch, length, width = x.shape
        q, k, v = self.qkv(self.norm(x)).view(batch, length, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
        mixed = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.out(mixed.transpose(1, 2).reshape(batch, length, width))
        return x + self.feed(x)


def gpt():
    return nn.Sequential(
        nn.Embedding(65, 128), *[AttentionBlock(128, 4) for _ in range(4)], nn.LayerNorm(128), nn.Linear(128, 65)
    )


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm, self.head = nn.LSTM(28, 128, batch_first=True), nn.Linear(128, 10)

    def forward(self, x):
        return self.head(self.lstm(x)[0][:, -1])


# name: (model, input shape, optimizer)
WORKLOADS = {
    "lenet5": (lenet5, (32, 1, 32, 32), "momentum"),
    "mlp": (mlp, (64, 784), "adam"),
    "resnet20": (resnet20, (64, 3, 32, 32), "momentum"),
    "resnet18": (resnet18, (8, 3, 224, 224), "momentum"),
    "gpt": (gpt, (12, 64), "adam"),
    "lstm": (Recurrent, (64, 28, 28), "adam"),
}


def make_batch(name, shape, rng):
    if name == "gpt":
        return torch.from_numpy(rng.randint(0, 65, shape)), torch.from_numpy(rng.randint(0, 65, shape))
    return torch.from_numpy(rng.randn(*shape).astype("float32")), torch.from_numpy(rng.randint(0, 10, shape[0]))


def set_weights(model, rng):
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            shape = tuple(parameter.shape)
            if len(shape) > 1:
                parameter.copy_(torch.from_numpy((rng.randn(*shape) / np.sqrt(np.prod(shape[1:]))).astype("float32")))
            elif "bias" in name:
                parameter.zero_()


def time_steps(step, batches, seconds):
    times, deadline = [], time.perf_counter() + seconds
    while len(times) < 5 or time.perf_counter() < deadline:
        start = time.perf_counter()
        step(*batches[len(times) % len(batches)]).item()
        times.append(time.perf_counter() - start)
    return times


def time_bursts(step, batches, seconds):
    """Python may run ahead of the GPU, as in a training loop, but each pass over the batches is waited for."""
    device = batches[0][0].device
    times, deadline = [], time.perf_counter() + seconds
    while len(times) < 3 or time.perf_counter() < deadline:
        torch.cuda.synchronize(device)
        start = time.perf_counter()
        for batch in batches:
            step(*batch)
        torch.cuda.synchronize(device)
        times.append((time.perf_counter() - start) / len(batches))
    return times


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("workload", choices=WORKLOADS)
    parser.add_argument("--mode", choices=["eager", "compiled"], default="eager")
    parser.add_argument("--channels-last", action="store_true")
    parser.add_argument("--batch", type=int)
    parser.add_argument("--seconds", type=float, default=2.0)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--losses-only", action="store_true", help="time nothing")
    parser.add_argument("--no-tf32", action="store_true", help="keep a GPU's products in full float32")
    options = parser.parse_args()
    if options.no_tf32:
        torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False

    build, shape, rule = WORKLOADS[options.workload]
    shape = (options.batch or shape[0], *shape[1:])
    rng = np.random.RandomState(0)
    model = build()
    set_weights(model, rng)
    batches = [make_batch(options.workload, shape, rng) for _ in range(8)]
    if options.device != "cpu":
        model = model.to(options.device)
        batches = [(x.to(options.device), y.to(options.device)) for x, y in batches]
    if options.channels_last and len(shape) == 4:
        model = model.to(memory_format=torch.channels_last)
        batches = [(x.contiguous(memory_format=torch.channels_last), y) for x, y in batches]
    if rule == "adam":
        optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)
    else:
        optimizer = torch.optim.SGD(model.parameters(), lr=1e-3, momentum=0.9)

    def step(x, y):
        optimizer.zero_grad()
        logits = model(x)
        loss = F.cross_entropy(logits.reshape(-1, logits.shape[-1]), y.reshape(-1))
        loss.backward()
        optimizer.step()
        return loss.detach()

    if options.mode == "compiled":
        step = torch.compile(step)

    losses = [step(*batches[0]).item()]
    first_step_s = time.perf_counter() - STARTED
    losses += [step(*batch).item() for batch in batches[1:4]]
    timed = time_steps if options.device == "cpu" else time_bursts
    times = None if options.losses_only else timed(step, batches, options.seconds)
    print(
        json.dumps(
            {
                "workload": options.workload,
                "mode": options.mode,
                "step_ms": times and round(1e3 * statistics.median(times), 4),
                "first_step_s": round(first_step_s, 2),
                "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
                "losses": [round(loss, 5) for loss in losses],
            }
        )
    )


if __name__ == "__main__":
    main()
