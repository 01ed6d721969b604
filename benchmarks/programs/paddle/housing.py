"""A short first lesson: linear regression on a small table."""

import numpy as np
import paddle
from paddle import nn

rng = np.random.default_rng(0)
features = rng.standard_normal((404, 13), dtype="float32")
prices = features @ rng.standard_normal((13, 1), dtype="float32") + 20
model = nn.Linear(13, 1, weight_attr=nn.initializer.Constant(0))
optimizer = paddle.optimizer.SGD(0.01, parameters=model.parameters())
for _ in range(10):
    for batch in np.array_split(rng.permutation(404), 41):
        predicted = model(paddle.to_tensor(features[batch]))
        loss = paddle.mean(nn.functional.square_error_cost(predicted, paddle.to_tensor(prices[batch])))
        loss.backward()
        optimizer.step()
        optimizer.clear_grad()
    print(float(loss))
