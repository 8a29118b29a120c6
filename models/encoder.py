"""The shared utterance encoder in torch, for training and for serving on a GPU."""

from collections.abc import Mapping, Sequence

import torch
import transformers
from torch import Tensor, nn

from models.adapters import merged
from models.base import BaseEncoder
from models.config import EncoderConfig
from models.tokens import by_length, pad

_TOKEN_BUDGET = 16_384


class Adapted(nn.Module):
    """A frozen linear layer with a low-rank update (LoRA, Hu et al. 2021)."""

    def __init__(self, frozen: nn.Linear, rank: int) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = nn.Parameter(torch.randn(rank, frozen.in_features) * frozen.in_features**-0.5)
        self.up = nn.Parameter(torch.zeros(frozen.out_features, rank))

    def forward(self, inputs: Tensor) -> Tensor:
        # Adapters learn in full precision, whatever the frozen layers compute in.
        update = inputs @ self.down.to(inputs.dtype).T @ self.up.to(inputs.dtype).T
        return update.add_(self.frozen(inputs))


class Encoder(nn.Module):
    """The mean of the last layer's token vectors."""

    def __init__(self, transformer: nn.Module) -> None:
        super().__init__()
        self.transformer = transformer.requires_grad_(False)
        self.token_budget = _TOKEN_BUDGET

    @classmethod
    def load(
        cls, base: BaseEncoder, dtype: torch.dtype = torch.float32, attention: str = "sdpa"
    ) -> "Encoder":
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        return cls(
            transformers.AutoModel.from_pretrained(
                base.folder, add_pooling_layer=False, dtype=dtype, attn_implementation=attention
            )
        )

    def add_adapters(self, config: EncoderConfig) -> None:
        layers = list(self.transformer.get_submodule("encoder.layer").children())
        for layer in layers[-config.adapted_layers :]:
            for name, module in list(layer.named_modules()):
                if isinstance(module, nn.Linear):
                    layer.set_submodule(name, Adapted(module, config.adapter_rank))

    def adapters(self) -> dict[str, Tensor]:
        return {name: value for name, value in self.transformer.named_parameters() if value.requires_grad}

    def merge(self, adapters: Mapping[str, Tensor]) -> None:
        """Fold trained adapters into the frozen layers, so that serving pays nothing for them."""
        for name, weight in self.transformer.named_parameters():
            weight.data = merged(name, weight.data, adapters)

    def forward(self, ids: Sequence[Sequence[int]]) -> Tensor:
        """(texts, width), in full precision."""
        device = next(self.parameters()).device
        padded, mask = (torch.from_numpy(array).to(device) for array in pad(ids))
        tokens: Tensor = self.transformer(input_ids=padded, attention_mask=mask).last_hidden_state
        return (tokens.float() * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)

    @torch.no_grad()
    def encode(self, ids: Sequence[Sequence[int]]) -> Tensor:
        """Like `forward`, in batches by length that shrink when the device runs out of memory."""
        while True:
            groups = list(by_length(ids, self.token_budget))
            try:
                vectors = torch.cat([self([ids[index] for index in group]) for group in groups])
                return vectors[torch.tensor([index for group in groups for index in group]).argsort()]
            except torch.OutOfMemoryError:
                if len(groups) == len(ids):
                    raise
                self.token_budget //= 2
