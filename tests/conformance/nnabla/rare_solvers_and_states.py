"""The other solvers, and states that are saved and loaded midway."""
import h5py
import nnabla as nn
import nnabla.solvers as S
import numpy as np
from nnabla.utils import learning_rate_scheduler as schedulers

rng = np.random.RandomState(13)
START, GRADIENTS = rng.randn(3), rng.randn(8, 3) * np.array([1, 5, 0.01])


def text(array):
    return " ".join(f"{v:.5f}" for v in np.ravel(array))


def run(name, decay=0.0, **options):
    w = nn.Variable.from_numpy_array(START, need_grad=True)
    for step, gradient in enumerate(GRADIENTS):
        if step in (0, 4):
            solver = getattr(S, name)(0.1, **options)
            solver.set_parameters({"layer/w": w})
        if step == 4:
            solver.load_states("states.h5")
            solver.set_learning_rate(0.05)
        solver.zero_grad()
        w.g = gradient
        if decay and step != 6:
            solver.weight_decay(decay)
        solver.update()
        solver.save_states("states.h5")
    print(name, decay, options, text(w.d), solver.get_states()["layer/w"].t)
    with h5py.File("states.h5") as file:
        print("  ", *(f"{slot} {text(values[()])}" for slot, values in file["layer/w"].items()))


for name in "Sgd Momentum Nesterov Adadelta RMSpropGraves Adamax AdaBound AMSBound AdaBelief Lars Lamb Lion".split():
    run(name)
for name in ("Lars", "Lamb", "Lion"):
    run(name, 0.1)
run("AdamW", 0.05, wd=0.05)
run("SgdW", wd=0.05)
run("Lamb", bias_correction=True, gamma_u=0.5)
run("AMSGRAD", bias_correction=True)
run("AdaBound", gamma=0.5)
run("AdaBelief", amsgrad=True, eps=1e-2)
run("AdaBelief", wd=0.1, weight_decouple=True, rectify=True)
run("AdaBelief", wd=0.1)

step = schedulers.StepScheduler(1, 0.5, [2, 5])
for scheduler in [
    schedulers.CosineScheduler(1, 8),
    schedulers.PolynomialScheduler(1, 8, 2),
    schedulers.ExponentialScheduler(1, 0.5, 3),
    schedulers.LinearWarmupScheduler(step, 4),
]:
    print(text([scheduler.get_learning_rate(i) for i in range(7)]))
