"""Small made-up data sets in their publishers' layouts, and recipes that train on them in seconds."""

import csv
import json
import random
import zipfile

import openpyxl
import torch
from click.testing import CliRunner

from agent.cli import main
from models.commonsense import RELATIONS
from training.adaptation import begin
from training.recipe import read_recipe

CPU = torch.device("cpu")
# Each label has a word of its own, so that even the tiny encoder can learn it.
MOODS = {"calm": "fine", "cross": "awful", "glad": "superb"}
TOPICS = {"boiler": "heating", "none": "hello", "rent": "money"}
_FILLERS = "the a my our it is was so and then today again here still very".split()  # noqa: SIM905


def sentence(chance, *words):
    return " ".join(chance.sample(_FILLERS, 2) + list(words) * 2)


def chats(count, seed=0, moods=MOODS, topics=TOPICS):
    """A user's labelled lines, with an agent's unlabelled ones between them."""
    chance = random.Random(seed)
    for conversation in range(count):
        cause = chance.choice(list(topics or [None]))
        for _ in range(3):
            emotion = chance.choice(list(moods or [None]))
            text = sentence(chance, moods.get(emotion, ""), topics.get(cause, ""))
            common = {"conversation_id": f"c{conversation}"}
            yield common | {"speaker": "ana", "text": text, "emotion": emotion, "cause": cause}
            yield common | {"speaker": "sam", "role": "agent", "text": sentence(chance)}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def write_jsonl(path, rows):
    return write(path, "".join(json.dumps(row) + "\n" for row in rows))


