"""One line for each of many layers, functions, transforms and optimizers."""
# recorded with: mindspore 2.10.0
# tolerance: 1e-3
import numpy as np
import mindspore as ms
import mindspore.numpy as mnp
from mindspore import Tensor, mint, nn, ops
from mindspore.dataset import text, vision

x = Tensor(np.sin(np.arange(24)).reshape(2, 3, 4), ms.float32)
ids = Tensor([2, 0, 1], ms.int32)
picture = (np.arange(48) * 5).astype(np.uint8).reshape(4, 4, 3)


def filled(cell):
    for p in cell.trainable_params():
        p.set_data(Tensor(np.cos(np.arange(p.size)).reshape(p.shape), ms.float32))
    return cell


def stepped(kind, *settings):
    w = ms.Parameter(x[0, 1].copy(), name="w")
    optimizer = kind([w], *settings)
    for gradient in x[1]:
        optimizer((gradient,))
    return w


def show(value):
    array = value.asnumpy() if isinstance(value, Tensor) else value
    print(array.shape, array.dtype, f"{(array.ravel() * np.linspace(1, 2, array.size)).sum():.4f}")


show(filled(nn.Conv1d(3, 2, 2))(x))
show(filled(nn.Conv1dTranspose(3, 2, 3, 2))(x))
show(nn.MaxPool1d(2, 2)(x))
show(nn.AdaptiveAvgPool2d(1)(x[None]))
show(nn.Pad(((0, 0), (1, 0), (0, 1)))(x))
show(nn.OneHot(depth=3)(ids))
show(nn.PReLU(3)(x))
show(filled(nn.GRUCell(4, 2))(x[0], x[1, :, :2]))
show(filled(nn.RNN(4, 2))(x)[0])
show(filled(nn.MultiheadAttention(4, 2))(x, x, x)[0])
show(filled(nn.TransformerEncoderLayer(4, 2, 8))(x))
show(nn.DiceLoss()(x, x.abs()))
show(nn.RMSELoss()(x, x * 2))
show(ops.sort(x)[1])
show(ops.argmax(x, 1))
show(ops.Argmax()(x))
show(ops.ArgMaxWithValue(1)(x)[0])
show(ops.one_hot(ids, 3))
show(ops.norm(x))
show(ops.diag(x[0, 0]))
show(ops.dot(x[0], x[1].T))
show(ops.gather_elements(x[0], 0, ids[None]))
show(ops.StridedSlice()(x, (0, 1, 0), (2, 3, 4), (1, 1, 2)))
show(ops.L2Normalize(1)(x))
show(ops.ResizeNearestNeighbor((5, 6))(x[None]))
show(ops.interpolate(x[None], (5, 6), mode="bilinear"))
show(ops.pad(x, (1, 0)))
show(ops.masked_fill(x, x > 0, 2.0))
show(ids / ids.max())
show(ids.sum())
show(ids.cumsum(0))
show(x.flatten(start_dim=1).clip(0, 1))
show(x.swapaxes(0, 2).var(1))
show(mnp.where(x > 0, x, mnp.full((4,), 2.0)))
show(mnp.linspace(0, 1, 4))
show(mint.cat([x, x], dim=1).mean(1))
show(mint.transpose(x, 0, 1))
show(vision.RandomColorAdjust()(picture))
show(vision.RandomAffine(0)(picture))
show(vision.Rotate(0)(picture))
show(vision.RandomCrop(6, (1, 1, 1, 1))(picture))
show(vision.CenterCrop(7)(picture))
show(text.Lookup(text.Vocab.from_list(["a", "b"], ["<unk>"]), "<unk>")(["b", "z"]))
show(stepped(nn.AdaMax, 0.1))
show(stepped(nn.FTRL))
