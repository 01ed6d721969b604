"""A network through an .nnp file, pictures, and iterators over several epochs."""
import os

import nnabla as nn
import nnabla.functions as F
import nnabla.parametric_functions as PF
import numpy as np
from nnabla.monitor import Monitor, MonitorImage, MonitorImageTile
from nnabla.utils.data_iterator import data_iterator, data_iterator_simple
from nnabla.utils.data_source import DataSource
from nnabla.utils.image_utils import imread, imresize, imsave
from nnabla.utils.nnp_graph import NnpLoader
from nnabla.utils.save import save

FILES = os.path.join(os.path.dirname(os.path.abspath(__file__)), "files")
rng = np.random.RandomState(15)
pictures = rng.rand(5, 2, 6, 6)

x = nn.Variable((3, 2, 6, 6))
h = PF.convolution(x / 2, 4 / 2, (3, 3), pad=(1, 1), name="stem")
h = F.max_pooling(F.leaky_relu(PF.batch_normalization(h, batch_stat=False)), (2, 2))
h = F.concatenate(F.reshape(h, (3, 18)), F.mean(x, axis=(2, 3)))
y = F.softmax(PF.affine(h, 3))
networks = [{"name": "net", "batch_size": 3, "outputs": {"y": y}, "names": {"x": x}}]
save("net.nnp", {"networks": networks, "executors": [{"name": "run", "network": "net", "data": ["x"], "output": ["y"]}]})

for path in ("net.nnp", os.path.join(FILES, "small_net.nnp")):
    nn.clear_parameters()
    loader = NnpLoader(path)
    network = loader.get_network("net", batch_size=5)
    network.inputs["x"].d = pictures
    network.outputs["y"].forward()
    print(loader.get_network_names(), list(network.inputs), list(network.outputs), len(nn.get_parameters(grad_only=False)))
    print(*(f"{v:.5f}" for v in network.outputs["y"].d[-1]))
nn.clear_parameters()
nn.load_parameters("net.nnp")
print(*nn.get_parameters(grad_only=False))

imsave("colour.png", rng.rand(3, 4, 6), channel_first=True)
colour = imread("colour.png")
print(colour.shape, colour.dtype, colour[0, 0].tolist(), imread("colour.png", channel_first=True).shape)
print(imresize(colour, (3, 2), "nearest").shape, imresize(np.ones((2, 4, 6)), (3, 2), channel_first=True).shape)
monitor = Monitor("logs")
MonitorImageTile("All tiles", monitor, interval=2).add(1, x.apply(d=pictures[:3]))
MonitorImage("Each", monitor, num_images=2).add(0, pictures[:, :1])
tiles = imread("logs/All-tiles/000001.png")
print(tiles.shape, int(tiles.sum()) // 100, sorted(os.listdir("logs/Each")))


class Shuffled(DataSource):
    def __init__(self):
        super().__init__(shuffle=True)
        self._size, self._variables = 6, ("index",)
        self.reset()

    def reset(self):
        self._indexes = self._rng.permutation(self._size)
        super().reset()

    def _get_data(self, position):
        return (np.array(self._indexes[position]),)


def listing(batches, count):
    print([batches.next()[0].tolist() for _ in range(count)], batches.epoch)


def load(index):
    return (np.array(index),)


listing(data_iterator(Shuffled(), 3, use_thread=False, with_memory_cache=False), 6)
listing(data_iterator(Shuffled(), 3, np.random.RandomState(2), False), 8)
listing(data_iterator_simple(load, 6, 3, shuffle=True, use_thread=False), 6)
listing(data_iterator_simple(load, 7, 2, use_thread=False).slice(None, num_of_slices=2, slice_pos=1), 3)
print([batch[0].tolist() for batch in data_iterator_simple(load, 5, 2, stop_exhausted=True)])
ending = data_iterator_simple(load, 3, 2, epoch_end_callbacks=[lambda epoch: print("end of", epoch)])
listing(ending, 3)
