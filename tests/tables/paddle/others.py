"""Pictures, data, files, devices and the rest of `paddle`."""

import paddle
from paddle.vision import models, transforms


def picture():
    return (np.arange(60).reshape(4, 5, 3) * 37 % 256).astype("uint8")


def pillow():
    from PIL import Image

    return Image.fromarray(picture())


def size(network):
    return sum(int(np.prod(x.shape)) for x in network.parameters())


def within(context, function):
    with context:
        return function()


def stepped(kind, *args, first=(1.0, -0.15, 0.4)):
    x = paddle.create_parameter([3], "float32", default_initializer=paddle.nn.initializer.Assign(list(first)))
    optimizer = kind(*args, parameters=[x])
    for _ in range(5):
        (x * x + x / 8).sum().backward()
        optimizer.step()
        optimizer.clear_grad()
    return x.numpy()


def derivatives(x, batch_axis):
    x.stop_gradient = False
    y = paddle.sin(x) * x.sum(-1, keepdim=True)
    return paddle.autograd.jacobian(y, x, batch_axis)[:], paddle.autograd.hessian((y * y).sum(-1), [x], batch_axis)[0][0][:]


def boxes(x):
    return paddle.concat([x[..., :2] / 2, x[..., :2] / 2 + x[..., 2:]], axis=-1)


def three():
    return iter([1, 2, 3])


