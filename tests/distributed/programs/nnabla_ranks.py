import nnabla as nn
import nnabla.communicators as C
import nnabla.functions as F
import nnabla.parametric_functions as PF
import nnabla.solvers as S
from nnabla.ext_utils import get_extension_context
from regression import RATE, START, X, Y, check

comm = C.MultiProcessDataParallelCommunicator(get_extension_context("cpu"))
comm.init()
x, y = nn.Variable((4, 3)), nn.Variable((4, 1))
loss = F.mean(F.squared_error(PF.affine(x, 1, w_init=START + comm.rank, with_bias=False), y))
(weight,) = nn.get_parameters().values()
comm.bcast([weight.data], src=0)
solver = S.Sgd(RATE)
solver.set_parameters(nn.get_parameters())
for step in range(2):
    x.d, y.d = (values[8 * step : 8 * step + 8][comm.rank :: comm.size] for values in (X, Y))
    loss.forward()
    solver.zero_grad()
    if step:
        loss.backward(communicator_callbacks=comm.all_reduce_callback([weight.grad], 1024, division=True))
    else:
        loss.backward(clear_buffer=True)
        comm.all_reduce([weight.grad], division=True, inplace=False)
    solver.update()
check(weight.d)
print("checked")
