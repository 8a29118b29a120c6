import random

import grimp
import numpy as np
import pytest
import torch
from sklearn.metrics import f1_score, roc_auc_score

from agent.engine.events import ALERT
from agent.history import corrections
from agent.history.database import FILE_NAME, connect
from models.analyser import Analyser
from models.bundle import Bundle
from tests.support.bundles import write_tiny_bundle
from tests.support.corpora import chats, moodwire, write_csv, write_jsonl
from tests.support.histories import Script
from training.datasets.messages import dialogues_in
from training.dialogues import Line
from training.evaluation.systems import Scores, Served, Table
from training.learning import correction, learner
from training.learning.figures import figures

MOODS = {"anger": "zonked", "joy": "quixy"}
TOPICS = {"billing": "money", "delivery": "parcel"}


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    """Untrained, but its vectors are standardised, and its results follow the encoder's own heads."""
    folder = write_tiny_bundle(
        tmp_path_factory.mktemp("start"), signals=True, first_message_alone=True, stated_causes=True
    )
    lines = [Line(row["text"]) for row in chats(30, moods=MOODS, topics=TOPICS)]
    vectors = Served(Analyser.load(folder, "cpu")).encode_all([lines]).vectors
    bundle = Bundle.read(folder)
    bundle.network.features.centre.copy_(vectors.mean(0))
    bundle.network.features.scale.copy_(vectors.std(0))
    first, _, second = bundle.network.risk.weigh
    for layer in (bundle.network.ecrc.cause, bundle.network.emotion.correct, first, second):
        layer.weight.data.zero_()
    first.weight.data[0, len(bundle.config.signals)] = second.weight.data[0, 0] = 2
    bundle.write(folder)
    return folder


@pytest.fixture(autouse=True)
def _for_a_tiny_encoder(monkeypatch):
    """The penalty is meant for vectors that are 24 times as wide."""
    monkeypatch.setattr(correction, "PENALTY", correction.PENALTY / 24)
    monkeypatch.setattr(learner, "_SHIPPED_LINES", 10)


@pytest.fixture
def learn(start, tmp_path):
    def learn(*arguments, status=0, model=start):
        result = moodwire("learn", *arguments, "--model", model, "--out", tmp_path / "new", "--device", "cpu")
        assert result.exit_code == status, result.output
        assert (tmp_path / "new").exists() == (status == 0)
        return result.output

    return learn


def labelled(count, seed=0):
    for row in chats(count, seed, MOODS, TOPICS):
        yield row | ({"needed_someone": row["emotion"] == "anger"} if "emotion" in row else {})


def figures_of(bundle, path):
    dialogues, served = dialogues_in([path]), Served(Analyser.load(bundle, "cpu"))
    lines = [line for dialogue in dialogues for line in dialogue]
    return {
        n: it.value
        for n, it in figures(lines, served.whole(dialogues), served.analyser.config.valence).items()
    }


def test_a_labelled_file_gives_a_bundle_that_is_better_on_new_conversations(learn, start, tmp_path):
    output = learn(write_jsonl(tmp_path / "labels.jsonl", labelled(25)))
    unseen = write_jsonl(tmp_path / "unseen.jsonl", labelled(15, seed=1))
    before, after = figures_of(start, unseen), figures_of(tmp_path / "new", unseen)
    for measure in ("emotion, weighted F1", "cause, weighted F1", "risk, AUROC"):
        assert measure in output
        assert after[measure] > max(before[measure] + 0.1, 0.8)
    assert "struggling: `signal_threshold = 0." in output


def test_what_has_no_labels_stays_as_it_was(learn, start, tmp_path):
    learn(write_jsonl(tmp_path / "labels.jsonl", chats(20, moods=MOODS, topics={})))
    old, new = (Bundle.read(folder).network.state_dict() for folder in (start, tmp_path / "new"))
    changed = [name for name in old if not old[name].equal(new[name])]
    assert changed == ["features.own.linear.weight", "features.own.linear.bias"]
    assert old[changed[0]][7:].equal(new[changed[0]][7:])


def test_the_score_is_of_conversations_that_were_not_learned_from(start, monkeypatch):
    """With so weak a penalty, it knows the random labels that it has seen by heart."""
    monkeypatch.setattr(correction, "PENALTY", 0.01)
    monkeypatch.setattr(learner, "_SHIPPED_WEIGHT", 0)
    chance = random.Random(0)
    lines = [Line("".join(chance.choices("abcdefghij ", k=30)), signals={"legal": n % 2}) for n in range(20)]
    result = learner.learn(Served(Analyser.load(start, "cpu")), [[line] for line in lines])
    tried = result.refused["legal"][1] if result.refused else result.after
    assert tried["legal, AUROC"].value < 0.9


def test_nothing_is_written_when_the_result_is_worse(learn, tmp_path, monkeypatch):
    fit = correction.Lesson.fit
    learn(path := write_jsonl(tmp_path / "labels.jsonl", chats(20, moods=MOODS, topics={})))
    good = (tmp_path / "new").rename(tmp_path / "good")
    monkeypatch.setattr(correction.Lesson, "fit", lambda *given: -50 * fit(*given))
    output = learn(path, model=good, status=1)
    assert "Not learned: emotion, since it lowers emotion, weighted F1 from" in output
    assert "nothing was written" in output


