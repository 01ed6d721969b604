"""The parts of a complex tensor are views of it, with or without a gradient."""

import torch

WRITES = {
    "pairs": lambda z: torch.view_as_real(z).mul_(2),
    "real": lambda z: z.real.mul_(z.imag.clone()),
    "imag": lambda z: z.imag.zero_(),
    "set": lambda z: setattr(z, "real", torch.ones(2)),
    "item": lambda z: z.real.__setitem__(0, 7.0),
    "both ways": lambda z: torch.view_as_complex(torch.view_as_real(z)).mul_(1j),
    "strided": lambda z: z[1:].imag.add_(3),
}
for name, write in WRITES.items():
    weight = torch.tensor([1 + 2j, 3 - 1j], requires_grad=True)
    z = weight * 1
    write(z)
    (z.real * 2 + z.imag**2).sum().backward()
    print(name, z.detach(), weight.grad.real.tolist(), weight.grad.imag.tolist())

real, imag = torch.tensor([1.0, 2.0], requires_grad=True), torch.tensor([3.0, 4.0], requires_grad=True)
z = torch.zeros(2, dtype=torch.complex64)
z.real = real
z.imag = imag * 2
(z * z).imag.sum().backward()
print(z.detach(), real.grad, imag.grad)

pairs = torch.stack([real, imag], -1)
z = torch.view_as_complex(pairs)
pairs.mul_(2)
print(z.detach(), torch.autograd.grad((z * (1 + 2j)).real.sum(), [real, imag]))
print(torch.func.vmap(lambda row: torch.view_as_complex(row).real)(pairs.detach()))
