"""ECRC's layers and readout in DGL. Run as a script, with DGL's own folder on the path: IN.pt OUT.pt."""

import sys

import dgl
import torch

given = torch.load(sys.argv[1])
graphs = []
for nodes, edges, present in zip(given["nodes"], given["edges"], given["present"], strict=True):
    edges = edges[present][:, present]
    source, target = edges.nonzero().unbind(1)
    graph = dgl.graph((source, target), num_nodes=len(edges))
    graph.edata["weight"] = edges[source, target]
    graph.ndata["features"] = nodes[present]
    graph.ndata["emphasis"] = torch.tensor([[1.0]] * (len(edges) - 1) + [[2.0]])
    graphs.append(dgl.add_self_loop(graph, fill_data=1.0))
batch = dgl.batch(graphs)

# GraphConv's own normalisation counts edges; with weights, DGL's docs hand that job to EdgeWeightNorm.
weights = dgl.nn.EdgeWeightNorm("both")(batch, batch.edata["weight"]) if given["weighted"] else None
hidden = batch.ndata["features"]
for weight, bias in given["layers"]:
    layer = dgl.nn.GraphConv(
        *weight.T.shape, norm="none" if given["weighted"] else "both", activation=torch.relu
    )
    layer.load_state_dict({"weight": weight.T, "bias": bias})
    hidden = layer(batch, hidden, edge_weight=weights)
batch.ndata["hidden"] = hidden
torch.save(dgl.mean_nodes(batch, "hidden", "emphasis").detach(), sys.argv[2])
