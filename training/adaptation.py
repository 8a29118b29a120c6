"""A run that goes on from a trained bundle, and so needs little data and time."""

from functools import cached_property
from pathlib import Path

import msgspec
import torch
from torch import Tensor

from models.analyser import Analyser
from models.bundle import Bundle
from models.config import Architecture
from models.network import Network, OwnHeads
from models.runtime import Encodes, serving_encoder
from training.cause import begin_from_stated_causes
from training.corpus import label_counts
from training.dialogues import TrainingError
from training.emotion import begin_from_own_verdict
from training.encoded import Encoded
from training.evaluation.systems import Served
from training.learning import report
from training.learning.figures import Figures, figures, is_worse
from training.progress import say
from training.recipe import Recipe
from training.run import Run
from training.targets import cause_loss, emotion_loss
from training.transfer import carry_over
from training.tuning import Tuned
from training.valence import judged_valence
from training.vectors import VectorCache

_PROBE_PENALTY = 0.1


def begin(recipe: Recipe, data: Path, work: Path, device: torch.device) -> Run:
    if recipe.start:
        return Adaptation(recipe, data, work, device, Bundle.read(Path(recipe.start)))
    return Run(recipe, data, work, device)


class Adaptation(Run):
    """The starting bundle's standardisation, commonsense heads and word statistics stay as they are."""

    def __init__(self, recipe: Recipe, data: Path, work: Path, device: torch.device, start: Bundle) -> None:
        super().__init__(recipe, data, work, device, start)
        self.start, self.idf = start, start.idf
        self._own_parts = [part for part in self.corpus.parts if not part.source.rehearse]
        self._teaches_emotions, self._teaches_causes = map(bool, label_counts(self._own_parts))
        self._new_emotions = self.config.emotions != start.config.emotions
        self._new_causes = self.config.causes != start.config.causes

    def untuned(self) -> Tuned:
        model = super().untuned()
        model.encoder.transformer.load_state_dict(self.start.adapters, strict=False)
        model.own.load_state_dict(self._carried().features.own.state_dict())
        if self._new_emotions or self._new_causes:
            _probe(model.own, self._as_start_reads_it)
        return model

    def untrained(self, architecture: Architecture, seed: int) -> Bundle:
        own_heads, config = self.own_heads, msgspec.structs.replace(self.config, valence=self._valence())
        _ = self.train, self.dev  # before seeding, so that it makes no difference whether they were cached
        torch.manual_seed(seed)
        network = self._carried()
        network.features.own.load_state_dict(own_heads)
        if self._new_emotions:
            begin_from_own_verdict(network)
        if self._new_causes:
            begin_from_stated_causes(network)
        return Bundle(config, self.adapters, network, self.idf)

    def fit_emotion(self, network: Network, seed: int) -> None:
        if self._teaches_emotions:
            super().fit_emotion(network, seed)

    def fit_cause(self, network: Network, seed: int) -> None:
        # ECRC names the window's emotion too, so new emotions are news to it even with no cause labelled.
        if self._teaches_causes or self._new_emotions:
            super().fit_cause(network, seed)

    def fit_risk(self, network: Network, seed: int) -> None:
        """It reads signals, whose meaning rehearsal keeps, so it stays as it is."""

    def check(self, bundle: Bundle) -> None:
        """Show its figures beside the start's, and refuse it if they are worse."""
        if not (after := self._figures(bundle, self.encoder)):
            say("There are too few labels to hold some back, so nothing shows that the new bundle is better.")
            return
        replaced = {"emotion": self._new_emotions, "cause": self._new_causes}
        start = self._figures(self.start, self._start_encoder)
        before = {name: figure for name, figure in start.items() if not replaced.get(figure.output)}
        say(report.comparison(before, after))
        if is_worse(before, after):
            raise TrainingError(
                f"nothing was written, since {report.harm(before, after)}; try `moodwire learn`"
            )

    def _figures(self, bundle: Bundle, encoder: Encodes) -> Figures:
        if not (dialogues := [dialogue for part in self._own_parts for dialogue in part.held_back]):
            return {}
        scores = Served(Analyser(bundle, self.base, encoder, self.device)).whole(dialogues)
        return figures([line for dialogue in dialogues for line in dialogue], scores, bundle.config.valence)

    def _carried(self) -> Network:
        network = Network(self.config)
        carry_over(self.start, network, self.config)
        return network.to(self.device).eval()

    @cached_property
    def _start_encoder(self) -> VectorCache:
        (folder := self.work / "start").mkdir(exist_ok=True)
        return VectorCache(serving_encoder(self.base, self.start.adapters, self.device), folder)

    @cached_property
    def _as_start_reads_it(self) -> Encoded:
        parts = self.corpus.parts
        dialogues = [d for part in parts for d in (part.for_tuning() if part.source.rehearse else part.train)]
        labelled = [[line] for dialogue in dialogues for line in dialogue if line.emotion or line.cause]
        return Encoded.of(
            labelled, self.config, self.tokeniser, self._start_encoder, self._carried().features
        )

    def _valence(self) -> dict[str, float]:
        valence, known = dict(self.config.valence), self.start.config
        for place, label in enumerate(self.config.emotions):
            if label not in valence and label not in known.emotions:
                data = self._as_start_reads_it
                features = self.start.network.features
                valences = features.own(data.vectors.cpu())[0].softmax(-1) @ features.valence
                valence[label] = judged_valence(valences, data.emotions[:, place].cpu())
                say(f"Valence of {label}: {valence[label]:g}, judged from its messages; a recipe can set it")
        return valence


def _probe(heads: OwnHeads, data: Encoded) -> None:
    """Fit the heads alone first: the errors of a new one would distort the encoder (Kumar et al. 2022)."""
    weight, carried = heads.linear.weight, heads.linear.weight.detach().clone()
    optimiser = torch.optim.LBFGS(heads.parameters(), max_iter=100, line_search_fn="strong_wolfe")
    # The penalty means the same on any encoder, whatever the length of its vectors.
    spread = data.vectors.var(0).sum()

    def loss() -> Tensor:
        optimiser.zero_grad()
        emotions, causes = heads(data.vectors)
        total = emotion_loss(emotions, data.emotions) + cause_loss(causes, data.causes)
        total = total + _PROBE_PENALTY * spread * (weight - carried).square().sum()
        (total := total / len(data.vectors)).backward()
        return total

    optimiser.step(loss)
    optimiser.zero_grad()
