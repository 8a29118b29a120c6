import json

import pytest

from tests.support.corpora import moodwire, write, write_data_set
from training.dialogues import Line
from training.papers import lysm
from training.papers.trials import spread
from training.papers.windows import Labels, f1_scores, windows_of

LYSM = ["encoder alone", "LYSM"]
ABLATIONS = ["encoder alone", "COSMIC", "COSMIC without commonsense", "COSMIC + CRF", "LYSM", "LYSM + CRF"]
ECRC = ["TF-IDF", "Bi-LSTM", "sentence vectors only", "with node features", "with edge weights (full ECRC)"]


def reproduce(table, folder, recipe, *options):
    data = folder / "data"
    if not data.exists():
        write_data_set(data, table)
    places = "--data", data, "--out", folder / "out", "--work", folder / "work", "--device", "cpu"
    result = moodwire("reproduce", table, "--recipe", write(folder / "tiny.toml", recipe), *places, *options)
    assert result.exit_code == 0, result.output
    return result


def on(encoder, name):
    return f'extends = "{name}"\nencoder.name = {json.dumps(str(encoder))}\nfitting.epochs = 1\n'


def rows_of(text):
    return [row.strip("| ").split(" | ") for row in text.split("\n\n")[0].splitlines()[2:]]


@pytest.mark.parametrize(
    ("table", "models"),
    [
        ("meld", ABLATIONS),
        *((name, LYSM) for name in ("emorynlp", "dailydialog", "iemocap")),
        *((name, ECRC) for name in ("esconv", "ecc", "wellness", "korean")),
    ],
)
def test_each_built_in_recipe_goes_from_raw_files_to_its_table(tmp_path, tiny_encoder, table, models):
    result = reproduce(table, tmp_path, on(tiny_encoder, table), "--seeds", 1)
    rows = rows_of((tmp_path / "out/test.md").read_text(encoding="utf-8"))
    assert rows == rows_of(result.stdout)
    assert [row[0] for row in rows] == models
    assert all(0 <= float(cell) <= 100 for row in rows for cell in row[1:])
    for picture in ("attention.png", "length.png") if "LYSM" in models else ():
        assert (tmp_path / "out" / picture).read_bytes().startswith(b"\x89PNG")


def test_a_row_is_what_evaluate_gives_for_the_bundle_that_train_writes(tmp_path, tiny_encoder):
    table = rows_of(reproduce("emorynlp", tmp_path, on(tiny_encoder, "emorynlp"), "--seeds", 1).stdout)
    data, bundle = ("--data", tmp_path / "data", "--device", "cpu"), tmp_path / "bundle"
    moodwire("train", tmp_path / "tiny.toml", *data, "--out", bundle, "--work", tmp_path / "work")
    report = moodwire("evaluate", *data, "--dataset", "emorynlp", "--model", bundle, "--out", tmp_path).stdout
    weighted = next(line for line in report.splitlines() if "weighted avg" in line).split()[4]
    assert float(table[-1][1]) == pytest.approx(100 * float(weighted), abs=0.011)


def test_the_models_chosen_on_dev_data_are_scored_on_test_data_untouched(tmp_path, tiny_encoder):
    recipe = on(tiny_encoder, "emorynlp")
    assert "Seed 1" in reproduce("emorynlp", tmp_path, recipe, "--seeds", 2, "--split", "dev").stderr
    again = reproduce("emorynlp", tmp_path, recipe, "--seeds", 2)
    assert "Seed" not in again.stderr
    assert "±" in rows_of(again.stdout)[-1][1]


def test_the_gain_from_adapting_is_scored_on_the_other_file(tmp_path, tiny_bundle):
    recipe = f'extends = "adapt"\nstart = {json.dumps(str(tiny_bundle))}\nsources = [{{ name = "messages" }}]'
    assert [row[:2] for row in rows_of(reproduce("maia", tmp_path, recipe).stdout)] == [
        ["pt", "before"],
        ["pt", "adapted on de"],
        ["de", "before"],
        ["de", "adapted on pt"],
    ]


def test_the_baselines_windows_end_at_a_users_line_and_stay_in_their_dialogue():
    long = [Line(str(n), role=("agent", "user")[n == 6], emotion={"joy": 1}) for n in range(8)]
    windows = windows_of([long, [Line("hi", cause=frozenset({"rent"}))]])
    assert [(window.row, window.texts) for window in windows] == [(6, list("23456")), (8, ["hi"])]
    assert f1_scores(windows, Labels(["joy", "fear"], ["rent", "keys"])) == [1, 0]


def test_micro_f1_without_neutral_counts_a_false_alarm_but_no_right_neutral():
    lines = [Line("", emotion={label: 1}) for label in ("neutral", "neutral", "joy", "anger")]
    assert lysm._f1(lines, ["neutral", "joy", "joy", "neutral"], range(4), without_neutral=True) == 0.5


def test_the_spread_is_the_sample_standard_deviation():
    assert spread([0.60, 0.62, 0.64]) == "62.00 ± 2.00"
