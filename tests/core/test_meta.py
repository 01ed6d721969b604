import pytest

import pangrad as pg


@pytest.mark.parametrize("run", [lambda function: function, pg.jit], ids=["eager", "recorded"])
def test_a_step_of_terabytes_gives_its_shapes(run):
    weight = pg.zeros((10**6, 10**6), device="meta").requires_grad_()
    run(lambda: pg.sum(pg.tanh(pg.ones((3, 10**6), device="meta") @ weight.T)[1:]).backward())()
    assert (weight.grad.shape, str(weight.grad.device)) == ((10**6, 10**6), "meta")


@pytest.mark.parametrize("use", [lambda x: x.item(), lambda x: x.to_device("cpu"), lambda x: x + pg.ones(1)])
def test_values_are_refused(use):
    with pytest.raises(pg.DeviceError, match="meta"):
        use(pg.ones(1).to_device("meta"))
