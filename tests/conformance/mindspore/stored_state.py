"""What checkpoints hold of optimizers and layers, when gradients are centralized, and what callbacks and metrics see."""

import mindspore as ms
import numpy as np
from mindspore import Parameter, Tensor, nn, train


def floats(values):
    return Tensor(np.array(values), ms.float32)


def show(stored):
    for name in sorted(stored):
        print(name, stored[name].shape, stored[name].asnumpy().ravel().tolist())


for kind, options in [(nn.SGD, {"momentum": 0.9}), (nn.AdaMax, {}), (nn.AdamWeightDecay, {})]:
    weight = Parameter(floats([[1, 2], [3, 5]]), name="w")
    optimizer = kind([{"params": [weight], "grad_centralization": True}], 0.1, weight_decay=0.2, **options)
    for _ in range(2):
        optimizer((floats([[1, -2], [0.5, 4]]),))
    ms.save_checkpoint(optimizer, "state.ckpt", append_dict={"epoch": 3, "rate": 0.1})
    show(ms.load_checkpoint("state.ckpt"))

norm = nn.BatchNorm3d(1).set_train()
norm(floats(np.arange(8).reshape(2, 1, 2, 2, 1)))
show(norm.parameters_dict())

print(train.ConfusionMatrix(2)(floats([0.5, -1, 3]), Tensor([1, 0, 1])).tolist())
for metric, scores in [(train.Accuracy(), [[0.2], [0.9]]), (train.Accuracy("multilabel"), [[0.2], [0.9]])]:
    try:
        metric(floats(scores), floats([[0], [1]]))
    except ValueError:
        print("scores that would all count as one class are refused")


class Results(train.Callback):
    def on_train_epoch_end(self, run_context):
        print({name: float(value) for name, value in run_context.original_args().eval_results.items()})


net = nn.Dense(1, 2, floats([[1], [-1]]), "zeros")
data = ms.dataset.NumpySlicesDataset((np.float32([[1], [2], [-1]]), np.int32([0, 1, 1])), shuffle=False).batch(2)
model = train.Model(net, nn.CrossEntropyLoss(), nn.SGD(net.trainable_params()), metrics={"acc"})
model.fit(5, data, data, callbacks=[Results(), train.EarlyStopping(patience=2)])