def test_it_learns_from_the_corrections_that_serve_has_kept(learn, tmp_path):
    data, script = tmp_path / "data", Script()
    assert "holds no corrections" in learn("--data-dir", data, status=1)
    rows = [row for row in labelled(20) if "emotion" in row]
    for row in rows:
        script.say(
            row["conversation_id"], row["text"], alert="warning", reason="leaving", signals={"leaving": 1}
        )
    alerts = [event.id for event, _ in script.events if event.type == ALERT]
    script.write(data)
    db = connect(data / FILE_NAME)
    db.execute("BEGIN")
    for alert, row in zip(alerts, rows, strict=True):
        corrections.judge_alert(db, alert, corrections.Verdict(row["needed_someone"]))
    db.commit()
    db.close()
    figures_shown = {line.split()[0]: line.split()[2:] for line in learn("--data-dir", data).splitlines()}
    labels, before, after = map(float, figures_shown["leaving,"])
    assert labels == len(rows)
    assert after > before


def test_a_sorted_spreadsheet_gives_the_same_bundle_as_json_lines(learn, tmp_path):
    rows = [row | {"turn": turn} for turn, row in enumerate(labelled(10))]
    from_json = learn(write_jsonl(tmp_path / "labels.jsonl", rows))
    header = ["conversation_id", "turn", "speaker", "role", "text", "emotion", "cause", "needed_someone"]
    words = {True: "Yes", False: "FALSE "}
    cells = [
        [*(row.get(name, "") for name in header[:-1]), words.get(row.get("needed_someone"))] for row in rows
    ]
    assert (
        learn(write_csv(tmp_path / "labels.csv", [*header[:-1], "Needed someone"], cells[::-1])) == from_json
    )


def test_self_harm_is_never_unlearned(start):
    rows = [row for row in labelled(10) if "emotion" in row]
    dialogues = [
        [Line(it["text"], signals=dict.fromkeys(["self_harm", "legal"], it["needed_someone"]))] for it in rows
    ]
    assert list(learner.learn(Served(Analyser.load(start, "cpu")), dialogues).changes) == ["legal"]


def test_one_long_channel_is_read_only_around_its_labels(learn, tmp_path, monkeypatch):
    rows = [{"text": f"chatter {number}"} for number in range(2000)]
    rows[50::100] = [row for row in chats(7, moods=MOODS, topics={}) if "emotion" in row][:20]
    read, encode = set(), Served.encode
    monkeypatch.setattr(Served, "encode", lambda self, ids: read.update(map(tuple, ids)) or encode(self, ids))
    learn(write_jsonl(tmp_path / "channel.jsonl", [row | {"conversation_id": "general"} for row in rows]))
    assert len(read) < 400


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (chats(4, moods=MOODS, topics={}), "only 4 conversations"),
        (chats(9, moods={}, topics={}), "only 0 conversations"),
        (chats(9, moods={"livid": "x"}, topics={}), "no emotion 'livid'"),
        ([row | {"needed_someone": "yes"} for row in chats(9, moods={}, topics={})], "3 or more of each"),
        ([{"conversation_id": 1, "text": "hi", "needed_someone": 0.7}], ":1: `needed_someone` must be yes"),
    ],
)
def test_labels_that_cannot_teach_are_refused_with_the_cause(learn, tmp_path, rows, cause):
    assert cause in learn(write_jsonl(tmp_path / "labels.jsonl", rows), status=1)


def test_it_needs_nothing_from_the_training_extra():
    graph = grimp.build_graph("agent", "training", "models", include_external_packages=True, cache_dir=None)
    assert not graph.find_upstream_modules("agent.cli.learn") & {"sklearn", "matplotlib"}


def test_the_measures_agree_with_scikit_learn():
    chance = np.random.default_rng(0)
    labels, rows = ["joy", "anger", "fear"], chance.dirichlet([1, 1, 1], 200).round(1)
    truth = chance.choice(labels, 200, p=[0.6, 0.3, 0.1])
    table, valence = Table(labels, rows), {"anger": -1}
    found = figures(
        [Line("", emotion={it: 1}) for it in truth], Scores(table, Table([], rows[:, :0])), valence
    )
    assert found["emotion, weighted F1"].value == round(f1_score(truth, table.leaders, average="weighted"), 3)
    assert found["unhappy, AUROC"].value == round(roc_auc_score(truth == "anger", rows[:, 1]), 3)


def test_a_folded_correction_adds_just_itself_to_the_logits(start):
    features = Bundle.read(start).network.features
    seeded = torch.Generator().manual_seed(0)
    vectors = features.centre + features.scale * torch.randn(5, 32, generator=seeded)
    change, before = torch.randn(18, 32, generator=seeded) / 10, features.own(vectors)[1]
    correction.fold_in(features, (), {"cause": change})
    assert torch.allclose(features.own(vectors)[1], before + features.standard(vectors) @ change.T, atol=0.02)
