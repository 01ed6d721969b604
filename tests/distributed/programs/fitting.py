"""fitting.py OUTPUT [STEP SIGNAL]: the last rank sends itself the signal after that step."""

import os
import signal
import sys

import numpy as np

import pangrad
from pangrad import distributed, nn, optim
from pangrad.data import DataLoader, Dataset
from pangrad.train import Callback, KeepBest, Trainer, metrics

INPUTS = np.random.default_rng(0).normal(size=(42, 4)).astype(np.float32)
LABELS = (INPUTS[:, 0] > 0).astype(np.int64)


class Noisy(Dataset):
    def __len__(self):
        return len(INPUTS)

    def __getitem__(self, index):
        return INPUTS[index] + np.float32(0.1 * np.random.normal()), LABELS[index]


class Fault(Callback):
    def on_step_end(self, loop):
        if sys.argv[2:3] == [str(loop.step)] and distributed.rank() == distributed.size() - 1:
            os.kill(os.getpid(), getattr(signal, sys.argv[3]))


pangrad.manual_seed(distributed.rank())  # only the first rank's may count
model = nn.Sequential(nn.Linear(4, 8), nn.BatchNorm1d(8), nn.ReLU(), nn.Dropout(0.25), nn.Linear(8, 2))
trainer = Trainer(
    model,
    nn.CrossEntropyLoss(),
    optim.SGD(model.parameters(), 0.1, momentum=0.9),
    metrics={"accuracy": metrics.Accuracy(), "auc": metrics.AUC()},
    callbacks=[Fault(), KeepBest(model, path=f"{sys.argv[1]}/best.safetensors", restore=True)],
    max_grad_norm=1.0,
)
# Batches of 13 divide among neither two ranks nor three, and the last, of 3, is too small to share.
validation = [(INPUTS[:35], LABELS[:35]), (INPUTS[35:], LABELS[35:])]
trainer.fit(DataLoader(Noisy(), 13, shuffle=True), 3, validation=validation, output=sys.argv[1], checkpoint_every=2)
