"""torch._foreach_*. Rows with gradients go a tensor at a time, and the others take one launch."""
import torch

def changed(function, tensors, *others, **named):
    tensors = [x.clone() for x in tensors]
    function(tensors, *others, **named)
    return tensors

def both(name, *operands, **named):
    return getattr(torch, name)(*operands, **named), changed(getattr(torch, name + "_"), *operands, **named)

def each(names, *operands):
    return [both("_foreach_" + name, *operands) for name in names.split()]

each("abs acos asin atan ceil cos cosh erf erfc exp expm1 floor frac lgamma log log10 log1p log2", [U(3), U(2, 1)])  # no gradient
each("neg reciprocal round rsqrt sigmoid sign sin sinh sqrt tan tanh trunc", [P(3), P()])  # no gradient
each("neg sqrt", [P(3), P(2, 1)])
each("add sub mul div maximum minimum clamp_min clamp_max pow", [P(3), P(2, 2)], [T(3), T(2, 2)])  # no gradient
each("add sub mul div maximum minimum pow", [P(3), P(2, 2)], [T(3), T(2)])
each("add sub mul div maximum clamp_max pow", [P(3), P(2, 2)], 1.25)  # no gradient
each("add mul minimum pow", [P(3), P(2, 2)], [0.75, 2])  # no gradient
each("add mul div", [P(3), P(2, 2)], P())  # no gradient
each("add mul", [I(5, 3), T(2).double(), T(2).bfloat16(), T(0)], 2)  # no gradient
both("_foreach_add", [T(3), T()], [T(3), T()], alpha=0.5), both("_foreach_sub", [T(3)], [T(3)], alpha=3)  # no gradient
each("addcmul addcdiv lerp", [T(3), T(2)], [T(3), T(2)], [U(3), U(2)])  # no gradient
each("addcmul addcdiv", [T(3), T(2)], [T(3), T(2)], [U(3), U(2)], [0.5, -2.0])  # no gradient
each("addcmul addcdiv", [T(3), T(2)], [T(3), T(2)], [U(3), U(2)], torch.tensor([0.5, -2.0]))  # no gradient, by value
both("_foreach_lerp", [T(3)], [T(3)], weight=0.9), torch._foreach_pow(2.0, [T(2)]), both("_foreach_mul", [T(2)], scalar=3)  # no gradient
changed(torch._foreach_copy_, [T(3), I(4, 2)], [T(3), P(2)]), changed(torch._foreach_copy_, [T(3)], [T(3)]), changed(torch._foreach_zero_, [C([inf, 1])])  # no gradient
torch._foreach_norm([T(3), T(2, 2)]), torch._foreach_norm([T(3)], inf), torch._foreach_max([T(3), T(2, 2)])
a, b = T(3).clone(), T(3).clone(); torch._foreach_add_([a, b, a], [b, a, a]); a, b  # no gradient
a = T(4).clone(); torch._foreach_mul_([a[:2], a[2:]], [a[2:], a[:2]]); a  # no gradient
torch._foreach_div([I(9, 3)], 2), torch._foreach_add([T(2)], [T(3, 2)]), torch._foreach_mul([T()], [T(2)])  # no gradient
