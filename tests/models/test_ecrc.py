import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from models.ecrc import WINDOW, Ecrc, Windows

DGL_FOLDER = Path(sys.prefix, "dgl")


def random_windows(count=20, width=12):
    torch.manual_seed(0)
    present = torch.arange(WINDOW) >= torch.arange(count)[:, None] % WINDOW
    users, same_speaker = torch.rand(2, count, WINDOW) > 0.4
    return Windows(torch.randn(count, WINDOW, width), users, present, same_speaker)


@pytest.mark.parametrize("weighted", [True, False])
def test_the_graph_layers_and_readout_equal_dgls(tmp_path, weighted):
    assert DGL_FOLDER.is_dir(), "`make test` installs DGL"
    windows = random_windows()
    ecrc = Ecrc(12, 16, 3, 4, weigh_edges=weighted).eval().requires_grad_(False)
    layers = [(layer.linear.weight.data, layer.bias.data.normal_()) for layer in (ecrc.first, ecrc.second)]
    edges = ecrc.edges(windows)
    given = {"nodes": windows.nodes, "edges": edges, "present": windows.present, "layers": layers}
    torch.save(given | {"weighted": weighted}, tmp_path / "in.pt")

    subprocess.run(
        [
            sys.executable,
            Path(__file__).with_name("dgl_reference.py"),
            tmp_path / "in.pt",
            tmp_path / "out.pt",
        ],
        env=os.environ | {"PYTHONPATH": str(DGL_FOLDER), "DGLBACKEND": "pytorch"},
        check=True,
    )

    torch.testing.assert_close(
        ecrc.read(windows.nodes, edges, windows.present), torch.load(tmp_path / "out.pt")
    )


def test_edges_join_neighbours_and_users_by_their_cosine_and_are_never_negative():
    nodes = torch.tensor([[[1.0, 0], [1, 1], [0, 1], [0, -1], [3, 4]]])
    users = torch.tensor([[True, False, False, False, True]])
    everyone = torch.ones(1, 5, dtype=torch.bool)

    edges = Ecrc(2, 4, 2, 2, weigh_edges=True).edges(Windows(nodes, users, everyone, users))[0]

    expected = torch.zeros(5, 5)
    expected[0, 1] = expected[1, 2] = 0.5**0.5
    expected[0, 4] = 0.6
    torch.testing.assert_close(edges, expected + expected.T)


def test_explaining_gives_the_same_verdict_and_weighs_only_the_messages_that_exist():
    windows, ecrc = random_windows(), Ecrc(12, 16, 3, 4, weigh_edges=True).eval()

    *verdict, evidence = ecrc.explain(windows)

    torch.testing.assert_close(tuple(verdict), ecrc(windows))
    torch.testing.assert_close(evidence.sum(1), torch.ones(len(evidence)))
    assert ((evidence > 0) == windows.present).all()


@pytest.mark.parametrize("place", range(WINDOW))
def test_the_strongest_evidence_is_the_node_that_carries_the_cause(place):
    ecrc = Ecrc(2, 2, 2, 2, weigh_edges=True).eval()
    for linear in (ecrc.first.linear, ecrc.second.linear, ecrc.cause):
        linear.weight.data = torch.eye(2)
    nodes = torch.tensor([0.0, 0.1]).repeat(1, WINDOW, 1)
    nodes[0, place, 0] = 20
    everyone = torch.ones(1, WINDOW, dtype=torch.bool)

    assert ecrc.explain(Windows(nodes, everyone, everyone, everyone))[2].argmax() == place
