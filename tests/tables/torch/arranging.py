"""Making, converting, reshaping, joining and indexing tensors."""

import numpy as np
import torch

torch.zeros(2, 3, dtype=torch.int32), torch.ones(size=(2,)), torch.full((2,), 3), torch.scalar_tensor(2)
torch.empty(2, 3, 2, 2, memory_format=torch.channels_last).stride(), torch.empty_like(T(2, 3).t()).stride()
torch.zeros_like(T(2)), torch.ones_like(I(3, 2), dtype=torch.float64), torch.full_like(T(2, 1), 1.5)
x = I(3, 2); x.new_zeros(2), x.new_ones((1, 2)), x.new_full((2,), 7), x.new_empty(3).shape, x.new_tensor([1.5]), x.new([4])
torch.arange(5), torch.arange(1, 2, 0.25), torch.arange(0.5, 4, 1.5, dtype=torch.int64), torch.arange(0.5, 4, 1.5, dtype=torch.int32), torch.range(1, 3)
torch.linspace(0, 1, 4), torch.logspace(0, 2, 3, base=2), torch.eye(2, 3)
torch.tril_indices(3, 4, 1), torch.triu_indices(3, 3, 1, dtype=torch.int32)
torch.hann_window(5), torch.hamming_window(4, False, 0.6, 0.4), torch.blackman_window(6), torch.bartlett_window(5, False)
torch.hann_window(1), torch.hamming_window(1), torch.bartlett_window(1), torch.blackman_window(0), torch.hamming_window(3)
torch.tensor([[1, 2.5]]), torch.tensor(np.arange(3), dtype=torch.int16), torch.as_tensor([True]), torch.asarray([1, 2])
torch.as_tensor(T(2), dtype=torch.float64), torch.Tensor([1, 2]), torch.LongTensor([1.5]), torch.Tensor(2, 3).shape
torch.from_numpy(np.arange(3.0)), torch.from_dlpack(np.arange(2)), torch.frombuffer(bytearray(b"abcd"), dtype=torch.uint8, offset=1)
torch.rand(2, 3), torch.randn(17), torch.randint(2, 9, (4,)), torch.randint(high=3, size=(2,)), torch.randperm(5)
torch.rand_like(T(3)), torch.randn_like(T(3)), torch.randint_like(T(3), 5), torch.randint_like(I(2, 3), low=2, high=7)
torch.normal(T(3), P(3)), torch.normal(1.0, 2.0, (3,))  # no gradient
torch.bernoulli(U(6)), torch.multinomial(U(2, 4), 2), torch.multinomial(U(4), 5, True), U(4).bernoulli_(0.3)  # no gradient
T(3).uniform_(1, 2), T(3).normal_(1, 2), I(2, 3).random_(3, 9), T(3).exponential_(2), T(3).cauchy_(1, 2)  # no gradient
T(3).geometric_(0.3), T(3).log_normal_(0, 0.5)  # no gradient
torch.poisson(P(3)), torch.binomial(C([5, 9]), U(2))  # random
x = T(2) * 3; x.double(), x.half(), x.bfloat16(), x.float(), x.long(), x.int(), x.short(), x.char(), x.bool(), x.abs().byte()
T(2).to(torch.float64), T(2).to(I(2, 1)), T(2).type_as(I(2, 1)), T(2).type(torch.float64), torch.clone(T(2)), torch.detach(T(2))
T(2).cpu(), T(2).type(), T(2).type(torch.LongTensor), torch.typename(I(2, 1)), T(2).cfloat().dtype, T(2).cdouble().dtype  # by value
x = T(2, 3).t(); x.is_contiguous(), x.contiguous().stride(), x.stride(0), x[1].storage_offset(), x.element_size()
x = T(2, 3); x.size(), x.size(-1), x.dim(), torch.numel(x), len(x), x.nbytes, x.get_device(), torch.is_same_size(x, x[0])
x = T(1); torch.is_tensor(x), torch.is_floating_point(x), torch.is_complex(x), torch.is_signed(x), torch.is_storage(x)
x = I(9, 1); x.item(), x.tolist(), x.numpy(), torch.is_nonzero(x), int(x), float(x), 5 in x, repr(x), f"{x[0]:03d}"  # by value
torch.result_type(I(2, 1), 1.5), torch.promote_types(torch.uint8, torch.int8), torch.can_cast(torch.float32, torch.int64)
T(2, 3).view(3, -1), T(6).view_as(T(2, 3)), C([1.0]).view(torch.int32), torch.reshape(T(2, 3).t(), (6,)), T(4).reshape_as(T(2, 2))
torch.flatten(T(2, 2, 2), 1), torch.ravel(T(2, 3).t()), torch.unflatten(T(2, 4), 1, (2, -1)), T(4).resize(2, 2)
torch.squeeze(T(1, 2, 1)), T(1, 2, 1).squeeze((0, 1)), torch.unsqueeze(T(2), -1)
torch.permute(T(1, 2, 3), (2, 0, 1)), torch.transpose(T(2, 3), 0, 1), torch.swapaxes(T(2, 3), axis0=0, axis1=1), torch.t(T(2, 3))
torch.adjoint(T(2, 3)), torch.movedim(T(1, 2, 3), 0, 2), T(2, 3).T, T(1, 2, 3).mT, T(2, 3).H
(T(1, 2, 3) * 1).squeeze_(0).t_().unsqueeze_(1).transpose_(0, 2)
T(2, 1).expand(2, -1, 3), T(1).expand_as(T(3)), torch.broadcast_to(T(2), (2, 2)), torch.broadcast_tensors(T(2, 1), T(3))
torch.broadcast_shapes((2, 1), 3), T(2, 3).sum_to_size(1, 3), B(2, 3).sum_to_size(3)
B().sum_to_size(()), B(2).sum_to_size(2), J(5, 2).sum_to_size(2), J(5, 2).sum_to_size(1)
torch.select(T(2, 3), 1, -1), torch.narrow(T(5), 0, -3, 2), T(5).unfold(0, 3, 2), torch.as_strided(T(6), (2, 2), (1, 2), 1)
torch.flip(T(2, 3), (1,)), torch.fliplr(T(2, 3)), torch.flipud(T(2, 3)), torch.roll(T(2, 3), 1, 1)
torch.rot90(T(2, 3)), torch.rot90(T(2, 3), 2), torch.rot90(T(2, 3), -1).stride()
torch.tile(T(2, 2), (2,)), T(2).repeat(2, 2), torch.repeat_interleave(T(2, 2), 2, 1)
torch.repeat_interleave(T(3), C([1, 0, 2], "int64")), torch.repeat_interleave(C([2, 1], "int64"))  # by value
torch.atleast_1d(T()), torch.atleast_2d(T(2), T()), torch.atleast_3d(T(2)), torch.atleast_3d(T(2, 3))
torch.cat([T(1, 2), T(2, 2)]), torch.cat((T(2), torch.empty(0), I(3, 1))), torch.stack([T(2), T(2)], 1)
torch.hstack([T(2), T(1)]), torch.vstack([T(2), T(2)]), torch.dstack([T(2), T(2)]), torch.column_stack([T(2), T(2, 2)])
torch.split(T(5), 2), T(2, 3).split([1, 2], dim=1), torch.split_with_sizes(T(3), [2, 1]), torch.chunk(T(5), 3), torch.unbind(T(2, 2), 1)
torch.tensor_split(T(5), 3), torch.tensor_split(T(5), [1, 4]), torch.hsplit(T(1, 4), 2), torch.vsplit(T(2, 1), 2), torch.dsplit(T(1, 1, 2), 2)
torch.meshgrid(T(2), T(3), indexing="xy"), torch.cartesian_prod(T(2), T(2)), torch.combinations(T(3), 2, True)
torch.tril(T(3, 3), -1), torch.triu(T(2, 3), 1), torch.diagonal(T(2, 3), 1), torch.diag(T(2), 1), torch.diag(T(2, 2))
torch.diag_embed(T(2, 2), 0, 0, 2), torch.diagflat(T(2, 1)), torch.block_diag(T(1, 2), T(2)), torch.vander(C([1, 2, 3]), 4)
x = T(3, 4); x[1], x[:, ::2], x[None, ..., -1], x[[0, 2], [1, 1]], x[I(3, 2)], list(x), reversed(x)
T(2, 3)[B(2, 3)], torch.masked_select(T(2, 3), B(3))  # by value
x = T(3, 2) * 1; x[0] = 1; x[1:, 1] = T(2); x[C([2], "int64")] *= 2; x
torch.gather(T(2, 3), 1, I(3, 2, 2)), torch.take(T(2, 3), I(6, 3)), torch.take_along_dim(T(2, 3), I(3, 2, 1), 1), torch.index_select(T(2, 3), 1, I(3, 4))
torch.scatter(T(2, 3), 1, C([[2], [0]], "int64"), T(2, 1)), torch.scatter(T(3), 0, I(3, 1), 5), torch.scatter_add(T(3), 0, I(3, 4), T(4))
torch.scatter_reduce(T(3), 0, I(3, 5), T(5), "mean"), torch.scatter_reduce(T(4), 0, I(3, 5), T(5), "amax", include_self=False)
torch.index_add(T(3, 2), 0, I(3, 4), T(4, 2), alpha=2), torch.index_copy(T(3), 0, C([2, 0], "int64"), T(2)), torch.index_fill(T(2, 3), 1, I(3, 1), 9)
torch.index_put(T(3), (I(3, 4),), T(4), accumulate=True), torch.index_put_(T(3) * 1, (C([1], "int64"),), T(1)), (T(2, 2) * 1).put_(C([3], "int64"), T(1))
torch.masked_scatter(T(2, 3), B(2, 3), T(7))
torch.nonzero(B(2, 3)), torch.nonzero(B(2, 3), as_tuple=True), torch.argwhere(C(1.0)), torch.argwhere(C(0.0))  # by value
torch.searchsorted(C([1, 2, 2, 5]), C([2, 6]), right=True), torch.bucketize(T(4), C([-1, 0, 1]), out_int32=True)
torch.isin(I(5, 6), C([1, 4], "int64"), invert=True), torch.unravel_index(I(12, 3), (3, 4))
torch.unique(I(3, 7), return_inverse=True, return_counts=True), torch.unique(I(2, 5, 2), dim=0)  # by value
torch.unique_consecutive(I(2, 7), return_inverse=True, return_counts=True)  # by value
torch.fill_(T(2) * 1, 3), torch.zero_(T(2) * 1), (T(2, 2) * 1).copy_(T(2)), (T(5, 2) * 1).fill_diagonal_(7, wrap=True)
T(2, 3).resize_(2, 2), T(4).resize_as_(T(2, 1)), T(1).set_(T(2, 2))  # no gradient
x = I(5, 3).apply_(lambda value: value + 1); x, x.storage().tolist(), x.untyped_storage().nbytes(), x.share_memory_().is_shared()  # by value
s = torch.sparse_coo_tensor(C([[0, 1, 1], [2, 0, 0]], "int64"), T(3), (2, 3)); s.to_dense(), torch.sparse.mm(s, T(3, 2)), torch.sparse.sum(s)  # by value
torch.sparse.addmm(T(2, 2), (T(2, 3) * B(2, 3)).to_sparse(), T(3, 2), beta=2), T(2).to_dense()  # by value, no gradient
