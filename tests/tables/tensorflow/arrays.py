"""Making and arranging tensors, tf.random, tf.nn and tf.image."""

import tensorflow as tf

tf.constant([1, 2, 3, 4], tf.float64, [2, 2]), tf.convert_to_tensor([1, 2], dtype_hint=tf.float32)
tf.is_tensor(T(2)), tf.is_tensor([1]), tf.as_dtype("half").name
tf.identity(T(2)), tf.identity_n([T(2), T(3)])
x = T(3); x * tf.stop_gradient(x)
tf.cast(T(4) * 3, tf.int32), tf.cast(T(2), tf.float64), tf.saturate_cast(C([-300, 5.5, 300]), tf.uint8)
tf.shape(T(2, 3)), tf.shape(T(2), tf.int64), tf.shape_n([T(2), T(1, 3)]), tf.size(T(2, 3)), tf.rank(T(2, 3))
tf.ensure_shape(T(2, 3), [None, 3])
tf.zeros([2, 1], tf.int32), tf.ones([2]), tf.zeros_like(T(2), tf.bool), tf.ones_like(J(3, 2)), tf.fill([2, 2], T())
tf.range(5), tf.range(1, 2, 0.25), tf.range(6, 0, -2, tf.int64)
tf.linspace(T(2), T(2), 3, axis=1), tf.linspace(0.0, 1.0, 4, "steps")
tf.meshgrid(T(2), T(3)), tf.meshgrid(T(2), T(3), indexing="ij")
tf.reshape(T(2, 3), [-1, 2]), tf.expand_dims(T(2), -1), tf.squeeze(T(1, 2, 1), [2]), tf.transpose(T(2, 3, 1), [1, 2, 0])
tf.broadcast_to(T(3), [2, 3])
tf.broadcast_dynamic_shape([2, 1], [3]), tf.broadcast_static_shape(tf.TensorShape([2, 1]), tf.TensorShape([3])).as_list()
tf.concat([T(2, 1), T(2, 2)], 1), tf.stack([T(2), T(2)], 1), tf.unstack(T(2, 3), axis=1)
tf.split(T(2, 4), 2, 1), tf.split(T(5), [1, -1, 2], num=3)
tf.tile(T(2, 1), [2, 3]), tf.repeat(T(2, 2), 2, 0)
tf.repeat(T(3), [1, 0, 2])  # by value
tf.pad(T(2, 3), [[1, 0], [0, 2]], constant_values=3), tf.pad(T(2, 3), [[1, 1], [2, 0]], "REFLECT"), tf.pad(T(3), [[2, 1]], "SYMMETRIC")
tf.reverse(T(2, 3), [1]), tf.roll(T(2, 3), [1, -1], [0, 1])
tf.clip_by_value(T(6), -0.5, 0.5), tf.clip_by_norm(T(2, 3), 1.0, [1])
tf.clip_by_global_norm([T(2), None, T(3)], 1.0)
tf.slice(T(3, 4), [1, 1], [2, -1])
tf.strided_slice(T(3, 4), [1, 3], [3, 0], [1, -2], end_mask=2, shrink_axis_mask=1)
T(3, 4, 2)[1:, ::-2, None, ..., 0]
tf.gather(T(4, 3), J(4, 2, 2)), tf.gather(T(2, 4), J(4, 3), axis=1), tf.gather(T(2, 3, 4), J(4, 2, 2), axis=2, batch_dims=1)
tf.gather_nd(T(3, 3, 2), J(3, 4, 2)), tf.gather_nd(T(2, 3, 2), J(3, 2, 4, 1), 1)
tf.scatter_nd(J(3, 4, 1), T(4, 2), [3, 2])
tf.tensor_scatter_nd_update(T(3, 2), C([[2], [0]], "int32"), T(2, 2))
tf.tensor_scatter_nd_add(T(3, 3), J(3, 4, 2), T(4)), tf.tensor_scatter_nd_sub(T(3, 3), J(3, 4, 2), T(4))
tf.tensor_scatter_nd_max(T(3, 3), J(3, 4, 2), T(4)), tf.tensor_scatter_nd_min(T(3, 3), J(3, 4, 2), T(4))
tf.boolean_mask(T(2, 4), C([1, 0, 1, 1], "bool"), 1), tf.where(B(2, 3))  # by value
tf.where(B(2, 3), T(3), T(2, 1))
tf.one_hot(C([0, 2, -1], "int32"), 3), tf.one_hot(J(3, 2), 3, 5, -1, axis=0)
tf.sequence_mask(J(4, 3), 4, tf.float32)
tf.sequence_mask(J(4, 2, 2))  # by value
tf.reverse_sequence(T(4, 3, 2), J(4, 3), seq_axis=0, batch_axis=1)
tf.sort(T(2, 4), 0, "DESCENDING"), tf.argsort(T(2, 4), stable=True)
tf.searchsorted(C([[1, 2, 2], [0, 1, 5]]), C([[2, 3], [1, -1]]), "right", tf.int64), tf.searchsorted(C([1, 2, 2]), C([2, 0]))
tf.unique(C([3, 1, 3, 2, 1], "int32")), tf.unique_with_counts(C([3, 1, 3]), tf.int64), tf.unique(["b", "a", "b"])  # by value
tf.dynamic_partition(T(4, 2), C([1, 0, 1, 2], "int32"), 3)  # by value
tf.dynamic_stitch([C([2, 0], "int32"), C([1], "int32")], [T(2, 2), T(1, 2)])  # by value
x = T(2, 2); x + 1, 1 - x, x * x, 2 / x, x // 0.3, x % 0.3, x**2, x @ x, -x, abs(x), x < 0, x >= 0, x == x
x = B(4); ~x, x & B(4), x | B(4), x ^ B(4)

