"""Stage 1: tune the encoder's adapters and its own heads on emotions, causes and signals together."""

import random
import statistics
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

from models.base import BaseEncoder
from models.config import BundleConfig
from models.encoder import Encoder
from models.network import OwnHeads
from models.tokens import Tokeniser, by_length
from training import checkpoints
from training.corpus import Corpus
from training.dialogues import Line, TrainingError
from training.features import fit_linear
from training.guides import Guide
from training.progress import say, tracked
from training.recipe import Recipe, Tuning
from training.targets import (
    cause_loss,
    cause_targets,
    emotion_loss,
    emotion_targets,
    signal_loss,
    signal_targets,
    teacher_loss,
    weighted_f1,
)
from training.variation import buried_lines, joined_lines, swap_names

_SECONDS_BETWEEN_CHECKPOINTS = 60
_POOL = 4096  # lines sorted by length together: little padding, and still a random order
_WARM_UP = 0.05
_BURIED = 0.4
_HEAD_SAMPLE, _HEAD_PENALTY = 6000, 300
_LEAST_SPREAD = 0.1  # of the untuned encoder's
_HEAD_RATE = 3.0  # new heads must catch up with the encoder, or their errors distort it


class Examples(NamedTuple):
    texts: list[str]
    ids: list[list[int]]
    emotions: Tensor
    causes: Tensor
    replies: Tensor  # the next line's emotion, which teaches the vector to tell good news from bad
    signals: Tensor


class Guidance(NamedTuple):
    """What a guide makes of the examples; none, for a recipe without one."""

    topics: Tensor | None = None
    verdicts: Tensor | None = None


