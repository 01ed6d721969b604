"""Prints what training gives with losses that are no plain mean. With an argument, the ranks' data differ."""

import json
import sys

import numpy as np

import pangrad
from pangrad import distributed, nn, optim
from pangrad.data import DataLoader, DistributedSampler, Subset, TensorDataset
from pangrad.train import Trainer

INPUTS = np.random.default_rng(0).normal(size=(22, 4)).astype(np.float32)
LABELS = np.array([0, 0, 0, 0, 1, 2, -100, 1, 2, 2, 1] + [-100] * 5 + [1, 0, 2, 2, 2, 0])
ROWS = TensorDataset(INPUTS, LABELS)
LOSSES = [
    nn.CrossEntropyLoss(),
    nn.CrossEntropyLoss(pangrad.tensor([0.1, 1.0, 5.0])),
    nn.CrossEntropyLoss(reduction="sum"),
    lambda scores, labels: nn.functional.cross_entropy(scores, labels) + scores.mean(0).abs().sum(),
]


def fit(loss, data):
    pangrad.manual_seed(0)
    model = nn.Linear(4, 3)
    (logs,) = Trainer(model, loss, optim.SGD(model.parameters(), 0.1)).fit(data, validation=data)
    return [logs["train_loss"], logs["validation_loss"], *model.bias.tolist()]


if sys.argv[1:]:
    own = np.random.default_rng(distributed.rank()).permutation(22)
    for data in (
        DataLoader(Subset(ROWS, own), 11),
        DataLoader(ROWS, 4, sampler=DistributedSampler(ROWS, 2, distributed.rank())),
        [(INPUTS[own], LABELS[own])],
    ):
        try:
            fit(LOSSES[0], data)
        except pangrad.PangradError as error:
            print(error, flush=True)
else:
    results = [fit(loss, data) for loss in LOSSES for data in (DataLoader(ROWS, 11), [(INPUTS[:11], LABELS[:11])])]
    if distributed.rank() == 0:
        print(json.dumps(results))