tf.random.set_seed(1); tf.random.uniform([2, 3], 1, 5, tf.int32), tf.random.normal([2], T(2), 2.0), tf.random.truncated_normal([2], dtype=tf.float64)  # random
tf.random.stateless_uniform([2], [1, 2], 0, 9, tf.int64), tf.random.stateless_normal([2], [1, 2], 1.0), tf.random.stateless_truncated_normal([3], [1, 2])  # random
tf.random.shuffle(T(3, 2)), tf.random.categorical(T(2, 3), 4, tf.int32), tf.random.gamma([2], P(3), P(3)), tf.random.poisson([2], P(3))  # random

tf.nn.relu(T(2, 3) * 4)
tf.nn.relu6(T(2, 3) * 4)
tf.nn.elu(T(2, 3) * 4)
tf.nn.selu(T(2, 3) * 4)
tf.nn.silu(T(2, 3) * 4)
tf.nn.swish(T(2, 3) * 4)
tf.nn.leaky_relu(T(2, 3) * 4)
tf.nn.gelu(T(2, 3) * 4)
tf.nn.l2_loss(T(2, 3) * 4)
tf.nn.silu(T(4), beta=2.0), tf.nn.leaky_relu(T(4), 0.5), tf.nn.gelu(T(4), True)
tf.nn.bias_add(T(2, 3), T(3)), tf.nn.bias_add(T(1, 3, 2, 2), T(3), "NCHW")
tf.nn.dropout(T(2, 3), 0.5, [2, 1])  # random
tf.nn.moments(T(2, 3, 2), [0, 1], keepdims=True)
tf.nn.batch_normalization(T(2, 3), T(3), P(3), T(3), T(3), 0.1), tf.nn.batch_normalization(T(2, 3), T(3), P(3), None, None, 0.1)
tf.nn.local_response_normalization(T(1, 2, 2, 5), 1, 2.0, 0.5, 0.75)
tf.nn.softmax_cross_entropy_with_logits(tf.nn.softmax(T(2, 3)), T(2, 3))
tf.nn.sparse_softmax_cross_entropy_with_logits(J(3, 2, 2), T(2, 2, 3))
tf.nn.sigmoid_cross_entropy_with_logits(labels=U(2, 3), logits=T(2, 3)), tf.nn.weighted_cross_entropy_with_logits(U(2, 3), T(2, 3), 2.0)
tf.nn.compute_average_loss(P(4), P(4), 8), tf.nn.scale_regularization_loss(P(2))
tf.nn.embedding_lookup(T(5, 3), J(5, 2, 2), max_norm=1.0)
tf.nn.nce_loss(T(6, 3), T(6), I(6, 2, 1), T(2, 3), 3, 6, sampled_values=(I(6, 3), U(2, 1), U(3)))  # no gradient
tf.nn.sampled_softmax_loss(T(6, 3), T(6), I(6, 2, 1), T(2, 3), 3, 6, sampled_values=(I(6, 3), U(2, 1), U(3)))  # no gradient
tf.nn.conv1d(T(2, 7, 2), T(3, 2, 3), stride=2, padding="SAME")
tf.nn.conv2d(T(1, 5, 6, 2), T(2, 3, 2, 3), [1, 2, 1, 1], [[0, 0], [1, 0], [0, 2], [0, 0]])
tf.nn.conv3d(T(1, 3, 4, 3, 2), T(2, 2, 2, 2, 2), [1, 1, 2, 1, 1], "SAME")
tf.nn.convolution(T(1, 6, 6, 2), T(2, 2, 2, 2), dilations=2), tf.nn.atrous_conv2d(T(1, 5, 5, 1), T(2, 2, 1, 2), 2, "SAME")
tf.nn.depthwise_conv2d(T(1, 5, 5, 2), T(2, 2, 2, 2), [1, 2, 2, 1], "SAME")
tf.nn.separable_conv2d(T(1, 4, 4, 2), T(2, 2, 2, 2), T(1, 1, 4, 3), [1, 1, 1, 1], "VALID")
tf.nn.conv1d_transpose(T(1, 3, 2), T(3, 4, 2), [1, 6, 4], 2)
tf.nn.conv2d_transpose(T(1, 2, 3, 2), T(3, 3, 1, 2), [1, 4, 5, 1], 2)
tf.nn.conv3d_transpose(T(1, 2, 2, 2, 2), T(2, 2, 2, 1, 2), [1, 3, 3, 3, 1], 1, "VALID")
tf.nn.conv_transpose(T(1, 2, 2, 2), T(2, 2, 3, 2), [1, 5, 4, 3], 2, "VALID")
tf.nn.max_pool(T(1, 5, 4, 2), [3, 2], 2, "SAME"), tf.nn.max_pool1d(T(2, 5, 2), 2, 2, "SAME")
tf.nn.max_pool2d(T(1, 4, 4, 2), 2, 1, "VALID"), tf.nn.max_pool3d(T(1, 3, 3, 3, 1), 2, 2, "SAME")
tf.nn.avg_pool(T(1, 5, 4, 2), [3, 2], 2, "SAME"), tf.nn.avg_pool1d(T(2, 5, 2), 2, 2, "SAME")
tf.nn.avg_pool2d(T(1, 4, 4, 2), 2, 1, "VALID"), tf.nn.avg_pool3d(T(1, 3, 3, 3, 1), 2, 2, "SAME")
tf.nn.pool(T(1, 5, 5, 2), [2, 3], "AVG", [2, 1], "SAME")
tf.nn.depth_to_space(T(1, 2, 1, 8), 2), tf.nn.space_to_depth(T(1, 2, 4, 2), 2)

