"""Pictures, sounds, special functions, matrices and draws."""

import tensorflow as tf
import io
from PIL import Image


def parts(x):
    return tf.nest.flatten(x, expand_composites=True)


def unsized(function, *args):
    """In a graph that knows no sizes: its results, and what it knows of their shapes."""
    traced = tf.function(function, autograph=False)
    concrete = traced.get_concrete_function(*[tf.TensorSpec([None] * x.shape.rank, x.dtype) for x in args])
    return parts(concrete(*args)), [x.shape.rank for x in parts(concrete.structured_outputs)]


def spectrum(x):
    return tf.complex(x, x[..., ::-1])


def reals(*spectra):
    return [(tf.math.real(x), tf.math.imag(x)) for x in spectra]


def boxes():
    return tf.constant([[0, 0, 1, 1], [0, 0.1, 1, 1.1], [0, 0.9, 1, -0.1], [0, 3, 1, 4], [0, 3.1, 1, 4.1], [0.2, 0.3, 0.6, 0.9]])


def scores():
    return tf.constant([0.9, 0.75, 0.6, 0.95, 0.5, 0.3])


def smooth():
    return tf.cast(tf.reshape(tf.range(16 * 24 * 3) // 72 * 8, [16, 24, 3]), tf.uint8)


def gif():
    file, frames = io.BytesIO(), [Image.new("RGB", (3, 2), colour) for colour in ("red", "blue")]
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:])
    return file.getvalue()


def labels():
    return tf.SparseTensor([[0, 0], [0, 1], [1, 0], [2, 0], [2, 1]], [1, 1, 2, 0, 2], [3, 2])


def repeats(function):
    """Its shape, and whether one seed gives one result and another seed another."""
    first, again, *others = (function([seed, 2]) for seed in (1, 1, 2, 3, 4, 5, 6, 7, 8, 9))
    return str(first.shape), first.dtype.name, np.array_equal(first, again), any(not np.array_equal(first, x) for x in others)


def restored():
    generator = tf.random.Generator.from_seed(1)
    path = tf.train.Checkpoint(g=generator).save("c")
    first, second = generator.normal([2]), tf.function(lambda: generator.normal([2]), autograph=False)()
    tf.train.Checkpoint(g=generator).restore(path)
    return [np.array_equal(generator.normal([2]), x) for x in (first, second, second)], generator.state


