import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from agent.engine.rules import InvalidRules, load_rules
from tests.support.readings import LABELS, Chat
from tests.support.replays import write

TOML = '[[rules]]\nname = "cross"\nemotions = ["anger"]\ncooldown = "30m"\n'
YAML = "rules:\n  - name: cross\n    emotions: anger\n    cooldown: 30m\n"


@pytest.fixture
def load(tmp_path):
    return lambda text, name="rules.toml": load_rules(write(tmp_path / name, text), LABELS)


def test_toml_and_yaml_give_the_same_rules_however_they_were_saved(load):
    (rule,) = load(TOML).rules
    assert (rule.emotions, rule.cooldown) == (("anger",), 1800)
    assert load(YAML, "rules.YML").rules == load("\ufeff" + TOML.replace("\n", "\r\n")).rules == (rule,)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("treshold = 0.5", "`treshold` is not a field; did you mean `threshold`?"),
        ("threshold = 70", "`threshold`: Expected `float` <= 1"),
        ("threshold = nan", "`threshold`"),
        ('severity = "high"', "`severity` must be one of info, warning, critical"),
        ('roles = ["customer"]', "`roles[0]`"),
        ('causes = ["biling"]', "`causes`: the model has no `biling`; did you mean `billing`?"),
        ("within = 30", '`within`: Expected a time such as "90s"'),
        ("count = 3\nof_last = 2", "`count` (3) is more than `of_last` (2)"),
        ("cause_threshold = 0.4", "`cause_threshold` means nothing without `causes`"),
        ('recovery_from = ["upset"]', "`recovery_from`: no other rule is named `upset`"),
        ('causes = ["billing"]\nroles = ["agent"]', "`causes` needs `user`"),
        ("min_valence = 0.5\nmax_valence = 0", "`min_valence` is more than `max_valence`"),
        ('signals = ["leave"]', "`signals`: the model has no `leave`; choose from struggling"),
        ('topics = ["outage"]', "`topics`: `outage` is not in the file given with --topics"),
        ('any_of = [{ signal = "legal" }]', "`signal` is not a field; did you mean `signals`?"),
        ("unless = [{}]", "it would match every message"),
        ('phrases = [" "]', "`phrases[0]`"),
        ("min_risk = 0.6\nmax_risk = 0.5", "`min_risk` is more than `max_risk`"),
        ('min_risk = 0.5\nroles = "bot"', "`min_risk` needs `user`"),
        ("speakers = 3\ncount = 2", "`speakers` and `count` do not go together"),
        ("speakers = 3\nof_last = 2", "`speakers` (3) is more than `of_last` (2)"),
        ('about = "target"', '`about = "target"` means nothing without `speakers`'),
        ("waiting = 0", "`waiting` is the time until an agent answers"),
        (TOML, "`name` is used by another rule too"),
    ],
)
def test_an_error_names_the_file_the_rule_and_the_field(load, line, complaint):
    with pytest.raises(InvalidRules, match=re.escape(f"rules.toml: rule `cross`: {complaint}")):
        load(TOML + line)


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("r.toml", '[[rules]]\nemotions = ["anger"]', "rule number 1: .*`name`"),
        ("r.toml", '[[rules]]\nname = "all"', "would match every message"),
        ("r.toml", "[[rules]\n", "line 1"),
        ("r.toml", "", "`rules`"),
        ("r.toml", TOML * 65, "limit of 64"),
        ("r.toml", b"\xff\xfe", "not UTF-8"),
        ("r.yaml", "rules: [", "line 1"),
        ("r.yaml", "rules: !!python/object/apply:os.getcwd []", "constructor"),
        ("r.yaml", YAML + "    cooldown: 1h\n", "`cooldown` is given twice"),
        ("r.ini", TOML, "must end in .toml"),
    ],
)
def test_a_file_that_is_not_a_list_of_rules_is_refused_in_one_line(load, name, text, complaint):
    with pytest.raises(InvalidRules, match=complaint) as error:
        load(text, name)
    assert "\n" not in str(error.value)


def test_keywords_and_labels_may_be_in_any_letter_case(load):
    fields = (
        'severity = "Critical"\nroles = ["USER", "Assistant"]\ncauses = "BILLING"\namong = "Staff"\n'
        'any_of = [{ signals = ["Self_Harm"] }]\n'
    )
    assert load(TOML.replace("anger", "Anger") + fields).rules == load(TOML + fields.lower()).rules


def test_a_tags_value_may_be_a_number_or_true_as_in_a_message(load):
    (rule,) = load(YAML + "    tags: {seats: [40, many], vip: true}", "rules.yaml").rules
    assert rule.tags == {"seats": ("40", "many"), "vip": ("true",)}


def test_a_rule_on_risk_is_refused_for_a_bundle_that_has_none(tmp_path):
    released = SimpleNamespace(emotions=LABELS.emotions, causes=LABELS.causes, signals=())
    with pytest.raises(InvalidRules, match="`min_risk`: the model has no signals"):
        load_rules(write(tmp_path / "r.toml", TOML + "min_risk = 0.5"), released)


def test_without_signals_one_closing_thank_you_ends_an_incident():
    chat = Chat(load_rules(None, SimpleNamespace(emotions=LABELS.emotions, causes=LABELS.causes, signals=())))
    assert chat.steps(anger=0.95) == [("outburst", "opened")]
    assert chat.steps(joy=0.9) == [("recovered", "ended")]


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InvalidRules, match=r"gone\.toml: No such file"):
        load_rules(tmp_path / "gone.toml", LABELS)


def test_the_default_rules_watch_valence_when_a_bundle_has_other_labels():
    rules = load_rules(None, SimpleNamespace(emotions=["happy", "frustrated"], causes=[], signals=()))
    assert not any(rule.emotions for rule in rules.rules)
    chat = Chat(rules)
    assert not chat.fired(joy=0.9)
    assert any(chat.fired(anger=1.0) for _ in range(4))


def test_every_example_in_the_manual_loads(load):
    manual = (Path(__file__).parents[4] / "docs" / "rules.md").read_text()
    examples = re.findall(r"```(toml|yaml)\n(.*?)```", manual, re.DOTALL)
    assert examples and all(load(text, f"example.{kind}").rules for kind, text in examples)
