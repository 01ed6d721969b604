"""torch_geometric: batches from a worker, and values and gradients through its layers."""

import torch
import torch_geometric.nn as G
from torch import nn
from torch_geometric import transforms, utils
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader

torch.manual_seed(0)
prepare = transforms.Compose([transforms.ToUndirected(), transforms.AddSelfLoops()])
graphs = [prepare(Data(torch.randn(size, 4), torch.randint(size, (2, 6)))) for size in (3, 4, 5, 6)]
batch, _ = DataLoader(graphs, batch_size=2, shuffle=True, num_workers=1)
print(batch.ptr, batch.edge_index, utils.softmax(batch.x[:, 0], ptr=batch.ptr))

for layer, structure in [
    (G.GCNConv(-1, 3), batch.edge_index),
    (G.GCNConv(4, 3), utils.to_torch_csr_tensor(batch.edge_index)),
    (G.SAGEConv(4, 3, "max"), batch.edge_index),
    (G.GATConv(4, 3, heads=2, dropout=0.2), batch.edge_index),
    (G.GINConv(nn.Linear(4, 3)), batch.edge_index),
    (G.TransformerConv(4, 3), batch.edge_index),
    (G.ChebConv(4, 3, 2), batch.edge_index),
    (G.Sequential("x, edges", [(G.GraphConv(4, 3), "x, edges -> x"), nn.Tanh()]), batch.edge_index),
    (G.GraphNorm(4), batch.batch),
    (G.Set2Set(4, 2), batch.batch),
]:
    x = batch.x.clone().requires_grad_()
    y = layer(x, structure)
    y.sin().sum().backward()
    print(type(layer).__name__, *y.shape, f"{y.abs().sum():.4f}", f"{x.grad.abs().sum():.4f}")
kept, edges, _, members, *_ = G.TopKPooling(4)(batch.x, batch.edge_index, batch=batch.batch)
print(edges, G.global_mean_pool(kept, members).tolist())
