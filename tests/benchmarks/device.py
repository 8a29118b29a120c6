"""Checks a GPU's results against the CPU's, and times the engine on it.

    python -m tests.benchmarks.device [--device cuda] [--random-weights] [--model DIR]

From a checkout, it needs torch, transformers, msgspec, emoji and textblob, and no Kafka or Redis.
With --random-weights it downloads nothing: the encoder has the default one's shape and random
weights, so the timings hold and the labels mean nothing. It exits with 1 if the results differ.
"""

import argparse
import copy
import itertools
import sys
import tempfile
from functools import partial
from pathlib import Path

import msgspec
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers

from agent.engine.engine import Engine
from agent.engine.messages import parse_message
from agent.engine.rules import load_rules
from agent.sample import SAMPLE
from models.analyser import Analyser
from models.base import BaseEncoder
from models.bundle import Bundle
from models.config import EncoderConfig
from models.encoder import Encoder
from models.runtime import choose_device
from models.shipped import SHIPPED
from tests.benchmarks.timing import medians, run_engine

TOLERANCE = 0.02


def write_random_encoder(folder, texts):
    tokenizer = Tokenizer(models.BPE(unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    special = ["<s>", "<pad>", "</s>", "<unk>"]
    tokenizer.train_from_iterator(texts, trainers.BpeTrainer(special_tokens=special, show_progress=False))
    tokenizer.post_processor = processors.BertProcessing(("</s>", 2), ("<s>", 0))
    tokenizer.save(f"{folder}/tokenizer.json")
    config = transformers.XLMRobertaConfig(vocab_size=250_002, max_position_embeddings=514, type_vocab_size=1)
    transformers.XLMRobertaModel(config).save_pretrained(folder)
    return EncoderConfig(folder)


def engine_on(device, precision, bundle, base):
    encoder = Encoder.load(base)
    encoder.merge(bundle.adapters)
    analyser = Analyser(copy.deepcopy(bundle), base, encoder.to(device, precision).eval(), device)
    return Engine(analyser, load_rules(None, analyser))


def scores(outcomes):
    findings = (
        finding for outcome in outcomes for finding in (outcome.analysis.emotion, outcome.analysis.cause)
    )
    return torch.tensor([score for finding in findings if finding for score in finding.scores.values()])


def main(device, model, random_weights, batches, folder):
    device, bundle = choose_device(device), Bundle.read(model)
    sample = [parse_message(line) for line in SAMPLE.read_bytes().splitlines()]
    texts = [message.text for message in sample]
    base = BaseEncoder(write_random_encoder(folder, texts) if random_weights else bundle.config.encoder)
    engine = engine_on(device, torch.float16, bundle, base)
    print(
        torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU", f"torch {torch.__version__}"
    )
    print("The encoder's weights are random." if random_weights else f"Bundle {bundle.id}.")

    expected = scores(run_engine(engine_on(torch.device("cpu"), torch.float32, bundle, base), sample))
    differences = [
        float((scores(run_engine(engine, sample, batch=n)) - expected).abs().max()) for n in (256, 1)
    ]
    print(
        "largest difference from full precision on the CPU: {:.4f} in batches, {:.4f} alone".format(
            *differences
        )
    )

    numbers = itertools.count()
    for size in batches:
        rounds = [
            [
                msgspec.structs.replace(message, conversation_id=str(place), message_id=str(next(numbers)))
                for place, message in zip(range(size), itertools.cycle(sample[turn:] + sample), strict=False)
            ]
            for turn in range(15)
        ]
        taken = medians({size: partial(run_engine, engine, conversations={}, batch=size)}, rounds)[size]
        print(f"batches of {size}: {taken * 1000:.1f} ms, {size / taken:,.0f} messages a second")
    return max(differences) <= TOLERANCE


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--model", type=Path, default=SHIPPED["default"])
    parser.add_argument("--random-weights", action="store_true")
    parser.add_argument("--batches", type=int, nargs="+", default=[1, 32, 256, 1024])
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if main(**vars(parser.parse_args()), folder=scratch) else 1)
