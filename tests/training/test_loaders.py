import json
import random

import pytest

from tests.support import corpora
from tests.support.corpora import write, write_csv, write_jsonl, write_sheet
from training import datasets
from training.datasets import esconv, inferences, maia, star, ubuntu_irc
from training.dialogues import Line, TrainingError, hold_out, three_ways


def lines(name, data, *splits):
    splits = splits or ("train", "dev", "test")
    return [line for split in splits for dialogue in datasets.load(name, data, split) for line in dialogue]


def test_meld_is_put_in_order_and_its_old_punctuation_is_mended(tmp_path):
    header = ["Utterance", "Speaker", "Emotion", "Dialogue_ID", "Utterance_ID"]
    rows = [
        ["Later", "Bo", "joy", 0, 10],
        ["Other", "Cy", "fear", 1, 0],
        ["It\x92s me", "Al", "neutral", 0, 2],
    ]
    write_csv(tmp_path / "dev_sent_emo.csv", header, rows)
    assert datasets.load("meld", tmp_path, "dev") == [
        [Line("Other", "Cy", emotion={"fear": 1})],
        [Line("It’s me", "Al", emotion={"neutral": 1}), Line("Later", "Bo", emotion={"joy": 1})],
    ]


def test_emorynlp_keeps_apart_scenes_of_one_number_in_different_episodes(tmp_path):
    header = ["Utterance", "Speaker", "Emotion", "Scene_ID", "Utterance_ID", "Season", "Episode"]
    rows = [
        ["Hi", "['Al B']", "Joyful", 1, 1, season, episode] for season, episode in ((1, 1), (1, 2), (2, 1))
    ]
    write_csv(tmp_path / "emorynlp_test_final.csv", header, rows)
    assert datasets.load("emorynlp", tmp_path, "test") == [[Line("Hi", "Al B", emotion={"joyful": 1})]] * 3


def test_dailydialog_reads_as_people_type_and_its_speakers_take_turns(tmp_path):
    corpora.write_dailydialog_split(
        tmp_path, "validation", ["Hi , Al ! __eou__ I ’ m sad . __eou__"], ["0 5 "]
    )
    assert datasets.load("dailydialog", tmp_path, "dev") == [
        [Line("Hi, Al!", "A", emotion={"neutral": 1}), Line("I’m sad.", "B", emotion={"sadness": 1})]
    ]


def test_dailydialog_joins_its_one_split_turn_and_refuses_any_other_mismatch(tmp_path):
    text = "One here as well . __eou__ I've been using Jim's . __eou__ Go . __eou__"
    corpora.write_dailydialog_split(tmp_path, "train", [text], ["0 4"])
    corpora.write_dailydialog_split(tmp_path, "test", ["A __eou__ B __eou__"], ["0"])
    assert [line.text for line in lines("dailydialog", tmp_path, "train")] == [
        "One here as well. I've been using Jim's.",
        "Go.",
    ]
    with pytest.raises(TrainingError, match="not in its publisher's layout"):
        datasets.load("dailydialog", tmp_path, "test")


def test_esconv_labels_the_seeker_alone_and_trains_on_the_large_problems(tmp_path):
    rows = [corpora.esconv_dialogue(problem, "fear", "Help", "Yes?") for problem in ("job crisis", "Rare")]
    write_jsonl(tmp_path / "valid.txt", rows)
    ((seeker, supporter),) = datasets.load("esconv", tmp_path, "test")
    assert (seeker.role, seeker.emotion, seeker.cause) == ("user", {"fear": 1}, {"job crisis"})
    assert supporter == Line("Yes?", "supporter", "agent")
    assert [problem for problem, _ in esconv.conversations(tmp_path, "test")] == ["job crisis", "Rare"]


def test_iemocap_is_ordered_by_time_and_keeps_other_labels_as_unlabelled_context(tmp_path):
    turns = [("F", 10.5, "fru", "Not again."), ("M", 9.25, "xxx", "Next: you.")]
    corpora.write_iemocap_dialogue(tmp_path, 5, "Ses05F_script01_1b", turns)
    (tmp_path / "Session5/dialog/transcriptions/._Ses05F_script01_1b.txt").write_bytes(b"\0\xff")
    assert datasets.load("iemocap", tmp_path, "test") == [
        [Line("Next: you.", "M"), Line("Not again.", "F", emotion={"frustrated": 1})]
    ]


