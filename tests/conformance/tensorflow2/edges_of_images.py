"""Files of every depth and kind, each method of resizing, and the bounds of pixels."""
import pathlib
import numpy as np
import tensorflow as tf

FILES = {path.stem: path.read_bytes() for path in (pathlib.Path(__file__).parent / "files/pictures").iterdir()}


def noise(*shape):
    return tf.constant(np.random.RandomState(0).rand(*shape), tf.float32)


def pixels(*shape):
    return tf.cast(noise(*shape) * 255, tf.uint8)


def with_gradients(function, *xs, weight=1.0):
    xs = [x if tf.is_tensor(x) else tf.constant(x) for x in xs]
    with tf.GradientTape() as tape:
        tape.watch(xs)
        y = function(*xs)
    return y, tape.gradient(y, xs, weight * tf.ones_like(y))


def static_shapes(function, *shapes, dtype="float32"):
    traced = tf.function(function, autograph=False).get_concrete_function(*(tf.TensorSpec(x, dtype) for x in shapes))
    return [None if x.shape.rank is None else x.shape.as_list() for x in tf.nest.flatten(traced.structured_outputs)]


CASES = r'''
tf.io.decode_image(FILES['rgb'], 1)
tf.io.decode_image(FILES['rgba'], 1)
tf.io.decode_image(FILES['pal'], 1)
tf.io.decode_image(FILES['palt'], 1)
tf.io.decode_image(FILES['rgbt'], 1)
tf.io.decode_image(FILES['rgb16'], 1)
tf.io.decode_image(FILES['la16'], 0)
tf.io.decode_image(FILES['rgba16'], 1)
tf.io.decode_image(FILES['bmpa'], 0)
tf.io.decode_image(FILES['bmpa'], 4)
tf.io.decode_image(FILES['gif'], 0)
tf.io.decode_image(FILES['gift'], 0)
tf.io.decode_image(FILES['anim'], 0)
tf.io.decode_image(FILES['animt'], 0)
tf.io.decode_png(FILES['rgb'], 0, tf.uint16)
tf.io.decode_png(FILES['rgb'], 1, tf.uint16)
tf.io.decode_png(FILES['g16'], 0, tf.uint16)
tf.io.decode_png(FILES['g16'], 1, tf.uint16)
tf.io.decode_png(FILES['rgb16'], 0, tf.uint16)
tf.io.decode_png(FILES['rgb16'], 1, tf.uint16)
tf.io.decode_png(FILES['la16'], 0, tf.uint16)
tf.io.decode_png(FILES['la16'], 1, tf.uint16)
tf.io.decode_png(FILES['rgba16'], 0, tf.uint16)
tf.io.decode_png(FILES['rgba16'], 1, tf.uint16)
tf.io.decode_image(FILES['g16'], dtype=tf.float32)
tf.io.decode_image(FILES['rgb16'], dtype=tf.float32)
tf.io.decode_image(FILES['gif'], dtype=tf.float32)
static_shapes(lambda x: tf.io.decode_image(x), [], dtype='string')
static_shapes(lambda x: tf.io.decode_image(x, 3), [], dtype='string')
tf.io.decode_png(tf.io.encode_png(tf.constant([[[1000], [60000]]], "uint16")), 0, tf.uint16)
tf.image.resize(noise(1, 5, 7, 1), (3, 2), 'bicubic', antialias=False)
tf.image.resize(noise(1, 5, 7, 1), (6, 8), 'bicubic', antialias=False)
tf.image.resize(noise(1, 5, 7, 1), (3, 2), 'area', antialias=False)
tf.image.resize(noise(1, 5, 7, 1), (3, 2), 'area', antialias=True)
tf.image.resize(noise(1, 5, 7, 1), (6, 8), 'area', antialias=False)
tf.image.resize(noise(1, 5, 7, 1), (3, 2), 'lanczos3', antialias=False)
tf.image.resize(noise(1, 5, 7, 1), (3, 2), 'lanczos3', antialias=True)
tf.image.resize(noise(1, 5, 7, 1), (6, 8), 'lanczos3', antialias=False)
tf.image.resize(noise(1, 5, 7, 1), (3, 2), 'lanczos5', antialias=False)
tf.image.resize(noise(1, 5, 7, 1), (3, 2), 'lanczos5', antialias=True)
tf.image.resize(noise(1, 5, 7, 1), (6, 8), 'lanczos5', antialias=False)
tf.image.resize(noise(1, 5, 7, 1), (3, 2), 'gaussian', antialias=False)
tf.image.resize(noise(1, 5, 7, 1), (3, 2), 'gaussian', antialias=True)
tf.image.resize(noise(1, 5, 7, 1), (6, 8), 'gaussian', antialias=False)
tf.image.resize(noise(1, 5, 7, 1), (3, 2), 'mitchellcubic', antialias=False)
tf.image.resize(noise(1, 5, 7, 1), (3, 2), 'mitchellcubic', antialias=True)
tf.image.resize(noise(1, 5, 7, 1), (6, 8), 'mitchellcubic', antialias=False)
tf.compat.v1.image.resize(noise(1, 5, 7, 1), (3, 2), 2, False)
tf.compat.v1.image.resize(noise(1, 5, 7, 1), (3, 2), 2, True)
tf.compat.v1.image.resize(noise(1, 5, 7, 1), (6, 8), 2, False)
tf.compat.v1.image.resize(noise(1, 5, 7, 1), (6, 8), 2, True)
tf.compat.v1.image.resize(noise(1, 5, 7, 1), (3, 2), 3, False)
tf.compat.v1.image.resize(noise(1, 5, 7, 1), (3, 2), 3, True)
tf.compat.v1.image.resize(noise(1, 5, 7, 1), (6, 8), 3, False)
tf.compat.v1.image.resize(noise(1, 5, 7, 1), (6, 8), 3, True)
tf.compat.v1.image.resize(noise(1, 5, 7, 1), (1, 1), 3, False)
tf.compat.v1.image.resize(noise(1, 5, 7, 1), (1, 1), 3, True)
tf.compat.v1.image.resize_bicubic(noise(1, 5, 7, 1), (9, 3), half_pixel_centers=True)
tf.compat.v1.image.resize(pixels(2, 2, 1), (2, 2)), tf.image.resize(pixels(2, 2, 1), (2, 2))
with_gradients(lambda x: tf.image.resize(x, (3, 5), "bicubic"), noise(1, 4, 4, 1))
tf.image.convert_image_dtype(tf.constant([-.1, .5, 1., 1.5]), 'int32', True)
tf.image.convert_image_dtype(tf.constant([-5, 300, 2**31-1]), 'uint8', True)
tf.image.convert_image_dtype(tf.constant([-5, 300, 2**31-1]), 'uint16', True)
with_gradients(lambda x, d: tf.image.adjust_brightness(x, d), noise(2, 1, 1), .5)
tf.image.adjust_saturation(noise(2, 2, 4), .5)
tf.image.rgb_to_grayscale(noise(2, 2, 1))
tf.image.grayscale_to_rgb(noise(2, 2, 2))
tf.image.grayscale_to_rgb(noise(2, 3))
tf.image.flip_left_right(noise(2, 3))
tf.image.central_crop(noise(7, 10, 1), 1.5)
tf.image.central_crop(noise(7, 10, 1), 0.0)
tf.image.psnr(pixels(3, 3, 1), noise(3, 3, 1), 255)
static_shapes(lambda x: tf.image.central_crop(x, .001), [None, None, 1])
static_shapes(lambda x: tf.image.resize(x, [3, 3], preserve_aspect_ratio=True), [6, 4, 1])
'''


def shown(x):
    if isinstance(x, (list, tuple)):
        return [shown(each) for each in x]
    if not tf.is_tensor(x):
        return x
    values = np.asarray(x.numpy(), object).ravel().tolist()
    return x.dtype.name, list(x.shape), [round(float(v), 4) + 0 if x.dtype.is_floating else v for v in values]


for case in CASES.strip().splitlines():
    try:
        print(case, "->", shown(eval(case)))
    except (tf.errors.OpError, TypeError, ValueError):
        print(case, "-> refused")
