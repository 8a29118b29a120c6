"""Commonsense vectors from the utterance vector, in place of COMET's five passes."""

from torch import Tensor, nn

RELATIONS = ("xIntent", "xEffect", "xReact", "oEffect", "oReact")


class Commonsense(nn.Module):
    """One linear head a relation, fitted to the embeddings of inferences from ATOMIC and Event2Mind."""

    def __init__(self, width: int, commonsense_width: int) -> None:
        super().__init__()
        self.heads = nn.Linear(width, len(RELATIONS) * commonsense_width).requires_grad_(False)

    def forward(self, utterance: Tensor) -> Tensor:
        """(..., width) -> (..., relations, commonsense width)."""
        inferences: Tensor = self.heads(utterance)
        return inferences.view(*utterance.shape[:-1], len(RELATIONS), -1)
