from itertools import pairwise, product

import torch

from models.crf import Crf


def path_scores(crf, logits):
    paths = list(product(range(logits.shape[1]), repeat=len(logits)))
    scores = [
        sum(logits[turn, label] for turn, label in enumerate(path))
        + sum(crf.transitions[pair] for pair in pairwise(path))
        for path in paths
    ]
    return torch.tensor(paths), torch.stack(scores).softmax(0)


def test_the_belief_and_the_loss_match_a_sum_over_every_path():
    torch.manual_seed(0)
    crf, logits = Crf(3), torch.randn(4, 3)
    crf.transitions.data.normal_()
    paths, probabilities = path_scores(crf, logits)
    allowed = torch.tensor([[1, 0, 0], [1, 1, 1], [0, 0, 1], [0, 1, 0]]).bool()

    beliefs, _ = crf(logits[None])
    loss = crf.loss(logits[None], allowed[None], torch.ones(1, 4, dtype=torch.bool))

    last = torch.stack([probabilities[paths[:, -1] == label].sum() for label in range(3)])
    torch.testing.assert_close(beliefs[0, -1].exp(), last)
    torch.testing.assert_close(loss * 4, -probabilities[allowed[torch.arange(4), paths].all(1)].sum().log())
