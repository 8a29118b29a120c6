"""Bundles with random weights on a tiny local encoder: the real code paths, with no download."""

import json
import string
from pathlib import Path

import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from models.bundle import Bundle
from models.config import Architecture, BundleConfig, EncoderConfig
from models.labels import CAUSES, EMOTIONS, SIGNALS, VALENCE
from models.network import Network

WIDTH = 32
LAYERS = 2


def write_tiny_encoder(folder: Path, family: str = "bert") -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    letters = string.ascii_lowercase + string.digits
    pairs = [first + second for first in string.ascii_lowercase for second in string.ascii_lowercase]
    pieces = [*letters, *pairs]
    vocabulary = [
        "[CLS]",
        "[PAD]",
        "[SEP]",
        "[UNK]",
        *string.punctuation,
        *pieces,
        *(f"##{p}" for p in pieces),
    ]
    tokenizer = Tokenizer(
        models.WordPiece({piece: i for i, piece in enumerate(vocabulary)}, unk_token="[UNK]")
    )
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 0))
    tokenizer.save(str(folder / "tokenizer.json"))
    settings = {
        "model_type": family,
        "vocab_size": len(vocabulary),
        "hidden_size": WIDTH,
        "intermediate_size": 2 * WIDTH,
        "num_hidden_layers": LAYERS,
        "num_attention_heads": 2,
        "max_position_embeddings": 130,
        "type_vocab_size": 1,
        "pad_token_id": 1,
        "hidden_act": "gelu",
        "layer_norm_eps": 1e-12,
    }
    (folder / "config.json").write_text(json.dumps(settings))
    save_file(_random_weights(len(vocabulary)), folder / "model.safetensors")
    return folder


def _random_weights(vocabulary):
    seeded = torch.Generator().manual_seed(0)
    rows = {"word": vocabulary, "position": 130, "token_type": 1}
    weights = {
        f"embeddings.{kind}_embeddings.weight": torch.randn(count, WIDTH, generator=seeded)
        / (1 if kind == "word" else 4)
        for kind, count in rows.items()
    }
    linears = {
        f"attention.{part}": (WIDTH, WIDTH)
        for part in ("self.query", "self.key", "self.value", "output.dense")
    }
    linears |= {"intermediate.dense": (2 * WIDTH, WIDTH), "output.dense": (WIDTH, 2 * WIDTH)}
    norms = ["embeddings"]
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        norms += [f"{layer}.attention.output", f"{layer}.output"]
        for name, shape in linears.items():
            weights[f"{layer}.{name}.weight"] = torch.randn(shape, generator=seeded) / 8
            weights[f"{layer}.{name}.bias"] = torch.randn(shape[0], generator=seeded) / 20
    for name in norms:
        weights |= {
            f"{name}.LayerNorm.weight": torch.ones(WIDTH),
            f"{name}.LayerNorm.bias": torch.zeros(WIDTH),
        }
    return weights


def write_tiny_bundle(folder: Path, seed: int = 0, signals: bool = False, **architecture) -> Path:
    """Its results are arbitrary, but they depend on the text and on the history."""
    encoder = EncoderConfig(str(write_tiny_encoder(folder.resolve() / "encoder")))
    config = BundleConfig(
        "untrained",
        encoder,
        WIDTH,
        EMOTIONS,
        CAUSES,
        VALENCE,
        Architecture(**architecture),
        SIGNALS if signals else (),
    )
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        network = Network(config)
        network.emotion.correct.weight.data *= 3
        network.emotion.crf.transitions.data.normal_()
        network.emotion.lysm.recency.data.normal_()
        network.ecrc.cause.weight.data *= 30
        if network.risk:
            network.risk.jokes.weight.data.normal_(std=0.1)
    Bundle(config, {}, network, {"the": 0.5, "order": 3.0}).write(folder)
    return folder
