"""Placement, transfers, pinned memory, DLPack and the GPU's errors."""

import threading

import numpy as np
import pytest

import pangrad as pg
from pangrad import ops
from pangrad.core.device import CPU, accelerator

VALUES = np.arange(24, dtype=np.float32).reshape(2, 3, 4)


def on_host(x):
    return ops.to_numpy(x, copy=True)


@pytest.mark.parametrize(
    "dtype", [pg.bool, pg.uint8, pg.int64, pg.bfloat16, pg.float16, pg.float64, pg.complex64], ids=str
)
@pytest.mark.parametrize(
    "view", [np.asarray, np.transpose, lambda x: x[:, ::-2, 1:], lambda x: x[:0], lambda x: x[1, 1, 1, ...]]
)
def test_values_survive_a_round_trip(view, dtype, gpu):
    values = view(VALUES.astype(dtype))
    there = pg.from_numpy(values).to_device("cuda")
    back = there.to_device("cpu")
    assert (there.device, back.device, back.dtype) == (gpu, CPU, dtype)
    np.testing.assert_array_equal(back.numpy(), values)


def test_a_transfer_keeps_the_order_in_memory_and_passes_gradients(gpu):
    x = pg.tensor(VALUES, requires_grad=True)
    moved = x.permute(2, 0, 1).to_device(gpu)
    assert moved.strides == (1, 12, 4) and moved.to_device(gpu) is moved
    (moved * moved).sum().backward()
    assert x.grad.device is CPU
    np.testing.assert_array_equal(x.grad.numpy(), 2 * VALUES)


def test_the_default_device_is_a_threads_own_within_a_context(gpu):
    seen = []
    with pg.on_device("cuda"):
        thread = threading.Thread(target=lambda: seen.append(pg.zeros(2).device))
        thread.start()
        thread.join()
        made = [pg.zeros(2), pg.arange(3), pg.tensor([1.0]), pg.eye(2), pg.empty(1), pg.linspace(0, 1, 3)]
        assert {x.device for x in made} == {gpu} and pg.ones(1, device="cpu").device is CPU
    assert seen == [CPU] and pg.get_default_device() is CPU


def test_mixing_devices_names_both(gpu):
    with pytest.raises(pg.DeviceError, match=r"add .* float32\(2,\) on cuda:0 and float32\(3, 2\) on cpu"):
        pg.ones(2, device=gpu) + pg.ones((3, 2))
    with pytest.raises(pg.DeviceError, match="can't see the memory of cuda:0"):
        pg.ones(2, device=gpu).numpy()
    with pytest.raises(pg.DeviceError, match="numbered from 0"):
        pg.ones(2, device="cuda:99")


def test_scalars_arrays_and_indices_are_fetched_from_the_host(gpu):
    x = pg.arange(4.0, device=gpu)
    for result, want in (
        (pg.tensor(2.0) * x, [0, 2, 4, 6]),
        (x + np.ones(4, "f"), [1, 2, 3, 4]),
        (x[pg.tensor([3, 0])], [3, 0]),
    ):
        assert (result.device, result.tolist()) == (gpu, want)
    assert pg.zeros(4).copy_(x).tolist() == [0, 1, 2, 3]


def test_copies_that_dont_block_are_waited_for_when_the_host_needs_them(gpu):
    pinned = pg.pin_memory(pg.tensor(VALUES))
    assert ops.is_pinned(pinned) and pg.pin_memory(pinned) is pinned and not ops.is_pinned(pinned + 1)
    there = ops.to_device(pinned, gpu, non_blocking=True)
    pinned += 100  # must not reach the copy
    back = ops.to_device(there * 2, "cpu", non_blocking=True)
    assert ops.is_pinned(back) and ops.is_pinned(pinned)
    np.testing.assert_array_equal((back + 0).numpy(), 2 * VALUES)
    dropped = ops.to_device(pg.pin_memory(pg.tensor(VALUES)), gpu, non_blocking=True)
    pg.pin_memory(pg.zeros(VALUES.shape))
    np.testing.assert_array_equal(on_host(dropped), VALUES)


def test_dlpack_shares_memory_both_ways(gpu):
    cupy, x = accelerator(gpu).arrays, pg.tensor(VALUES, device=gpu)
    theirs = cupy.from_dlpack(x[1])
    theirs += 1
    assert float(x[1, 0, 0]) == 13
    del x
    pg.zeros(VALUES.shape, device=gpu)  # must not reuse the memory
    ours = pg.from_dlpack(theirs.T)
    pg.jit(lambda: ours.copy_(ours * 2))()
    assert ours.device is gpu
    np.testing.assert_array_equal(theirs.get(), 2 * (VALUES[1] + 1))


def test_running_out_of_memory_names_the_device_and_sizes(gpu):
    kept = pg.ones(5, device=gpu)
    with pytest.raises(pg.OutOfMemoryError, match=r"cuda:0 is out of memory: 4,096.00 GiB more .* are free"):
        pg.empty(2**40, device=gpu)
    assert float(kept.sum()) == 5


def test_usage_follows_the_tensors(gpu):
    before = accelerator(gpu).usage().allocated
    x = pg.empty(1 << 18, device=gpu)
    assert accelerator(gpu).usage().allocated - before == 1 << 20
    del x
    assert accelerator(gpu).usage().allocated == before


def test_two_gpus(gpu):
    if pg.gpu_count() < 2:
        pytest.skip("there is only one GPU")
    x = pg.tensor(VALUES, device=gpu, requires_grad=True)
    other = x.to_device("cuda:1")
    (other @ other.mT).sum().backward()
    np.testing.assert_allclose(on_host(x.grad), np.broadcast_to(2 * VALUES.sum(1, keepdims=True), VALUES.shape))
    with pytest.raises(pg.DeviceError, match=r"cuda:0 and .* cuda:1"):
        x + other
