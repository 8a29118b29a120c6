"""What ECRC is compared with. Both read a window's text, and select on dev data as ECRC does."""

import random
from collections.abc import Sequence

import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_union
from sklearn.svm import LinearSVC
from torch import Tensor, nn

from models.tokens import by_length, pad
from training import checkpoints
from training.fitting import fit
from training.papers.windows import Labels, Window, f1_scores, labelled_f1, truth_of
from training.recipe import Fitting
from training.run import Run
from training.targets import cause_loss, cause_targets

Windows = Sequence[Window]

_PENALTIES = (0.03, 0.1, 0.3, 1.0)
_WORD_WIDTH, _STATE_WIDTH = 100, 64
_BATCH_TOKENS = 4096


def tf_idf(train: Windows, dev: Windows, scored: Windows) -> Labels:
    """A linear SVM on words, word pairs and character n-grams; Korean needs the last."""
    vectoriser = make_union(
        TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), min_df=2, sublinear_tf=True),
    )
    inputs = vectoriser.fit_transform(_joined(train))
    of_dev, of_scored = (vectoriser.transform(_joined(windows)) for windows in (dev, scored))
    predicted = []
    for truth, dev_truth in zip(truth_of(train), truth_of(dev), strict=True):
        rows = [row for row, label in enumerate(truth) if label]
        labels = [truth[row] for row in rows]
        models = [LinearSVC(C=c, random_state=0).fit(inputs[rows], labels) for c in _PENALTIES]
        scores = [labelled_f1(dev_truth, model.predict(of_dev).tolist()) for model in models]
        predicted.append(models[scores.index(max(scores))].predict(of_scored).tolist())
    return Labels(*predicted)


class _BiLstm(nn.Module):
    """Over the same token vectors that give ECRC its top words."""

    def __init__(self, vectors: Tensor, emotions: Sequence[str], causes: Sequence[str]) -> None:
        super().__init__()
        self.vectors, self.labels = vectors, (emotions, causes)
        self.scale = 1 / float(vectors[:: len(vectors) // 1000 + 1].float().std())
        self.project = nn.Linear(vectors.shape[1], _WORD_WIDTH)
        self.lstm = nn.LSTM(_WORD_WIDTH, _STATE_WIDTH, batch_first=True, bidirectional=True)
        self.dropout = nn.Dropout(0.3)
        self.heads = nn.ModuleList(nn.Linear(2 * _STATE_WIDTH, len(labels)) for labels in self.labels)

    def forward(self, ids: Sequence[Sequence[int]]) -> list[Tensor]:
        device = self.project.weight.device
        padded, mask = map(torch.from_numpy, pad(ids))
        distinct, places = padded.unique(return_inverse=True)
        words = self.project(self.vectors[distinct].float().to(device) * self.scale)
        states, _ = self.lstm(nn.functional.embedding(places.to(device), words))
        summary = states.masked_fill(~mask.to(device)[..., None], -1).max(1).values
        return [head(self.dropout(summary)) for head in self.heads]

    @torch.no_grad()
    def predict(self, ids: Sequence[Sequence[int]]) -> Labels:
        predicted = Labels([""] * len(ids), [""] * len(ids))
        for group in by_length(ids, _BATCH_TOKENS):
            tasks = zip(predicted, self.labels, self([ids[row] for row in group]), strict=True)
            for said, labels, logits in tasks:
                for row, best in zip(group, logits.argmax(-1).tolist(), strict=True):
                    said[row] = labels[best]
        return predicted


def bi_lstm(run: Run, train: Windows, dev: Windows, scored: Windows, seed: int) -> Labels:
    torch.manual_seed(seed)
    model = _BiLstm(run.base.token_vectors, run.config.emotions, run.config.causes).to(run.device)
    path = run.work / f"bi-lstm-{checkpoints.name_for((run.recipe, seed))}.pt"
    if weights := checkpoints.load(path):
        model.load_state_dict(weights)
    else:
        _fit(model, run, train, dev, random.Random(seed))
        checkpoints.save(model.state_dict(), path)
    return model.eval().predict(_ids(run, scored))


def _fit(model: _BiLstm, run: Run, train: Windows, dev: Windows, chance: random.Random) -> None:
    ids, dev_ids = _ids(run, train), _ids(run, dev)
    groups = list(by_length(ids, _BATCH_TOKENS))
    targets = [
        cause_targets([{label} for label in truth], labels).to(run.device)
        for truth, labels in zip(truth_of(train), model.labels, strict=True)
    ]

    def loss(rows: list[int]) -> Tensor:
        tasks = zip(model([ids[row] for row in rows]), targets, strict=True)
        total = torch.stack([cause_loss(logits, allowed[rows]) for logits, allowed in tasks]).sum()
        return total * len(groups) / len(ids)

    fit(
        "the Bi-LSTM",
        model,
        Fitting(rate=3e-3),
        lambda: chance.sample(groups, len(groups)),
        loss,
        lambda: f1_scores(dev, model.predict(dev_ids)),
    )


def _ids(run: Run, windows: Windows) -> list[list[int]]:
    texts = list({text for window in windows for text in window.texts})
    of_text = {text: tokens.ids for text, tokens in zip(texts, run.tokeniser(texts), strict=True)}
    return [[token for text in window.texts for token in of_text[text]] for window in windows]


def _joined(windows: Windows) -> list[str]:
    return [" ".join(window.texts) for window in windows]
