"""A wide sample of ops, each run eagerly and inside a function whose batch size is unknown."""
# recorded with: tensorflow 2.15.1
import sys

import numpy as np
import tensorflow as tf

rng = np.random.RandomState(3)
x = tf.constant(rng.rand(2, 4, 5, 3), tf.float32)
kernel = tf.constant(rng.randn(3, 3, 3, 2), tf.float32)
ids = tf.constant([2, 0, 2, 1])
size = tf.shape

OPS = {
    "conv": lambda x: tf.nn.bias_add(tf.nn.conv2d(x, kernel, [1, 2, 2, 1], "SAME"), [1.0, 2.0]),
    "depthwise": lambda x: tf.nn.depthwise_conv2d(x, kernel, [1, 1, 1, 1], "VALID"),
    "transposed": lambda x: tf.nn.conv2d_transpose(x[..., :2], kernel, [size(x)[0], 8, 9, 3], 2),
    "pools": lambda x: tf.nn.avg_pool(x, 3, 2, "SAME") + tf.nn.max_pool2d(x, 2, 2, "SAME"),
    "reshape": lambda x: tf.reshape(tf.reshape(x, [-1, 3]), [size(x)[0], -1, 6]),
    "join": lambda x: tf.concat([tf.stack(tf.unstack(x, axis=3), 1)[:, 0], tf.zeros([size(x)[0], 4, 1])], -1),
    "tile": lambda x: tf.tile(tf.expand_dims(ids, 0), [size(x)[0], 2]),
    "gather": lambda x: tf.gather(x, ids, axis=2)[:, ::-2, tf.newaxis, ..., size(x)[0]],
    "mask": lambda x: tf.boolean_mask(x, x[:, 0, 0, 0] > 0.3),
    "split": lambda x: tf.split(x, [1, -1], 2)[1],
    "one_hot": lambda x: tf.one_hot(tf.argmax(x, -1), 3, on_value=2.0, axis=1),
    "losses": lambda x: tf.nn.sparse_softmax_cross_entropy_with_logits(tf.argmin(x, 3), x)
    + tf.nn.softmax_cross_entropy_with_logits(x, x * 2),
    "norms": lambda x: tf.nn.batch_normalization(x, *tf.nn.moments(x, [0, 1, 2]), None, 2.0, 1e-3) + tf.nn.lrn(x, 1),
    "clip": lambda x: tf.clip_by_norm(x, 1.0, [1, 2]) + tf.clip_by_global_norm([x, kernel], 2.0)[0][0],
    "solve": lambda x: tf.linalg.solve(x[:, 0, :3] + tf.eye(3), tf.linalg.band_part(x[:, 1, :3], -1, 0)),
    "einsum": lambda x: tf.einsum("bhwc,ck->bk", x, kernel[0, 0]) + tf.tensordot(x[:, 0, 0], kernel[0, 0], 1),
    "segments": lambda x: tf.math.unsorted_segment_mean(x[0], [1, 1, -1, 0], 3),
    "unique": lambda x: tf.unique_with_counts(tf.cast(x[0, 0, :, 0] * 3, tf.int32))[1],
    "scan": lambda x: tf.scan(lambda a, b: a * b + 1, x[:, 0, 0]) + tf.map_fn(tf.reduce_sum, x)[:, None],
    "resize": lambda x: tf.image.resize_with_crop_or_pad(tf.image.resize(x, [7, 3], antialias=True), 4, 6),
    "colour": lambda x: tf.image.adjust_hue(tf.image.adjust_saturation(tf.image.adjust_contrast(x, 0.7), 1.6), 0.2),
    "pixels": lambda x: tf.image.flip_up_down(tf.image.convert_image_dtype(tf.image.rgb_to_grayscale(x), tf.uint8)),
    "sampled": lambda x: sum(loss(kernel[0, 0], x[0, 0, 0], ids[:2, None], x[0, :2, 0, :2], 2, 3, sampled_values=(
        tf.constant([0, 1], tf.int64), [[0.5], [0.2]], [0.2, 0.7])) for loss in (tf.nn.nce_loss, tf.nn.sampled_softmax_loss)),
    "range": lambda x: tf.range(size(x)[0], dtype=tf.float32) + tf.linspace(0.0, 1.0, 2),
}
for name, function in OPS.items():
    traced = tf.function(function).get_concrete_function(tf.TensorSpec([None, 4, 5, 3]))
    eager = function(x)
    values = eager.numpy().astype(float).ravel()
    checksum = (values * np.cos(np.arange(values.size))).sum()
    print(name, eager.dtype.name, eager.shape, traced.structured_outputs.shape, f"{checksum:.3f}", np.allclose(traced(x), eager, atol=1e-5))

words = tf.constant(["The Fox", "an old owl"])
pieces = tf.strings.split(tf.strings.lower(words))
print(pieces, pieces.to_tensor().shape, tf.strings.length(pieces), pieces[1][-1])
print(tf.where(words == "The Fox", words + "!", "no"), tf.strings.regex_replace(words, "o(.)", r"\1").numpy())
print(tf.io.decode_csv(["1,,a", "2,3.5,b"], [0, 1.5, ""]))
print(tf.reduce_sum(tf.ragged.constant([[1, 2], [], [3]]) * 2, axis=1), f"{x[0, 0, 0, 0]:.2f}", repr(ids[0]))
tf.print("step", ids[0], {"x": x[0, :2, 0]}, tf.range(10), words, 0.5, output_stream=sys.stdout)
