"""Sparse matrices as graph programs use them: formats, products, gradients, buffers and files."""
import copy
import io
import pickle
import warnings

import torch
from torch import nn

warnings.simplefilter("ignore")
torch.manual_seed(0)
dense, x = torch.randn(3, 4) * (torch.rand(3, 4) < 0.5), torch.randn(4, 2)
coo, csr, csc = dense.to_sparse(), dense.to_sparse_csr(), dense.to_sparse_csc()
print(coo, csr, csc, csr.t(), csc.to_sparse_csr(), csr.to_sparse_coo(), sep="\n")
for a in (coo, csr, csc):
    print(isinstance(a, torch.Tensor), torch.is_tensor(a), a.is_sparse, a.layout, a.size(), a.dim(), a._nnz(), len(a))
    print(a @ x, torch.mm(dense.t(), a), (a * 2).double().to_dense(), torch.relu(a).values())
print([torch.sparse.mm(csr, x, reduce) for reduce in ("sum", "mean", "amax", "amin")])
print(torch.sparse_csr_tensor([0, 2, 3], [0, 2, 1], [1.0, 2, 3]).to_dense(), torch.sparse_coo_tensor(size=(2, 2)).to_dense())
print(torch.sparse_csc_tensor([0, 1, 1], [2], [5], (3, 2)).to_dense())
print(torch.sparse_compressed_tensor([0, 1], [1], [2.0], layout=torch.sparse_csr).crow_indices())
print(torch.sparse.mm(coo, coo.t()).to_dense(), (coo * coo).to_dense(), (coo - coo / 2).to_dense(), dense - coo, coo**2)
print(coo[1].to_dense(), coo[1, 2], coo.index_select(1, torch.tensor([3, 0, 3])).to_dense())
print(torch.cat([coo, coo], 1).to_dense(), torch.bmm(torch.stack([coo, coo]), torch.stack([x, -x])))
print(torch.sparse.softmax(coo, 1).values(), torch.sparse.log_softmax(coo, 0).values(), torch.sparse.sum(coo, 0).to_dense())
print(torch.sparse.sampled_addmm(csr, torch.ones(3, 2), x.t()).values(), torch.ones(3, 4).sparse_mask(coo).values())
blocks = torch.sparse_coo_tensor([[2, 0, 2]], torch.arange(6.0).view(3, 2), (3, 2))
print(blocks.sparse_dim(), blocks.dense_dim(), blocks.coalesce(), torch.sparse.sum(blocks, 1).to_dense(), dense.to_sparse(1).indices())
total = torch.zeros(3, 4)
total += coo
print(torch.equal(total, dense), torch.addmm(torch.ones(3, 2), coo, x, beta=2), nn.functional.linear(coo, x.t()))

weights = torch.ones(3, requires_grad=True)
(torch.sparse_coo_tensor([[0, 1, 1], [1, 0, 0]], weights, (2, 4)).coalesce() @ x).sum().backward()
leaf = dense.to_sparse().requires_grad_()
torch.sparse.mm(leaf, x).sum().backward()
print(weights.grad, leaf, leaf.grad.to_dense())

model = nn.Linear(2, 2)
model.register_buffer("adjacency", coo)
twin = copy.deepcopy(model).to("cpu").double()
twin.load_state_dict(model.state_dict())
print(twin.adjacency.dtype, torch.equal(pickle.loads(pickle.dumps(csr)).to_dense(), dense))
for zipped in (True, False):
    file = io.BytesIO()
    torch.save([coo, csr], file, _use_new_zipfile_serialization=zipped)
    file.seek(0)
    print([(a.layout, torch.equal(a.to_dense(), dense)) for a in torch.load(file, weights_only=False)])

batch = torch.nested.nested_tensor([torch.randn(1, 2), torch.randn(3, 2)], layout=torch.jagged)
hidden = nn.LayerNorm(2)(model(batch).relu() * 2 + batch)
print(batch.is_nested, batch.size(0), batch.size(2), hidden.offsets(), torch.nested.to_padded_tensor(hidden, 0.0).detach())
print(torch.nested.as_nested_tensor([torch.ones(2), torch.ones(1)]), torch.nested.masked_select(x, x > 0).values())
print(torch.nested.nested_tensor_from_jagged(x, torch.tensor([0, 1, 4])).softmax(-1).unbind())
print(torch.nested.narrow(dense, 1, torch.tensor([0, 1, 2]), torch.tensor([1, 2, 1]), layout=torch.jagged).unbind())
