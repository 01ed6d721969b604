# Frozen parameters, gradients through Tensor(), and columns that are tuples, dictionaries or of many lengths.
import os
import tempfile

import mindspore as ms
import numpy as np
from mindspore import Parameter, Tensor, dataset, nn, ops
from mindspore.dataset import transforms, vision
from PIL import Image

x = Tensor([[1.0, 2.0]])
for mode in (ms.GRAPH_MODE, ms.PYNATIVE_MODE):
    ms.set_context(mode=mode)
    net = nn.Dense(2, 1, "ones", "zeros")
    weights = net.trainable_params()
    net.weight.requires_grad = False
    print("frozen", *ms.grad(net, None, weights)(x))
print("under jit", *ms.jit(ms.grad(net, None, weights))(x))

net = nn.Dense(2, 1, "ones", "zeros")
step = nn.TrainOneStepCell(net, nn.SGD(net.trainable_params(), 0.1))
for trained in (False, True):
    net.weight.requires_grad = trained
    step(x)
    print("stepped", net.weight.asnumpy(), net.bias.asnumpy())

scale = Parameter(x, "scale")
print(
    "copied",
    ms.grad(lambda x: Tensor(x * 1, ms.float32) * x)(x),
    ms.grad(lambda x: Tensor(scale) * scale, None, scale)(x),
)
print("from the end", ops.gather(Tensor([[1.0, 2], [3, 4]]), Tensor([-1, 0]), 0))

pixels = np.arange(48, dtype="uint8").reshape(4, 4, 3)
plain = transforms.Compose([vision.Resize(2), vision.ToTensor()])
through_pil = transforms.Compose([vision.ToPIL(), plain])
print(plain(pixels)[0].shape, plain(Image.fromarray(pixels))[0].shape, through_pil(pixels)[0].shape)

samples = [{"id": place, "values": np.full(2, place, "float32")} for place in range(3)]
for (batch,) in dataset.GeneratorDataset(samples, ["sample"], shuffle=False).batch(2):
    print({key: (isinstance(value, Tensor), value.asnumpy().tolist()) for key, value in batch.items()})


def sentences():
    for length in (1, 4, 2, 3, 2):
        yield np.arange(length), length


for to_boundary in (False, True):
    rows = dataset.GeneratorDataset(sentences, ["words", "length"])
    rows = rows.bucket_batch_by_length(["words"], [3, 6], [2, 3, 1], None, {"words": ([None], -1)}, to_boundary)
    print([[column.tolist() for column in row] for row in rows.create_tuple_iterator(output_numpy=True)])

logits, weight = Tensor(np.sin(np.arange(12.0)).reshape(2, 3, 2), ms.float32), Tensor([1.0, 2, 3])
print(
    nn.FocalLoss(weight, 1.5, "none")(logits, Tensor([[[0, 2]], [[1, 1]]])), nn.FocalLoss(weight)(logits, logits.abs())
)

path = os.path.join(tempfile.mkdtemp(), "net.safetensors")
ms.save_checkpoint(net, path, format="safetensors")
print(ms.load_checkpoint(path, format="safetensors")["weight"].asnumpy())