def write_csv(path, header, rows):
    with write(path, "").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def write_sheet(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(write(path, ""))


def write_recipe(folder, encoder, top='sources = [{ name = "messages", tune = 12 }]', **tables):
    tables = {
        "encoder": f"name = {json.dumps(str(encoder))}\nadapted_layers = 2",
        "architecture": "commonsense = false",
        "tuning": "rate = 2e-2\nbatch_tokens = 1024\nchecks = 2",
        "fitting": "epochs = 4\nrate = 3e-3",
        "valence": "cross = -1\nglad = 1",
    } | tables
    body = "".join(f"\n[{name}]\n{fields}\n" for name, fields in tables.items() if fields is not None)
    return write(folder / "recipe.toml", f'name = "ours"\n{top}\n{body}')


def run_of(recipe, data, work):
    return begin(read_recipe(str(recipe)), data, work, CPU)


def moodwire(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def write_commonsense(data):
    chance = random.Random(0)

    def rows(columns):
        return [
            [f"PersonX {sentence(chance, 'goes')}", *(json.dumps([sentence(chance)]) for _ in columns)]
            for _ in range(20)
        ]

    for name in ("v4_atomic_dev.csv", "v4_atomic_tst.csv"):
        write_csv(data / "atomic" / name, ["event", *RELATIONS], rows(RELATIONS))
    columns = ["Xintent", "Xemotion", "Otheremotion"]
    write_csv(data / "event2mind/train.csv", ["Event", *columns], rows(columns))


def _scenes(chance, labels, count=12):
    """Each line as its scene, its place there, its text and its label."""
    for scene in range(count):
        for place in range(2 + scene % 6):
            label = chance.choice(labels)
            yield scene, place, sentence(chance, f"w{label}"), label


def write_meld(folder, chance):
    for split in ("train", "dev", "test"):
        lines = _scenes(chance, ["neutral", "joy", "anger"])
        rows = [[text, "ABC"[place % 3], label, scene, place] for scene, place, text, label in lines]
        header = ["Utterance", "Speaker", "Emotion", "Dialogue_ID", "Utterance_ID"]
        write_csv(folder / f"{split}_sent_emo.csv", header, rows)


def write_emorynlp(folder, chance):
    for split in ("train", "dev", "test"):
        lines = _scenes(chance, ["Neutral", "Joyful", "Peaceful", "Powerful", "Mad", "Sad", "Scared"])
        rows = [[text, "['Ana B']", label, scene, place, 1, 1] for scene, place, text, label in lines]
        header = ["Utterance", "Speaker", "Emotion", "Scene_ID", "Utterance_ID", "Season", "Episode"]
        write_csv(folder / f"emorynlp_{split}_final.csv", header, rows)


def write_dailydialog_split(folder, split, texts, labels):
    with zipfile.ZipFile(write(folder / f"{split}.zip", ""), "w") as archive:
        archive.writestr(f"{split}/dialogues_{split}.txt", "\n".join(texts) + "\n")
        archive.writestr(f"{split}/dialogues_emotion_{split}.txt", "\n".join(labels) + "\n")


def write_dailydialog(folder, chance):
    for split in ("train", "validation", "test"):
        texts = [f"{sentence(chance)} __eou__ {sentence(chance, 'superb')} __eou__" for _ in range(20)]
        write_dailydialog_split(folder, split, texts, ["0 4 "] * len(texts))


def write_iemocap_dialogue(folder, session, name, turns):
    """`turns` are a speaker, a start, a code and a text each."""
    said, judged = "", "% [START_TIME - END_TIME] TURN_NAME EMOTION [V, A, D]\n\n"
    for number, (speaker, start, code, text) in enumerate(turns):
        turn = f"{name}_{speaker}{number:03}"
        said += f"{turn} [{start:08.4f}-{start + 1:08.4f}]: {text}\n"
        judged += f"[{start:.4f} - {start + 1:.4f}]\t{turn}\t{code}\t[2.5, 2.5, 2.5]\nC-E2:\tNeutral;\t()\n\n"
    write(folder / f"Session{session}/dialog/transcriptions/{name}.txt", said + "M: [LAUGHTER]\n")
    write(folder / f"Session{session}/dialog/EmoEvaluation/{name}.txt", judged)


def write_iemocap(folder, chance):
    for session in range(1, 6):
        for number in range(10):
            codes = chance.choices(["hap", "sad", "neu", "ang", "exc", "fru", "xxx"], k=4)
            turns = [("FM"[at % 2], at, code, sentence(chance, code)) for at, code in enumerate(codes)]
            write_iemocap_dialogue(folder, session, f"Ses0{session}F_impro{number:02}", turns)


def esconv_dialogue(problem, emotion, *texts):
    turns = [{"text": text, "speaker": ("usr", "sys")[turn % 2]} for turn, text in enumerate(texts)]
    return {"emotion_type": emotion, "problem_type": problem, "situation": "not read", "dialog": turns}


def write_esconv(folder, chance):
    emotions = ["anxiety", "depression", "nervousness", "shame", "guilt", "jealousy", "pain"]
    for name in ("train.txt", "valid.txt"):
        labels = [(chance.choice(["job crisis", "academic pressure"]), emotions[n % 7]) for n in range(50)]
        rows = [esconv_dialogue(*pair, *(sentence(chance, *pair) for _ in range(3))) for pair in labels]
        write_jsonl(folder / name, rows)


def ecc_record(emotion, situation, *texts):
    turns = dict.fromkeys(["HS01", "SS01", "HS02", "SS02", "HS03", "SS03"], "")
    content = turns | dict(zip(turns, texts, strict=False))
    labels = {"type": emotion, "situation": [situation, "D02"]}
    return {"profile": {"emotion": labels}, "talk": {"content": content}}


def write_ecc(folder, chance):
    for name in ("감성대화말뭉치_Training.json", "감성대화말뭉치_Validation.json"):
        labels = [(chance.choice(["E18", "E64"]), chance.choice(["S06", "S13"])) for _ in range(50)]
        records = [
            ecc_record(*pair, f"요즘 너무 힘들어 {sentence(chance, *pair)}", "그렇군요") for pair in labels
        ]
        write(folder / name, json.dumps(records, ensure_ascii=False))


def write_wellness(folder, chance):
    paths = ["감정/걱정", "감정/분노/직장", "배경/가족", "배경/직장"] * 30
    rows = [
        [path, f"잠이 안 와요 {sentence(chance, str(number % 4))}", None] for number, path in enumerate(paths)
    ]
    write_sheet(folder / "웰니스_대화_스크립트.xlsx", [["구분", "유저", "챗봇"], *rows])


def write_korean(folder, chance):
    write(folder.parent / "kote/labels.txt", "기쁨\n화남/분노\n없음\n")
    for name in ("val.tsv", "test.tsv"):
        rows = (f"{n}\t오늘 정말 {sentence(chance, str(n % 3))}\t{n % 3}\n" for n in range(80))
        write(folder.parent / "kote" / name, "".join(rows))
    rows = [[f"헤어졌어 {sentence(chance, str(n % 3))}", "그렇군요", n % 3] for n in range(80)]
    write_csv(folder.parent / "korean-chatbot-data/ChatbotData.csv", ["Q", "A", "label"], rows)


def write_maia(folder, chance):
    write(folder / "labels.txt", "neutral\nfrustration\n")
    for name in ("de_client_02_a.json", "pt_br_client_02_a.json"):
        turns = [
            {"floor": "inbound", "text_src": [text], "text_mt": [text], "Emotion": [label]}
            for _, _, text, label in _scenes(chance, [0, 1])
        ]
        write(folder / name, json.dumps([{"turns": turns[at : at + 3]} for at in range(0, len(turns), 3)]))


WRITERS = {
    "meld": write_meld,
    "emorynlp": write_emorynlp,
    "dailydialog": write_dailydialog,
    "iemocap": write_iemocap,
    "esconv": write_esconv,
    "ecc": write_ecc,
    "wellness": write_wellness,
    "korean": write_korean,
    "maia": write_maia,
}


def write_data_set(data, name):
    WRITERS[name](data / name, random.Random(0))
    write_commonsense(data)
    return data