class Tuned(nn.Module):
    def __init__(
        self, config: BundleConfig, base: BaseEncoder, topic_width: int, device: torch.device
    ) -> None:
        super().__init__()
        # On texts this short, the fused attention's backward pass halves a CPU's speed.
        self.encoder = Encoder.load(base, _precision(device), attention="eager")
        self.encoder.add_adapters(config.encoder)
        self.own = OwnHeads(config)
        self.reply = nn.Linear(config.width, len(config.emotions))
        self.topics = nn.Linear(config.width, topic_width)
        nn.init.eye_(self.topics.weight)
        # Dropout in the frozen layers costs a CPU more than the adapters' whole step; the heads keep it.
        self.to(device).eval()

    def learned(self) -> dict[str, Tensor]:
        return {name: value for name, value in self.named_parameters() if value.requires_grad}

    def loss(self, examples: Examples, rows: list[int], settings: Tuning, guidance: Guidance) -> Tensor:
        whole = self.encoder([examples.ids[row] for row in rows])
        vectors = nn.functional.dropout(whole, 0.1)
        emotions, causes = self.own(vectors)
        felt, stated, replies, signals = (targets[rows].to(vectors.device) for targets in examples[2:])
        loss = emotion_loss(emotions, felt) + cause_loss(causes, stated)
        loss += signal_loss(self.own.signal_logits(vectors), signals)
        loss += settings.reply_weight * emotion_loss(self.reply(vectors), replies)
        if guidance.topics is not None:
            cosines = torch.cosine_similarity(self.topics(whole), guidance.topics[rows].to(vectors.device))
            loss += settings.topic_weight * (1 - cosines).sum()
        if guidance.verdicts is not None:
            taught = guidance.verdicts[rows].to(vectors.device)
            loss += teacher_loss(self.own.verdicts(vectors), taught, self.own.sizes)
        return loss

    def begin_from_teacher(self, examples: Examples, guidance: Guidance) -> None:
        """Fit the heads first. The errors of random ones would distort the encoder (Kumar et al. 2022)."""
        if guidance.verdicts is None:
            return
        sample = slice(None, None, len(examples.ids) // _HEAD_SAMPLE + 1)
        vectors, classes = self.encoder.encode(examples.ids[sample]), sum(self.own.sizes)
        for head, targets in (
            (self.own.linear, guidance.verdicts[:, :classes]),
            (self.own.signals, guidance.verdicts[:, classes:]),
            (self.topics, guidance.topics),
        ):
            if head and targets is not None:
                fit_linear(head, vectors, targets[sample], _HEAD_PENALTY * float(vectors.var(0).mean()))

    def spread(self, ids: Sequence[Sequence[int]]) -> float:
        """How far these texts' vectors lie apart, for their length."""
        return float(nn.functional.normalize(self.encoder.encode(ids), dim=-1).std(0, correction=0).norm())

    @torch.no_grad()
    def score(self, dev: Sequence[Examples]) -> float:
        scores = []
        for examples in dev:
            emotions, causes = self.own(self.encoder.encode(examples.ids))
            scores += [
                weighted_f1(emotions.cpu(), examples.emotions),
                weighted_f1(causes.cpu(), examples.causes),
            ]
        return statistics.mean(score for score in scores if score is not None)


def tune(
    model: Tuned, corpus: Corpus, recipe: Recipe, tokeniser: Tokeniser, checkpoint: Path, guide: Guide
) -> None:
    """Leaves `model` with the weights that scored best on dev data."""
    settings = recipe.tuning
    chance = random.Random(recipe.seed)
    pairs = [pair for pair in _training_lines(corpus, chance) if pair[0].is_labelled or recipe.teacher]
    train = _examples(pairs, corpus, tokeniser)
    epochs = (_batches(train.ids, settings.batch_tokens, chance) for _ in range(settings.epochs))
    if not (batches := [batch for epoch in epochs for batch in epoch]):
        raise TrainingError("no labelled line is left to tune the encoder on")
    dev_lines = (
        [(line, None) for d in part.dev for line in d if line.emotion or line.cause]
        for part in corpus.tuned_on
    )
    dev = [_examples(lines, corpus, tokeniser) for lines in dev_lines if lines]
    checks = {round(len(batches) * check / settings.checks) for check in range(1, settings.checks + 1)}
    say(f"Tuning on {len(train.ids):,} lines, {sum(map(len, train.ids)):,} tokens, in {len(batches):,} steps")

    guidance = Guidance(verdicts=guide.verdicts(train.texts))
    if settings.topic_weight:
        topics = guide.topics(train.texts)
        guidance = guidance._replace(topics=topics - topics.mean(0))

    model.begin_from_teacher(train, guidance)
    probe = train.ids[:: len(train.ids) // 32 + 1]
    least_spread, lines_a_batch = _LEAST_SPREAD * model.spread(probe), sum(map(len, batches)) / len(batches)

    learned = model.learned()
    initial = {name: weight.detach().clone() for name, weight in learned.items()}
    heads = [weight for name, weight in learned.items() if name.startswith("own.signals")]
    others = [weight for name, weight in learned.items() if not name.startswith("own.signals")]
    optimiser = torch.optim.AdamW([{"params": others}, {"params": heads}], betas=(0.9, 0.98), fused=True)
    state = checkpoints.load(checkpoint) or {"step": 0, "best_score": -1.0}
    if state["step"]:
        model.load_state_dict(state["weights"], strict=False)
        optimiser.load_state_dict(state["optimiser"])
    saved = time.monotonic()
    for step in tracked(range(state["step"] + 1, len(batches) + 1), "Tuning the encoder"):
        torch.manual_seed(recipe.seed + step)  # so that a resumed run drops the same units
        done = (step - 0.5) / len(batches)
        rate = settings.rate * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
        optimiser.param_groups[0]["lr"], optimiser.param_groups[1]["lr"] = rate, _HEAD_RATE * rate
        # Every line counts the same, whether its batch holds ten long ones or a hundred short ones.
        (model.loss(train, batches[step - 1], settings, guidance) / lines_a_batch).backward()
        nn.utils.clip_grad_norm_(learned.values(), 5.0)
        optimiser.step()
        optimiser.zero_grad()
        if step in checks:
            score = model.score(dev)
            say(f"Step {step:,}: dev F1 {100 * score:.1f}")
            if score > state["best_score"]:
                state |= {
                    "best_score": score,
                    "best": {name: w.detach().clone() for name, w in learned.items()},
                }
        if step in checks or time.monotonic() - saved > _SECONDS_BETWEEN_CHECKPOINTS:
            if not model.spread(probe) >= least_spread:  # also when it is no number
                raise TrainingError(
                    f"by step {step:,}, the encoder gives all texts the same vector: lower `tuning.rate`"
                )
            state |= {"step": step, "weights": learned, "optimiser": optimiser.state_dict()}
            checkpoints.save(state, checkpoint)
            saved = time.monotonic()
    kept = {
        name: initial[name].lerp(best.to(initial[name]), settings.kept)
        for name, best in state["best"].items()
    }
    model.load_state_dict(kept, strict=False)


def _precision(device: torch.device) -> torch.dtype:
    """bfloat16 is several times faster where the hardware has it, and far slower where it is emulated."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float32
    return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32


def _training_lines(corpus: Corpus, chance: random.Random) -> list[tuple[Line, Line | None]]:
    """Each line, with the reply to it."""
    pairs: list[tuple[Line, Line | None]] = []
    for part in corpus.tuned_on:
        for dialogue in part.for_tuning():
            lines = [swap_names(line, chance) for line in dialogue] if part.source.vary else dialogue
            pairs += zip(lines, [*lines[1:], None], strict=True)
            if part.source.vary:
                pairs += [(line, None) for line in joined_lines(lines, chance)]
        if part.source.vary:
            lines = [line for dialogue in part.train for line in dialogue]
            pairs += [(line, None) for line in buried_lines(lines, _BURIED, chance)]
    return pairs


def _examples(pairs: Sequence[tuple[Line, Line | None]], corpus: Corpus, tokeniser: Tokeniser) -> Examples:
    lines = [line for line, _ in pairs]
    # Read alone, a line that only carries its cause over may fairly show none.
    causes = [line.cause if line.states_cause or not line.cause else line.cause | {"none"} for line in lines]
    return Examples(
        [line.text for line in lines],
        [tokens.ids for tokens in tokeniser([line.text for line in lines])],
        emotion_targets([line.emotion for line in lines], corpus.emotions),
        cause_targets(causes, corpus.causes),
        emotion_targets([reply.emotion if reply else {} for _, reply in pairs], corpus.emotions),
        signal_targets(lines, corpus.signals),
    )


def _batches(ids: Sequence[Sequence[int]], budget: int, chance: random.Random) -> list[list[int]]:
    order = chance.sample(range(len(ids)), len(ids))
    batches = []
    for start in range(0, len(order), _POOL):
        pool = order[start : start + _POOL]
        groups = [[pool[index] for index in group] for group in by_length([ids[row] for row in pool], budget)]
        batches += chance.sample(groups, len(groups))
    return batches
