"""Less common optimizer options, line search, custom subclasses, and resuming optimizers and schedulers."""
import copy

import torch
from torch import optim
from torch.optim import lr_scheduler as schedules
from torch.optim import swa_utils


def numbers(values):
    return [round(float(v), 5) for v in values]


def start():
    return torch.tensor([-1.2, 1.0], dtype=torch.float64, requires_grad=True)


def descend(optimizer, w, steps):
    def closure():
        optimizer.zero_grad()
        loss = (1 - w[0]) ** 2 + 10 * (w[1] - w[0] ** 2) ** 2
        loss.backward()
        return loss

    for _ in range(steps):
        optimizer.step(closure)


for kind, options in [
    (optim.SGD, dict(lr=0.01, momentum=0.5, dampening=0.2, maximize=True, foreach=False)),
    (optim.AdamW, dict(lr=0.1, amsgrad=True)),
    (optim.NAdam, dict(lr=0.1, weight_decay=0.2, decoupled_weight_decay=True)),
    (optim.RAdam, dict(lr=0.01, betas=(0.8, 0.9), weight_decay=0.1)),
    (optim.RMSprop, dict(centered=True)),
    (optim.Adadelta, dict(rho=0.5, weight_decay=0.1)),
    (optim.ASGD, dict(t0=2, lambd=0.1, weight_decay=0.1)),
    (optim.Rprop, dict(lr=0.2)),
    (optim.LBFGS, dict(lr=0.3, max_iter=3, history_size=2)),
    (optim.LBFGS, dict(max_iter=3, max_eval=20, line_search_fn="strong_wolfe")),
    (optim.LBFGS, dict(lr=30, max_iter=2, max_eval=4, line_search_fn="strong_wolfe")),
    (optim.LBFGS, dict(lr=0.001, max_iter=2, max_eval=9, line_search_fn="strong_wolfe")),
]:
    w = start()
    first = kind([w], **options)
    descend(first, w, 2)
    saved = copy.deepcopy(first.state_dict())
    second = kind([w])
    second.load_state_dict(saved)
    descend(second, w, 1 if "maximize" in options else 5)
    print(kind.__name__, numbers(w.tolist()), sorted(saved["param_groups"][0]))
    print("  ", second.state[w]["func_evals"] if kind is optim.LBFGS else sorted(saved["state"][0]))
print(repr(optim.Adam([("w", w)])), type(first), isinstance(optim.AdamW([w]), optim.Adam))


class SignDescent(optim.Optimizer):
    def __init__(self, params, lr):
        super().__init__(params, dict(lr=lr))

    @torch.no_grad()
    def step(self, closure):
        with torch.enable_grad():
            closure()
        for group in self.param_groups:
            for p in group["params"]:
                self.state[p]["calls"] = self.state[p].get("calls", 0) + 1
                p.add_(p.grad.sign(), alpha=-group["lr"])


class Warmup(schedules._LRScheduler):
    def get_lr(self):
        return [base * min(1, (self.last_epoch + 1) / 4) for base in self.base_lrs]


w = start()
custom = SignDescent([w], 0.1)
Warmup(custom)
handle = custom.register_step_post_hook(lambda optimizer, args, kwargs: print("hook", len(args)))
descend(custom, w, 1)
handle.remove()
descend(custom, w, 2)
print(numbers(w.tolist()), custom.state_dict())

for make in [
    lambda o: schedules.ConstantLR(o, 0.5, 3),
    lambda o: schedules.LinearLR(o, 1.0, 0.0, 6),
    lambda o: schedules.MultiStepLR(o, [0, 3, 3, 6], 0.5),
    lambda o: schedules.MultiplicativeLR(o, lambda epoch: 1 - epoch / 20),
    lambda o: schedules.CosineAnnealingLR(o, 3, 0.1),
    lambda o: schedules.CosineAnnealingWarmRestarts(o, 2, 2, 0.1),
    lambda o: schedules.CyclicLR(o, 0.1, 1.0, 1, 3, mode="exp_range", gamma=0.9),
    lambda o: schedules.OneCycleLR(o, 2.0, total_steps=10, three_phase=True, anneal_strategy="linear"),
    lambda o: schedules.ChainedScheduler([schedules.ConstantLR(o, 0.5, 2), schedules.ExponentialLR(o, 0.9)]),
    lambda o: schedules.SequentialLR(
        o, [schedules.ConstantLR(o, 0.1, 2), schedules.StepLR(o, 2), schedules.LambdaLR(o, lambda e: e + 1)], [2, 6]
    ),
]:
    rates, saved = [], None
    for _ in range(2):
        optimizer = optim.Adam([w], lr=1.0)
        scheduler = make(optimizer)
        if saved:
            optimizer.load_state_dict(saved[0])
            scheduler.load_state_dict(saved[1])
        for _ in range(4):
            rates += scheduler.get_last_lr()
            optimizer.step()
            scheduler.step()
        saved = copy.deepcopy((optimizer.state_dict(), scheduler.state_dict()))
    print(type(scheduler).__name__, numbers(rates), numbers(optimizer.param_groups[0]["betas"]), saved[0]["state"][0]["step"])

for kind, arguments in [(schedules.StepLR, (2,)), (schedules.ExponentialLR, (0.5,)), (schedules.CosineAnnealingLR, (9,))]:
    optimizer = optim.SGD([{"params": [w], "initial_lr": 1.0}], lr=0.3)
    scheduler = kind(optimizer, *arguments, last_epoch=3)
    rates = scheduler.get_last_lr()
    for epoch in (None, 7):
        scheduler.step(epoch)
        rates = rates + scheduler.get_last_lr()
    print("from epoch 3", numbers(rates))
restarts = schedules.CosineAnnealingWarmRestarts(optim.SGD([w], lr=1.0), 2, 3)
print(numbers(restarts.step(epoch) or restarts.get_last_lr()[0] for epoch in (0.5, 2.0, 7.25, 9.5)))

torch.manual_seed(0)
table = torch.nn.Embedding(4, 2, sparse=True)
sparse = optim.SparseAdam(list(table.parameters()), lr=0.1)
for rows in ([0, 1], [1, 2], [0]):
    sparse.zero_grad()
    table(torch.tensor(rows)).square().sum().backward()
    sparse.step()
print("sparse", numbers(table.weight.detach().flatten()))

model = torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.BatchNorm1d(2))
batches = [(torch.randn(4, 2), None) for _ in range(5)]
optimizer = optim.SGD(model.parameters(), lr=0.5)
annealing = swa_utils.SWALR(optimizer, swa_lr=0.1, anneal_epochs=3)
averages = [
    swa_utils.AveragedModel(model),
    swa_utils.AveragedModel(model, multi_avg_fn=swa_utils.get_ema_multi_avg_fn(0.5), use_buffers=True),
    swa_utils.AveragedModel(model, avg_fn=swa_utils.get_ema_avg_fn(0.9)),
]
for x, _ in batches:
    optimizer.zero_grad()
    (model(x) - x).square().mean().backward()
    optimizer.step()
    annealing.step()
    print(numbers(annealing.get_last_lr()), end=" ")
    for average in averages:
        average.update_parameters(model)
swa_utils.update_bn(batches, averages[0])
for average in averages:
    print(average.n_averaged, numbers(average.eval()(batches[0][0])[0].detach()), average.module[1].num_batches_tracked)
