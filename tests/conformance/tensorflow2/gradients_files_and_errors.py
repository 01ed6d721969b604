"""Complex and batched gradients in graphs, files with other line ends and compressions, and errors in callbacks."""

import functools
import os
import tempfile

import numpy as np
import tensorflow as tf

os.chdir(tempfile.mkdtemp())


def wave(*shape):
    return tf.constant(np.sin(1.7 * np.arange(np.prod(shape)) + 0.3).reshape(shape), tf.float32)


def show(title, *values):
    print(title, [(x.dtype.name, x.shape.as_list(), x.numpy().ravel().tolist()[:12]) for x in tf.nest.flatten(values)])


def unsized(function, x):
    return tf.function(function, input_signature=[tf.TensorSpec([None] * x.shape.rank)])(x)


def derived(function, how="gradient"):
    def run(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = function(x)
        return getattr(tape, how)(y, x)

    return run


show("through spectra", unsized(derived(lambda x: tf.abs(tf.signal.stft(x, 4, 2))), wave(8)))
z = tf.Variable(tf.complex(wave(2), 2 * wave(2)))
with tf.GradientTape() as tape:
    size = tf.abs(z * z)
show("complex variable", tf.math.imag(tape.gradient(size, z)))
show("one triangle", derived(tf.linalg.eigvalsh)(wave(2, 2)), derived(lambda x: tf.linalg.eigvalsh(x)[0])(wave(2, 2)))


def mixed(x):
    return tf.tanh(x * tf.reduce_sum(x, -1, keepdims=True))


for how in ("jacobian", "batch_jacobian"):
    show(how, unsized(derived(mixed, how), wave(2, 2)), derived(mixed, how)(wave(2, 20)))
show("empty jacobian", derived(mixed, "jacobian")(tf.zeros([0])))
show("of a jacobian", tf.function(derived(lambda x: derived(mixed, "jacobian")(x) ** 2))(wave(5, 4)))
show("rows", unsized(lambda x: tf.vectorized_map(derived(mixed), x), wave(3, 2)))
show("branches", unsized(lambda x: tf.vectorized_map(lambda r: tf.cond(r > 0, lambda: r, lambda: -r), x), wave(4)))

weights = {"a": tf.Variable(1.0), "b": tf.Variable(2.0)}
with tf.GradientTape() as tape:
    product = weights["a"] * weights["b"]
show("by a view", tape.gradient(product, weights.values()))

show("trace", tf.linalg.trace([[1, 2], [3, 4]]), tf.linalg.global_norm([None]))
show("indefinite", tf.math.is_nan(tf.linalg.cholesky([[[1.0, 2], [2, 1]], [[4, 0], [0, 1]]])))
show("strings", tf.pad(["a"], [[1, 1]], constant_values="<pad>"), tf.math.count_nonzero(["", "a"]))
show("empty batch", tf.reshape(tf.zeros([0, 2, 3]), [0, -1]))
show("no examples", tf.io.parse_example(tf.zeros([0], tf.string), {"a": tf.io.FixedLenFeature([2], tf.float32)}))
show("two batch axes", tf.nn.conv2d(wave(2, 1, 2, 2, 1), wave(2, 2, 1, 1), 1, "VALID"))
show("partial", tf.function(functools.partial(tf.function(lambda x, k: x * k), k=3))(tf.constant(2)))

pairs = tf.data.Dataset.range(3).map(lambda x: (x, None)).batch(2)
print(pairs.element_spec, [(x.numpy().tolist(), y) for x, y in pairs])

with tf.io.TFRecordWriter("records", "ZLIB") as writer:
    for number in range(3000):
        writer.write(str(number).encode() * 40)
print(sum(len(x) for x in tf.data.TFRecordDataset("records", "ZLIB").batch(500).map(tf.strings.length)))

with tf.io.gfile.GFile("lines", "w") as file:
    file.write("a\r\nb")
with tf.io.gfile.GFile("lines") as file:
    print(isinstance(file, tf.io.gfile.GFile), file.size(), list(file), repr(tf.io.gfile.GFile("lines").read()))


@tf.function
def log(x):
    tf.print(x, tf.sparse.from_dense([0, 1]), output_stream="file://log")


log(tf.ragged.constant([[1], []]))
print(open("log").read())


def failing(error):
    raise error


def generator():
    yield failing(KeyError("label"))


for attempt in (
    lambda: tf.py_function(lambda: failing(ValueError("size")), [], tf.int32),
    lambda: tf.function(lambda: tf.numpy_function(lambda: failing(StopIteration()), [], tf.int32))(),
    lambda: list(tf.data.Dataset.from_generator(generator, tf.int32)),
    lambda: list(tf.data.Dataset.range(4).map(tf.range, tf.constant(2, tf.int64)).padded_batch(4, [2])),
):
    try:
        attempt()
    except tf.errors.OpError as error:
        print(type(error).__name__)
