"""ResNet-18 on small colour images, in a loop written by hand."""

import numpy as np
import paddle
from paddle.vision import models

rng = np.random.default_rng(0)
images, labels = rng.standard_normal((640, 3, 32, 32), dtype="float32"), rng.integers(0, 10, (640, 1))
model = models.resnet18(num_classes=10)
for weight in model.parameters():
    if weight.ndim > 1:
        weight.set_value(rng.standard_normal(weight.shape, dtype="float32") * 0.02)
schedule = paddle.optimizer.lr.CosineAnnealingDecay(0.001, 2)
optimizer = paddle.optimizer.Momentum(schedule, 0.9, model.parameters(), weight_decay=5e-4)
loader = paddle.io.DataLoader(
    paddle.io.TensorDataset([paddle.to_tensor(images), paddle.to_tensor(labels)]), batch_size=64
)
for _ in range(2):
    for x, y in loader:
        loss = paddle.nn.functional.cross_entropy(model(x), y)
        loss.backward()
        optimizer.step()
        optimizer.clear_grad()
        print(loss.item())
    schedule.step()