def test_ecc_takes_its_emotion_from_the_tens_digit_and_drops_empty_turns(tmp_path):
    record = corpora.ecc_record("E35", "S12", "불안해", "왜요?", "친구 때문에")
    write(tmp_path / "corpus_Validation.json", json.dumps([record]))
    labels = {"anxiety": 1}, frozenset({"relationships"})
    assert datasets.load("ecc", tmp_path, "test") == [
        [
            Line("불안해", "user", "user", *labels),
            Line("왜요?", "system", "bot"),
            Line("친구 때문에", "user", "user", *labels),
        ]
    ]


def test_wellness_finds_emotions_and_causes_in_the_category_paths(tmp_path):
    rows = [
        ["감정/걱정/건강", "가", "답"],
        [None, "나"],
        ["배경/직장", "다"],
        ["증상/불면", "라"],
        ["감정", "마"],
    ]
    write_sheet(tmp_path / "wellness.xlsx", [["구분", "유저", "챗봇"], *rows])
    assert sorted(lines("wellness", tmp_path), key=lambda line: line.text) == [
        Line("가", emotion={"걱정": 1}),
        Line("나", emotion={"걱정": 1}),
        Line("다", cause=frozenset({"직장"})),
    ]


def test_goemotions_folds_its_labels_and_a_feeling_outweighs_neutral(tmp_path):
    write(tmp_path / "emotions.txt", "annoyance\ncuriosity\nremorse\njoy\n")
    write(tmp_path / "dev.tsv", "Why, again?\t0,1\ta\nSorry\t2\tb\nHow?\t1\tc\nHa. Ugh\t0,3\td\n")
    assert [line.emotion for line in lines("goemotions", tmp_path, "dev")] == [
        {"anger": 1},
        {"neutral": 1},
        {"anger": 0.5, "joy": 0.5},
    ]


def test_brighter_needs_no_disgust_column_and_no_label_means_neutral(tmp_path):
    write_csv(tmp_path / "brighter/dev/eng.csv", ["text", "anger", "joy"], [["a", 0, 0], ["b", 1, 1]])
    assert [line.main_emotion for line in lines("brighter/eng", tmp_path, "dev")] == ["neutral", "anger"]


def test_kote_and_the_korean_topics_are_folded_to_a_few_labels(tmp_path):
    corpora.write_korean(tmp_path / "korean", random.Random(0))
    assert [line.main_emotion for line in lines("kote", tmp_path, "test")[:3]] == ["joy", "anger", "neutral"]
    assert {min(line.cause) for line in lines("korean-chatbot-data", tmp_path)} == {
        "none",
        "break_up",
        "love",
    }
    assert [line.cause for line in lines("korean-chatbot-data/romance", tmp_path)] == [{"romance"}] * 53


def test_sad_tests_on_the_ids_divisible_by_five(tmp_path):
    rows = [[5, "Exams", "School"], [6, "Rent", "Financial Problem"], [10.0, "Hm", "Other"], [None] * 3]
    write_sheet(tmp_path / "SAD_v1.xlsx", [["sID", "sentence", "top_label"], *rows])
    assert [line.cause for line in lines("sad", tmp_path, "test")] == [{"academic"}, {"none"}]
    assert [line.text for line in lines("sad", tmp_path, "train", "dev")] == ["Rent"]


def test_intents_and_topics_that_fit_no_cause_are_left_out(tmp_path):
    write_csv(
        tmp_path / "train.csv", ["text", "category"], [["Where?", "card_arrival"], ["Age?", "age_limit"]]
    )
    write(
        tmp_path / "train_customer_service.yml", "nlu:\n- intent: get_refund\n  examples: |\n    - pay me\n"
    )
    header = ["questionID", "questionTitle", "questionText", "topic"]
    rows = [[1, "Tired.", "Why?", "sleep-improvement"]] * 2 + [[2, "Fees", "?", "counseling-fundamentals"]]
    write_csv(tmp_path / "20200325_counsel_chat.csv", header, rows)
    found = [line for name in ("banking77", "bitext", "counselchat") for line in lines(name, tmp_path)]
    assert [(line.text, *line.cause) for line in found] == [
        ("Where?", "delivery"),
        ("pay me", "billing"),
        ("Tired. Why?", "health"),
    ]