x = spectrum(T(2, 3, 4)); reals(tf.signal.fft(x), tf.signal.ifft(x), tf.signal.fft2d(x), tf.signal.ifft2d(x), tf.signal.fft3d(x), tf.signal.ifft3d(x))
x = T(2, 3, 4); reals(tf.signal.rfft(x), tf.signal.rfft(x, [6]), tf.signal.rfft2d(x)), tf.signal.fftshift(x), tf.signal.ifftshift(x, 1)
x = T(2, 4, 4); tf.signal.irfft(tf.signal.rfft(x), [5]), tf.signal.irfft2d(tf.signal.rfft2d(x)), tf.signal.irfft3d(tf.signal.rfft3d(x))  # no gradient
x = T(2, 5); [tf.signal.dct(x, kind) for kind in (1, 2, 3, 4)], [tf.signal.idct(x, kind, norm="ortho") for kind in (2, 3, 4)], tf.signal.dct(x, n=3), tf.signal.mfccs_from_log_mel_spectrograms(x)
[[tf.signal.hann_window(n), tf.signal.hamming_window(n, False), tf.signal.kaiser_window(n, 4.0), tf.signal.vorbis_window(n)] for n in (1, 5, 6)], tf.signal.kaiser_bessel_derived_window(8), tf.signal.linear_to_mel_weight_matrix(3, 8)
x = T(2, 11); tf.signal.frame(x, 4, 3), tf.signal.frame(x, 4, 3, True, 9.0), tf.signal.frame(x, 2, 1, axis=0), tf.signal.frame(x, 12, 1), tf.signal.overlap_and_add(tf.signal.frame(x, 4, 3), 2)
x = T(2, 40); s = tf.signal.stft(x, 6, 2); reals(s), tf.signal.inverse_stft(s, 6, 2, window_fn=tf.signal.inverse_stft_window_fn(2)), tf.signal.mdct(x, 8), tf.signal.inverse_mdct(tf.signal.mdct(x, 8, None, True, "ortho"))
unsized(lambda x: [abs(s := tf.signal.stft(x, 8, 4, pad_end=True)), tf.signal.inverse_stft(s, 8, 4), tf.signal.dct(x)], T(2, 20))  # eager
file = tf.audio.encode_wav(C([[0.1, -1.5], [0.99999, 0.0]]), 8000); file, tf.audio.decode_wav(file), tf.audio.decode_wav(file, 1, 3)  # by value
x = U(2, 3, 3); tf.image.rgb_to_hsv(x), tf.image.rgb_to_yiq(x), tf.image.yiq_to_rgb(x), tf.image.rgb_to_yuv(x), tf.image.yuv_to_rgb(x), tf.image.adjust_gamma(x, 0.5, 2)
tf.image.hsv_to_rgb(U(4, 3, 3)), tf.image.rgb_to_hsv(C([[0, 0, 0], [1, 1, 1]])), tf.image.adjust_gamma(smooth()[:, 0], 2)  # no gradient
tf.image.adjust_gamma(U(2, 3, 3), P(), P())
x = U(2, 4, 5, 2); tf.image.sobel_edges(x), tf.image.image_gradients(x), tf.image.extract_patches(x, [1, 2, 3, 1], [1, 2, 1, 1], [1, 1, 2, 1], "SAME")
a, b = U(2, 9, 10, 2), U(2, 9, 10, 2); b = a + b / 4; tf.image.ssim(a, b, 1.0, 5), tf.image.ssim(a, b, 2.0, 3, return_index_map=True), tf.image.ssim_multiscale(a, b, 1.0, (0.3, 0.7), 3)
x = U(2, 5, 7, 1); tf.image.resize_with_pad(x, 4, 4), tf.image.resize_with_pad(x[0], 9, 20, "nearest"), tf.image.resize(x, (2, 3), "area")  # no gradient
x = U(2, 4, 5, 2); tf.image.crop_and_resize(x, boxes()[1::4], [1, 0], [3, 4], extrapolation_value=7), tf.image.crop_and_resize(x, boxes()[2:], [0, 0, 1, 1], [1, 3], "nearest")
unsized(lambda x, b: [tf.image.crop_and_resize(x, b, [0], [2, 2]), tf.image.resize_with_pad(x, 10, 10), tf.image.ssim(x, x / 2, 1.0, 3), tf.image.sobel_edges(tf.ensure_shape(x, [None, None, None, 1]))], U(1, 4, 5, 1), C([[0, 0, 0.5, 1]]))  # eager, no gradient
x = U(1, 5, 6, 1); [tf.image.extract_glimpse(x, [3, 2], at, *flags, "zero") for at, flags in [([[0.3, -0.9]], (True, True)), ([[0.3, 0.5]], (False, True)), ([[1.0, -2.0]], (True, False)), ([[3.0, 1.0]], (False, False))]]  # no gradient, by value
tf.image.draw_bounding_boxes(tf.zeros([1, 6, 6, 3]), boxes()[None, 1::2], [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]])
tf.image.non_max_suppression_with_scores(boxes(), scores(), 5, 0.5, 0.1, 0.5), tf.image.non_max_suppression_with_scores(boxes(), scores(), 5), tf.image.non_max_suppression_padded(boxes()[3:], scores()[3:], 5, score_threshold=0.4), tf.image.non_max_suppression_overlaps(tf.eye(6)[::-1], scores(), 4)
tf.image.non_max_suppression_padded(tf.abs(boxes())[None, 3:], scores()[None, 3:], 3, pad_to_max_output_size=True), tf.image.combined_non_max_suppression(boxes()[None, :, None], tf.stack([scores(), scores()[::-1] - 0.01], 1)[None], 2, 5, score_threshold=0.2)
file = tf.io.encode_jpeg(smooth()); tf.io.is_jpeg(file), tf.io.extract_jpeg_shape(file), tf.io.decode_gif(gif()), tf.io.decode_and_crop_jpeg(file, [2, 3, 4, 5], dct_method="INTEGER_ACCURATE"), tf.reduce_max(abs(tf.image.adjust_jpeg_quality(smooth() / 255, 90) - tf.cast(smooth(), tf.float32) / 255)) < 0.02
tf.image.random_jpeg_quality(smooth(), 10, 90), tf.image.sample_distorted_bounding_box([20, 30, 3], boxes()[None, :1])  # random
x = U(6, 6, 3); [repeats(f) for f in (lambda s: tf.image.stateless_random_brightness(x, 0.2, s), lambda s: tf.image.stateless_random_hue(x, 0.2, s), lambda s: tf.image.stateless_random_contrast(x, 0.2, 0.9, s), lambda s: tf.image.stateless_random_saturation(x, 0.2, 0.9, s), lambda s: tf.image.stateless_random_flip_left_right(x, s), lambda s: tf.image.stateless_random_flip_up_down(x, s), lambda s: tf.image.stateless_random_jpeg_quality(x, 10, 90, s), lambda s: tf.image.stateless_random_crop(x, [2, 2, 3], s), lambda s: tf.image.stateless_sample_distorted_bounding_box([20, 30, 3], boxes()[None, :1], s)[1])]  # eager
[repeats(f) for f in (lambda s: tf.random.split(s, 3), lambda s: tf.random.fold_in(s, 4), lambda s: tf.random.experimental.stateless_shuffle(tf.range(9), s), lambda s: tf.random.stateless_categorical(tf.zeros([2, 5]), 3, s), lambda s: tf.random.stateless_gamma([3, 2], s, [1.0, 2.0], 3.0), lambda s: tf.random.stateless_poisson([3, 2], s, [9.0, 2.0]), lambda s: tf.random.stateless_binomial([3, 2], s, [9.0, 20.0], 0.5), lambda s: tf.random.stateless_parameterized_truncated_normal([3], s, 0.0, 1.0, 9.0, 10.0), lambda s: tf.nn.experimental.stateless_dropout(tf.ones(9), 0.5, s))], tf.sort(tf.random.experimental.index_shuffle(tf.range(11), [1, 2], 10))  # eager
restored(), tf.random.create_rng_state([12, 34], "philox"), tf.random.set_global_generator(tf.random.get_global_generator())  # eager
g = tf.random.Generator.from_seed(3); g.make_seeds(2), g.split(2)[1].uniform([2], 0, 5, tf.int32), g.binomial([2], 5.0, 0.5), g.truncated_normal([]), g.uniform_full_int([2]), tf.nn.experimental.general_dropout(tf.ones(4), 0.5, g.uniform)  # random
x = P(4); tf.math.bessel_i0(x), tf.math.bessel_i0e(x), tf.math.bessel_i1(x), tf.math.bessel_i1e(x), tf.math.special.bessel_j0(x), tf.math.special.bessel_j1(x), tf.math.special.bessel_y0(x), tf.math.special.bessel_y1(x), tf.math.special.bessel_k0(x), tf.math.special.bessel_k0e(x), tf.math.special.bessel_k1(x), tf.math.special.bessel_k1e(x)
x = P(4); tf.math.special.dawsn(x), tf.math.special.expint(x), tf.math.special.fresnel_cos(x), tf.math.special.fresnel_sin(x), tf.math.special.spence(x), tf.math.lbeta(x), tf.math.erfcinv(x / 2), tf.math.ndtri(x / 3)
x = U(3); a = C([1, 2, 3]); tf.math.igamma(a, x), tf.math.igammac(a, x), tf.math.polygamma(a, x), tf.math.zeta(a + 1, x), tf.math.betainc(a, a + 1, x), tf.math.nextafter(x, a)
x = T(2, 4); tf.math.cumulative_logsumexp(x, 1), tf.math.cumulative_logsumexp(x, 1, True, True)[:, :-1], tf.math.is_non_decreasing([1, 1, 2]), tf.math.is_strictly_increasing([1, 1, 2]), tf.nn.crelu(x), tf.nn.log_poisson_loss(abs(x) * 3, x, True), tf.nn.weighted_moments(x, [1], [1.0, 2.0, 0.0, 1.0])
tf.function(lambda x: (tf.math.approx_max_k(x, 2), tf.math.approx_min_k(x, 1)), autograph=False, jit_compile=True)(C([[1, 5, 3], [6, 2, 4]]))  # eager
x = C([-1, 0, 1.5, 2, 5, 15]); tf.histogram_fixed_width(x, [0.0, 5.0], 5), tf.histogram_fixed_width_bins(x, [0.0, 5.0], 5), tf.bitcast(x, tf.int32), tf.bitcast(tf.bitcast(x, tf.uint8), tf.float32), tf.unravel_index([2, 5, 7], [3, 3]), tf.tuple([x, x + 1])
x = T(2, 3, 4, 1); y = tf.space_to_batch(x, [2, 2], [[1, 0], [0, 2]]); y, tf.batch_to_space(y, [2, 2], [[0, 1], [1, 1]]), tf.grad_pass_through(tf.round)(x)
x, k = T(1, 4, 5, 2), T(2, 3, 2); tf.nn.dilation2d(x, k, [1, 1, 2, 1], "SAME", "NHWC", [1, 2, 1, 1]), tf.nn.erosion2d(x, k, [1, 1, 1, 1], "VALID", "NHWC", [1, 1, 1, 1]), tf.nn.max_pool_with_argmax(x, 2, 2, "SAME"), tf.nn.atrous_conv2d_transpose(x, T(2, 2, 3, 2), [1, 4, 5, 3], 2, "SAME")
x = T(5, 3, 4); tf.nn.ctc_loss([[1, 1], [2, 0], [3, 2]], x, [2, 1, 2], [5, 4, 3]), tf.nn.ctc_loss(labels(), x, None, [5, 4, 3], blank_index=-1)  # by value
x = T(5, 3, 4); parts([tf.nn.ctc_greedy_decoder(x, [5, 4, 3]), tf.nn.ctc_beam_search_decoder(x, [5, 4, 3], 100, 2), tf.edit_distance(labels(), tf.sparse.from_dense([[1, 2, 3], [0, 0, 0], [2, 0, 0]]))])  # by value, no gradient
x = T(3, 2); ids = labels(); [tf.nn.embedding_lookup_sparse(x, ids, ids.with_values([0.5, 1.0, 2.0, 3.0, 4.0]), how) for how in ("sum", "mean", "sqrtn")], tf.nn.safe_embedding_lookup_sparse(x, ids.with_values([1, -1, -1, 0, 2]))  # by value
a, b = T(2, 3, 3), T(2, 3, 2); p = a @ tf.linalg.adjoint(a) + tf.eye(3); tf.linalg.cholesky_solve(tf.linalg.cholesky(p), b), tf.linalg.lstsq(b, a), tf.linalg.lstsq(b, a, 0.5), tf.linalg.sqrtm(p)
a = T(2, 3, 3); tf.linalg.lu(a), tf.linalg.matrix_rank(a * [1, 1, 0]), tf.linalg.matrix_rank(a, 1.0)  # no gradient
x = T(2, 3, 4); band = tf.linalg.diag_part(x, k=(-1, 2), padding_value=9.0); band, tf.linalg.diag(band, k=(-1, 2), align="LEFT_RIGHT"), tf.linalg.set_diag(x, band * 2, k=(-1, 2)), tf.linalg.tensor_diag_part(tf.linalg.tensor_diag(x[0])), tf.linalg.banded_triangular_solve(x[0, :2, :3] + 3, x[1])  # no gradient
unsized(lambda m, v: [tf.linalg.slogdet(m), tf.sort(abs(tf.linalg.eig(m)[0])), tf.linalg.expm(m), tf.linalg.cross(v, v + m), tf.linalg.diag(v), tf.repeat(v, [1, 0, 2], 0), tf.repeat(v, tf.shape(m)[0])], T(3, 3), T(3, 3))  # eager, no gradient
str(tf.function(lambda x, k: tf.nn.conv2d(x, k, 1, "VALID"), autograph=False).get_concrete_function(tf.TensorSpec([1, 8, 8, 2]), tf.TensorSpec([None, None, 2, 3])).structured_outputs.shape)  # eager
[[f([3, 7], [1, -2], dtype=kind) for f in (tf.random.stateless_uniform, tf.random.stateless_normal, tf.random.stateless_truncated_normal)] for kind in (tf.float32, tf.float64)], tf.random.stateless_uniform([5], [1, 2], dtype=tf.float16), tf.random.stateless_truncated_normal([4000], [3, 4], 1.0, 2.0)
s = [7, 8]; [tf.random.stateless_uniform([5], s, -3, 90, kind) for kind in (tf.int32, tf.int64)], tf.random.split(s, 3), tf.random.fold_in(s, 5), tf.random.experimental.stateless_shuffle(tf.range(9), s), tf.nn.experimental.stateless_dropout(tf.ones(9), 0.5, s), tf.random.experimental.index_shuffle(tf.range(6), s, 60000), tf.random.experimental.index_shuffle(tf.range(6), s, 10**6), tf.random.experimental.index_shuffle(tf.range(6), s, 5)
g = tf.random.Generator.from_seed(1234); g.normal([2, 3]), g.uniform([3], 0, 9, tf.int32), g.truncated_normal([5]), g.make_seeds(2), g.split(2)[1].uniform([2]), g.uniform_full_int([2], tf.uint32), g.state.read_value()  # eager
x = U(6, 3, 3, 3); [[tf.image.stateless_random_flip_left_right(y, [n, 1]) for y in (x, x[0])] for n in (1, 2, 3)], tf.image.stateless_random_crop(x, [2, 2, 1, 3], [4, 5]), tf.image.stateless_random_contrast(x, 0.2, 0.9, [1, 2])  # no gradient
x = T(2, 5); tf.nn.isotonic_regression(x), tf.nn.isotonic_regression(x, False, 0), tf.nn.isotonic_regression([2, 2, 1, 3])  # by value
[f([[1], [4]], 1, 3, False, 9).true_expected_count for f in (tf.random.uniform_candidate_sampler, tf.random.log_uniform_candidate_sampler)], tf.sort(tf.random.log_uniform_candidate_sampler([[1]], 1, 4, True, 4)[0])  # eager
x = T(3, 2); tf.TensorArray(tf.float32, 3).scatter([2, 0, 1], x).stack(), tf.TensorArray(tf.float32, 2, infer_shape=False).split(x, [1, 2]).read(1)  # eager
x = U(19, 21, 3); tf.image.adjust_jpeg_quality(x, 60), tf.image.adjust_jpeg_quality(x[:3, :4], 90), tf.image.adjust_jpeg_quality(x[:4, :6], 90), tf.image.adjust_jpeg_quality(x[..., :1], 30)  # by value, no gradient
