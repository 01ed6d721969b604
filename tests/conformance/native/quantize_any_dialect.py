"""`pangrad.quantize` takes a model of any dialect, whose weights stay in 8 bits while it answers."""
import numpy as np
import pangrad
import pangrad.dialects
from pangrad.ops.quantizing import is_quantized

pangrad.dialects.install()
import mindspore, paddle, tensorflow as tf, torch

x = np.random.default_rng(0).standard_normal((2, 128)).astype("float32")
keras_model = tf.keras.Sequential([tf.keras.layers.Dense(64, input_shape=(128,))])
models = [(torch.nn.Linear(128, 64), torch.tensor), (paddle.nn.Linear(128, 64), paddle.to_tensor),
          (mindspore.nn.Dense(128, 64), mindspore.Tensor), (keras_model, tf.constant)]
for model, tensor in models:
    before = np.array(pangrad.ops.tolist(model(tensor(x))))
    pangrad.quantize(model)
    change = np.abs(np.array(pangrad.ops.tolist(model(tensor(x)))) - before).max()
    assert 0 < change < 0.03 * np.abs(before).max(), (model, change)
    assert any(map(is_quantized, pangrad.nn.as_module(model).parameters())), model

model = torch.nn.Sequential(torch.nn.Linear(128, 64), torch.nn.Embedding(5, 64))
small = torch.quantization.quantize_dynamic(model, {torch.nn.Linear}, dtype=torch.qint8)
assert [is_quantized(x) for x in (*model.parameters(), *small.parameters())] == [False] * 3 + [True, False, False]
assert torch.allclose(small[0](torch.tensor(x)), model[0](torch.tensor(x)), atol=0.03) and not small.training