np.array(transforms.resize(pillow(), [2, 3]))
np.array(transforms.pad(pillow(), 1, padding_mode="edge"))
np.array(transforms.crop(picture(), 1, 1, 2, 3))
np.array(transforms.center_crop(picture(), 2))
np.array(transforms.hflip(pillow()))
np.array(transforms.vflip(pillow()))
np.array(transforms.rotate(pillow(), 90, expand=True))
np.array(transforms.affine(pillow(), 0, [1, 0], 1.0, [0, 0]))
np.array(transforms.erase(picture(), 1, 1, 2, 2, 0))
np.array(transforms.to_grayscale(pillow()))
np.array(transforms.adjust_brightness(pillow(), 0.5))
np.array(transforms.adjust_contrast(pillow(), 0.5))
np.array(transforms.functional.adjust_saturation(pillow(), 0.5))
np.array(transforms.adjust_hue(pillow(), 0.25))
transforms.normalize(transforms.to_tensor(picture()), [0.5, 0.4, 0.3], [0.2, 0.2, 0.1])
pillow().save("a.png"); paddle.vision.set_image_backend("pil"); np.array(paddle.vision.image_load("a.png")), paddle.vision.get_image_backend()
paddle.vision.ops.nms(C([[0, 0, 2, 2], [0, 0, 2, 3], [4, 4, 5, 5]]), 0.5, C([0.1, 0.9, 0.5]))  # by value
paddle.vision.ops.roi_align(T(1, 1, 5, 5), paddle.to_tensor([[0.0, 0, 4, 4]]), paddle.to_tensor([1], "int32"), 2)  # by value
paddle.vision.ops.yolo_box(T(1, 7, 2, 2), C([[20, 30]], "int32"), [4, 6], 2, 0.3, 8)  # no gradient
paddle.vision.ops.yolo_loss(T(1, 7, 2, 2), C([[[0.3, 0.6, 0.2, 0.4]]]), C([[1]], "int32"), [4, 6], [0], 2, 0.7, 8)  # by value
size(models.resnet18(num_classes=2)), size(models.mobilenet_v2(scale=0.25, num_classes=2))  # eager
# models.resnet34, models.resnet50, models.resnet101, models.resnet152, models.resnext50_32x4d, models.wide_resnet50_2: tests/dialects/paddle/test_declared_names.py
# models.vgg11, models.vgg13, models.vgg16, models.vgg19: tests/dialects/paddle/test_declared_names.py
paddle.metric.accuracy(T(6, 3), I(3, 6, 1), 2), paddle.static.accuracy(T(6, 3), I(3, 6, 1))  # no gradient
metric = paddle.metric.Precision(); metric.update(U(9), I(2, 9)); metric.accumulate()  # by value, no gradient
metric = paddle.metric.Recall(); metric.update(U(9), I(2, 9)); metric.accumulate()  # by value, no gradient
metric = paddle.metric.Auc(); metric.update(U(9, 2), I(2, 9, 1)); metric.accumulate()  # by value, no gradient
paddle.save({"x": C([1, 2])}, "a.pdparams"); paddle.load("a.pdparams")  # by value
paddle.summary(paddle.nn.Linear(3, 2), (1, 3))  # eager
list(paddle.batch(three, 2)()), sorted(paddle.reader.shuffle(three, 2)()), list(paddle.reader.chain(three, three)())
list(paddle.reader.firstn(three, 2)()), list(paddle.reader.map_readers(max, three, three)())
list(map(len, paddle.io.random_split(paddle.io.TensorDataset([paddle.ones([5])]), [2, 3]))), paddle.io.get_worker_info()
paddle.jit.enable_to_static(False); y = paddle.jit.to_static(paddle.jit.not_to_static(lambda x: x * 2))(T(2)); paddle.jit.enable_to_static(True); y
paddle.disable_static(); paddle.in_dynamic_mode(), paddle.version.cuda()
str(paddle.set_device("cpu")), paddle.get_device(), paddle.get_device(T(1)), paddle.device.get_cudnn_version()
paddle.is_compiled_with_rocm(), paddle.is_compiled_with_xpu()
within(paddle.amp.auto_cast(False), lambda: T(2, 2) @ T(2, 2)), paddle.amp.decorate(paddle.nn.ReLU())(T(2))
within(paddle.utils.unique_name.guard(), lambda: [paddle.utils.unique_name.generate("fc") for _ in range(2)])
paddle.utils.dlpack.from_dlpack(paddle.utils.dlpack.to_dlpack(C([1, 2])))  # by value
paddle.distributed.get_rank(), paddle.distributed.get_world_size()
# paddle.flops, paddle.utils.run_check, paddle.is_compiled_with_cuda: tests/dialects/paddle/test_paddle.py
# paddle.device.cuda.device_count, paddle.dataset.mnist.test, paddle.dataset.uci_housing.test: tests/dialects/paddle/test_paddle.py
# paddle.dataset.mnist.train, paddle.dataset.uci_housing.train, paddle.dataset.cifar.train10: tests/dialects/paddle/test_declared_names.py
# paddle.dataset.cifar.test10, paddle.dataset.cifar.train100, paddle.dataset.cifar.test100: tests/dialects/paddle/test_declared_names.py
# paddle.device.get_available_device, paddle.device.get_all_device_type, paddle.device.synchronize: tests/dialects/paddle/test_declared_names.py
# paddle.amp.is_float16_supported, paddle.amp.is_bfloat16_supported: tests/dialects/paddle/test_declared_names.py
# paddle.device.cuda.synchronize, paddle.device.cuda.empty_cache, paddle.device.cuda.memory_allocated: tests/cuda/on_gpu/test_paddle.py
# paddle.device.cuda.memory_reserved, paddle.device.cuda.get_device_properties: tests/cuda/on_gpu/test_paddle.py
# paddle.device.cuda.max_memory_allocated, paddle.device.cuda.get_device_name: tests/cuda/on_gpu/test_paddle.py
# paddle.device.cuda.get_device_capability: tests/cuda/on_gpu/test_paddle.py
# paddle.distributed.init_parallel_env, paddle.distributed.is_initialized, paddle.distributed.is_available: tests/distributed/programs/paddle_ranks.py
# paddle.distributed.destroy_process_group, paddle.distributed.new_group, paddle.distributed.spawn: tests/distributed/programs/paddle_ranks.py
# paddle.distributed.barrier, paddle.distributed.all_reduce, paddle.distributed.reduce: tests/distributed/programs/paddle_ranks.py
# paddle.distributed.broadcast, paddle.distributed.scatter, paddle.distributed.all_gather: tests/distributed/programs/paddle_ranks.py
# paddle.distributed.all_gather_object, paddle.distributed.broadcast_object_list: tests/distributed/programs/paddle_ranks.py
# paddle.distributed.reduce_scatter, paddle.distributed.alltoall, paddle.distributed.send: tests/distributed/programs/paddle_ranks.py
# paddle.distributed.recv, paddle.distributed.fleet.init, paddle.distributed.fleet.distributed_optimizer: tests/distributed/programs/paddle_ranks.py
# paddle.distributed.fleet.is_first_worker: tests/distributed/programs/paddle_ranks.py
stepped(paddle.optimizer.Rprop, 0.1), stepped(paddle.optimizer.Lamb, 0.1, first=[0.0] * 3)  # eager
derivatives(C([1, 2, 3]), None), derivatives(C([[1, 2], [3, 0]]), 0)  # eager
np.array(transforms.perspective(pillow(), [[0, 0], [4, 0], [4, 3], [0, 3]], [[1, 0], [5, 0], [5, 3], [1, 3]]))
paddle.utils.require_version("2.0"), paddle.utils.try_import("math").pi, paddle.utils.deprecated("paddle.a", "2.0")(size)(paddle.nn.ReLU())
paddle.is_compiled_with_ipu(), paddle.is_compiled_with_cinn(), paddle.is_compiled_with_custom_device("npu"), paddle.device.get_all_custom_device_type()
size(models.mobilenet_v1(scale=0.25, num_classes=2)), size(models.mobilenet_v3_small(scale=0.35, num_classes=0)), size(models.mobilenet_v3_large(scale=0.35, num_classes=0))  # eager
size(models.squeezenet1_1(num_classes=2)), size(models.shufflenet_v2_x0_25(num_classes=2)), size(models.alexnet(num_classes=0)), size(models.vgg.make_layers([4, "M", 2], True))  # eager
# paddle.device.device_count: tests/dialects/paddle/test_declared_names.py
# paddle.version.show, models.googlenet, models.squeezenet1_0, models.shufflenet_v2_swish: tests/dialects/paddle/test_declared_names.py
# models.resnext50_64x4d, models.resnext101_32x4d, models.resnext101_64x4d, models.resnext152_32x4d, models.resnext152_64x4d, models.wide_resnet101_2, models.densenet121, models.densenet264, models.inception_v3, models.densenet161, models.densenet169, models.densenet201, models.shufflenet_v2_x0_33, models.shufflenet_v2_x0_5, models.shufflenet_v2_x1_0, models.shufflenet_v2_x1_5, models.shufflenet_v2_x2_0: tests/dialects/paddle/test_declared_names.py
paddle.vision.ops.roi_pool(T(2, 1, 6, 6), paddle.to_tensor([[0.0, 0, 4, 3], [1, 2.4, 5, 5]]), paddle.to_tensor([1, 1], "int32"), 2, 0.9)  # by value
paddle.vision.ops.psroi_pool(T(1, 8, 6, 6), paddle.to_tensor([[0.0, 0, 4, 3], [1, 2.4, 5, 4]]), paddle.to_tensor([2], "int32"), 2)  # by value
paddle.vision.ops.psroi_pool(T(1, 8, 6, 6), paddle.to_tensor([[1.0, 3, 8, 6], [1, 2.4, 13, 9]]), paddle.to_tensor([2], "int32"), 2, 0.5)  # by value
paddle.vision.ops.deform_conv2d(T(1, 2, 4, 4), T(1, 8, 3, 3), T(2, 1, 2, 2), T(2), groups=2, mask=U(1, 4, 3, 3))
paddle.vision.ops.prior_box(T(1, 1, 2, 3), T(1, 1, 8, 9), [2.0, 4.0], [3.0, 6.0], [2.0], flip=True, clip=True), paddle.vision.ops.prior_box(T(1, 1, 1, 2), T(1, 1, 8, 9), [2.0], [3.0], [2.0], steps=[3, 2], min_max_aspect_ratios_order=True)[0]  # no gradient
paddle.vision.ops.box_coder(boxes(U(3, 4)), U(3, 4), boxes(U(2, 4))), paddle.vision.ops.box_coder(boxes(U(3, 4)), [0.1, 0.1, 0.2, 0.2], boxes(U(2, 4)), box_normalized=False)  # no gradient
paddle.vision.ops.box_coder(boxes(U(3, 4)), U(3, 4), T(2, 3, 4), "decode_center_size"), paddle.vision.ops.box_coder(boxes(U(2, 4)), U(2, 4), T(2, 3, 4), "decode_center_size", False, 1)  # no gradient
paddle.vision.ops.distribute_fpn_proposals(boxes(U(5, 4) ** 2) * 400, 2, 4, 4, 224, rois_num=C([2, 3], "int32"))  # by value, no gradient
paddle.vision.ops.matrix_nms(boxes(U(2, 5, 4)), U(2, 3, 5), 0.3, 0.25, 4, 5, return_index=True), paddle.vision.ops.matrix_nms(boxes(U(1, 5, 4)), U(1, 2, 5), 0.1, 0.1, -1, -1, True)  # by value, no gradient
paddle.distributed.fleet.utils.recompute(paddle.nn.Tanh(), T(2, 3))
# paddle.static.auc, paddle.fluid.layers.temporal_shift: tests/conformance/paddle/fluid_averages_and_modes.py