def test_an_irc_log_gives_its_messages_and_not_its_notices(tmp_path):
    for name in ubuntu_irc.LOGS["test"]:
        write(tmp_path / f"{name}.raw.txt", "=== al has joined\n[07:01] <al> wifi is gone\n")
    [(minute, line)], *_ = ubuntu_irc.logs(tmp_path, "test")
    assert (minute, line.speaker, line.text) == (421, "al", "wifi is gone")


def test_convabuse_keeps_the_share_of_labellers_who_saw_abuse(tmp_path):
    header = "user,A1_is_abuse.1,A1_is_abuse.-2,A2_is_abuse.0,A2_is_abuse.-1,A3_is_abuse.-1"
    write(tmp_path / "ConvAbuseEMNLPvalid.csv", f"{header}\nyou tin fool,0,1,1,0,\n")
    assert [line.signals for line in lines("convabuse", tmp_path, "test")] == [{"hostile": 0.5}]


def test_swearing_at_nobody_is_not_hostile(tmp_path):
    write(tmp_path / "germeval2018.training.txt", "Mist\tOFFENSE\tPROFANITY\ndu Depp\tOFFENSE\tINSULT\n")
    found = {line.text: line.signals["hostile"] for line in lines("germeval2018", tmp_path, "train", "dev")}
    assert found == {"Mist": 0, "du Depp": 1}


def test_star_is_split_by_the_last_digit_of_a_dialogues_id(tmp_path):
    def record(number, annoyed):
        return {
            "DialogueID": number,
            "Events": [{"Agent": "User", "Text": f"ride {number}"}, {"Agent": "Wizard", "Text": "Where to?"}],
            "WizardQuestionnaire": [{"Question": "Was the user annoyed?", "Answer": annoyed}],
        }

    write(tmp_path / "dialogues.jsonl", "\n".join(json.dumps(record(n, n == 12)) for n in (12, 13, 15)))
    [((asked, answered), annoyed)] = star.dialogues(tmp_path, "test")
    assert (asked.text, answered.role, annoyed) == ("ride 12", "agent", True)


def test_a_maia_turn_is_one_message_and_is_unhappy_if_any_sentence_is(tmp_path):
    write(tmp_path / "labels.txt", "neutral\ndisappointment\n")
    turn = {
        "floor": "inbound",
        "text_src": ["Hallo.", "Schade."],
        "text_mt": ["Hi.", "Pity."],
        "Emotion": [0, 1],
    }
    write(tmp_path / maia.FILES["de"], json.dumps([{"turns": [turn]}]))
    ((line,),) = maia.chats(tmp_path, "de", english=True)
    assert line.text == "Hi. Pity."
    assert maia.is_unhappy(line)
    assert maia.chats(tmp_path, "de", english=False)[0][0].text == "Hallo. Schade."


def test_commonsense_events_are_reworded_as_chat(tmp_path):
    header = ["Event", "Xintent", "Xemotion", "Otheremotion"]
    write_csv(tmp_path / "train.csv", header, [["PersonX lost PersonY's ___", '["none"]', '["Sad"]', "[]"]])
    assert inferences.load_event2mind(tmp_path) == {"I lost their something": {"xReact": ["sad"]}}


def test_the_written_conversations_use_the_default_labels_alone(tmp_path):
    from models.labels import CAUSES, EMOTIONS

    found = lines("written", tmp_path)
    assert {label for line in found for label in line.emotion} == set(EMOTIONS)
    assert {label for line in found for label in line.cause} == set(CAUSES)


@pytest.mark.parametrize(("split_up", "splits"), [(hold_out, "train dev"), (three_ways, "train dev test")])
def test_every_text_falls_in_one_split_whatever_else_is_in_the_set(split_up, splits):
    dialogues = [[Line(str(number))] for number in range(300)]
    parts = [split_up(dialogues, split) for split in splits.split()]
    assert all(parts)
    assert sorted(int(line.text) for part in parts for (line,) in part) == list(range(300))
    assert split_up(dialogues[:150], "dev") == [d for d in parts[1] if d in dialogues[:150]]


@pytest.mark.parametrize("name", [name for name in datasets.LOADERS if not name.startswith("written")])
def test_a_missing_set_is_named_in_one_line(tmp_path, name):
    with pytest.raises(TrainingError, match=name) as raised:
        datasets.load(name, tmp_path, "train")
    assert "\n" not in str(raised.value)