tf.image.resize(U(2, 3, 4, 1), [5, 3]), tf.image.resize(U(4, 6, 1), [3, 3], "nearest", preserve_aspect_ratio=True)
tf.image.resize(U(6, 6, 1), [3, 2], tf.image.ResizeMethod.LANCZOS3, antialias=True)
tf.image.convert_image_dtype(U(2, 2, 1), tf.uint8), tf.image.convert_image_dtype(tf.cast(J(256, 2, 2, 1), tf.uint8), tf.float32)
tf.image.per_image_standardization(U(2, 2, 2, 3))
tf.image.adjust_brightness(U(2, 2, 3), 0.2)
tf.image.adjust_contrast(U(2, 2, 3), 1.5), tf.image.adjust_saturation(U(2, 2, 3), 0.5), tf.image.adjust_hue(U(2, 2, 3), 0.2)  # no gradient
x = U(2, 2, 3); tf.image.random_brightness(x, 0.1), tf.image.random_contrast(x, 0.5, 1), tf.image.random_hue(x, 0.1), tf.image.random_saturation(x, 0.5, 1)  # random
x = U(3, 4, 1); tf.image.random_flip_left_right(x), tf.image.random_flip_up_down(x), tf.image.random_crop(x, [2, 2, 1])  # random
tf.image.rgb_to_grayscale(U(2, 2, 3)), tf.image.grayscale_to_rgb(U(2, 2, 1))
x = U(2, 3, 1); tf.image.flip_left_right(x), tf.image.flip_up_down(x), tf.image.transpose(x), tf.image.rot90(x), tf.image.rot90(x, 3)
x = U(4, 5, 1); tf.image.crop_to_bounding_box(x, 1, 2, 2, 3), tf.image.pad_to_bounding_box(x, 1, 0, 6, 6)
x = U(4, 5, 1); tf.image.resize_with_crop_or_pad(x, 5, 2), tf.image.central_crop(x, 0.5)
tf.image.total_variation(U(2, 3, 3, 1)), tf.image.psnr(U(2, 3, 3, 1), U(2, 3, 3, 1), 1.0)
tf.image.non_max_suppression(C([[0, 0, 2, 2], [2, 2.1, 0, 0], [3, 3, 4, 4], [5, 5, 6, 6]]), C([0.5, 0.9, 0.7, 0.1]), 3, 0.5, 0.2)  # by value
file = tf.image.encode_png(tf.cast(J(256, 2, 3, 3), tf.uint8)); tf.image.decode_png(file), tf.image.decode_image(file, 1)  # by value
tf.image.decode_jpeg(tf.image.encode_jpeg(tf.fill([8, 8, 3], np.uint8(90)), quality=90, progressive=True, chroma_downsampling=False), ratio=2)
tf.image.decode_bmp(bytes.fromhex("424d3a0000000000000036000000280000000100000001000000010018000000000004000000" + "00" * 16 + "01020300"))
