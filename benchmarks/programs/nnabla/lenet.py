"""Short: LeNet on 28x28 images, with validation, monitors and saved parameters."""

import os
import tempfile

import nnabla as nn
import nnabla.functions as F
import nnabla.parametric_functions as PF
import nnabla.solvers as S
import numpy as np
from nnabla.monitor import Monitor, MonitorSeries


def lenet(image):
    h = F.relu(F.max_pooling(PF.convolution(image, 16, (5, 5), name="conv1"), (2, 2)))
    h = F.relu(F.max_pooling(PF.convolution(h, 16, (5, 5), name="conv2"), (2, 2)))
    return PF.affine(F.relu(PF.affine(h, 50, name="fc3")), 10, name="fc4")


rng = np.random.RandomState(0)
labels = rng.randint(0, 10, (1024, 1))
images = (rng.randint(0, 128, (10, 1, 28, 28))[labels[:, 0]] + rng.randint(0, 128, (1024, 1, 28, 28))).astype("uint8")
x, t, held_out = nn.Variable((64, 1, 28, 28)), nn.Variable((64, 1)), nn.Variable.from_numpy_array(images[:128])
loss, scores = F.mean(F.softmax_cross_entropy(lenet(x / 255), t)), lenet(held_out / 255)
solver = S.Adam()
solver.set_parameters(nn.get_parameters())
with tempfile.TemporaryDirectory() as folder:
    errors = MonitorSeries("Test error", Monitor(folder), verbose=False)
    for step in range(100):
        chosen = rng.randint(128, 1024, 64)
        x.d, t.d = images[chosen], labels[chosen]
        solver.zero_grad()
        loss.forward(clear_no_need_grad=True)
        loss.backward(clear_buffer=True)
        solver.update()
        print(loss.d)
        if step % 20 == 0:
            scores.forward(clear_buffer=True)
            errors.add(step, (scores.d.argmax(1) != labels[:128, 0]).mean())
    nn.save_parameters(os.path.join(folder, "lenet.h5"))
