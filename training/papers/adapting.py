"""What adapting gains: the bundle learns from one of MAIA's files, and is scored on the other."""

from pathlib import Path

import msgspec
import numpy as np
import torch
from sklearn.metrics import f1_score, roc_auc_score

from models.analyser import Analyser
from training import datasets
from training.adaptation import begin
from training.datasets import maia
from training.dialogues import Dialogue, TrainingError
from training.evaluation.systems import Served
from training.papers.trials import markdown
from training.recipe import Recipe


def table(recipe: Recipe, data: Path, work: Path, device: torch.device) -> str:
    """MAIA's licence allows no derived works, so the bundles stay in the work folder."""
    if not recipe.start:
        raise TrainingError("this table needs a recipe that adapts a bundle")
    with datasets.reading("maia", data) as folder:
        chats = {language: maia.chats(folder, language, english=False) for language in maia.FILES}
    rows = []
    for learned, scored in zip(chats, reversed(chats), strict=True):
        (own := work / f"maia-{learned}").mkdir(parents=True, exist_ok=True)
        _write_messages(chats[learned], own / "chats.jsonl")
        begin(recipe, own / "chats.jsonl", work, device).bundle().write(own / "bundle")
        for name, bundle in (("before", Path(recipe.start)), (f"adapted on {learned}", own / "bundle")):
            served = Served(Analyser.load(bundle, str(device)))
            rows.append([scored, name, *_scores(served, chats[scored])])
    header = ["scored on", "bundle", "unhappy turns, AUROC", "customers' emotion, weighted F1"]
    return markdown(header, rows)


def _write_messages(chats: list[Dialogue], path: Path) -> None:
    """As a team would give them, so that the figure is that of `moodwire train adapt`."""
    rows = (
        {"conversation_id": number, "role": line.role, "text": line.text, "emotion": line.main_emotion}
        for number, chat in enumerate(chats)
        for line in chat
    )
    path.write_bytes(msgspec.json.Encoder().encode_lines(rows))


def _scores(served: Served, chats: list[Dialogue]) -> list[str]:
    lines, emotions = [line for chat in chats for line in chat], served.whole(chats).emotions
    rows = [row for row, line in enumerate(lines) if line.role == "user"]
    auroc = roc_auc_score([maia.is_unhappy(lines[row]) for row in rows], emotions.of(*maia.UNHAPPY)[rows])
    truth = [lines[row].main_emotion for row in rows]
    f1 = f1_score(truth, np.array(emotions.leaders)[rows], average="weighted")
    return [f"{auroc:.3f}", f"{100 * f1:.2f}"]
