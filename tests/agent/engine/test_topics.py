import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from agent.cli import main
from agent.cli._options import EngineSettings
from agent.engine.messages import Message
from agent.engine.topics import read_topics
from agent.errors import UserError
from tests.support.replays import write

EXAMPLE = Path(__file__).parents[3] / "examples/topics.toml"
RULE = '[[rules]]\nname = "down"\nseverity = "critical"\ntopics = ["Outage"]\n'


@pytest.fixture
def replay(tiny_bundle, tmp_path):
    def replay(*arguments, status=0):
        settings = {"MOODWIRE_MODEL": str(tiny_bundle), "MOODWIRE_CACHE_DIR": str(tmp_path / "cache")}
        chat = write(tmp_path / "chat.txt", "Ana: the site is down\nAna: hello\nAna: anyone\n")
        result = CliRunner().invoke(main, ["replay", str(chat), *map(str, arguments)], env=settings)
        assert result.exit_code == status, result.output
        return result

    return replay


def data_of(result, kind):
    return [event["data"] for event in map(json.loads, result.stdout.splitlines()) if kind in event["type"]]


def test_a_file_as_notepad_saves_it_reads_as_a_clean_one(tmp_path):
    path = write(tmp_path / "t.toml", '\ufeff"배송 지연" = [\r\n " late ", "late", "", "늦어요",\r\n]\r\n')
    assert read_topics(path) == {"배송 지연": ["late", "늦어요"]}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "there is no topic"),
        ('outage = "down"', "`outage` is not a list of texts"),
        ('[topics]\noutage = ["down"]', "no \\[heading\\]"),
        ('outage = ["down", 503]', "`outage` is not a list of texts"),
        ('outage = [" "]', "`outage` has 0 examples"),
        ("outage = [“down”]", "line 1.*straight quotes"),
        ('late parcel = ["late"]', "round a name that has spaces"),
        ('a = ["x"]\nA = ["y"]', "differ only in letter case"),
        ('"" = ["x"]', "name must be"),
        pytest.param(f"a = {[str(n) for n in range(51)]}", "51 examples", id="many examples"),
        pytest.param("".join(f't{n} = ["x"]\n' for n in range(65)), "limit of 64", id="many topics"),
        pytest.param(f'a = ["{"x" * 2001}"]', "2,000 characters", id="long example"),
        ('a = ["x"]'.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(UserError, match=f"t.toml: .*{cause}"):
        read_topics(write(tmp_path / "t.toml", content))


def test_topics_reach_cause_events_rules_and_the_terminal(replay, tmp_path):
    topics = write(tmp_path / "t.toml", 'outage = ["the site is down"]')
    rules = write(tmp_path / "rules.toml", RULE)
    result = replay("--json", "--topics", topics, "--rules", rules)
    assert [list(cause["topics"]) for cause in data_of(result, "cause")] == [["outage"]] * 3
    assert data_of(result, "alert")[0]["topics"] == ["outage"]
    assert "#outage" in replay("--topics", topics).stdout
    assert "--topics" in replay("--rules", rules, status=1).stderr


def test_the_cache_of_replay_follows_the_file(replay, tmp_path):
    def first_topics(*arguments):
        result = replay("--json", *arguments)
        return data_of(result, "cause")[0].get("topics"), "were cached" in result.stderr

    path = write(tmp_path / "t.toml", 'outage = ["the site is down"]')
    assert first_topics() == (None, False)
    before, _ = first_topics("--topics", path)
    assert first_topics("--topics", path) == (before, True)
    write(path, 'outage = ["12345 ??? !!!"]')
    assert first_topics("--topics", path)[0]["outage"] < before["outage"]
    assert first_topics() == (None, True)


def test_serve_and_worker_build_their_engine_with_the_topics(tiny_bundle):
    engine = EngineSettings(model=tiny_bundle, device="cpu", topics=EXAMPLE).load()
    said = [Message("c", "1", "Ana", "Your site is down"), Message("c", "2", "Kim", "Sorry", "agent")]
    user, agent = (outcome.analysis for outcome in engine.process(said, {}).outcomes)
    assert list(user.cause.topics) == list(read_topics(EXAMPLE))
    assert agent.topics == ()


def test_the_default_bundle_finds_topics_across_languages():
    said = {
        "Eure Webseite ist seit einer Stunde nicht erreichbar": ("outage",),
        "Me han cobrado dos veces el mismo pedido": ("double_charge",),
        "택배가 일주일째 안 와요": ("late_parcel",),
        "Je souhaite que vous supprimiez mes données personnelles": ("data_request",),
        "my package was supposed to be here days ago": ("late_parcel",),
        "Do you sell this jacket in blue?": (),
        "Guten Morgen": (),
        "thanks, that's all": (),
        "I am so angry with you people": (),
    }
    engine = EngineSettings(device="cpu", topics=EXAMPLE).load()
    outcomes = engine.process([Message(text, "m", "Ana", text) for text in said], {}).outcomes
    assert {each.analysis.message.text: each.analysis.topics for each in outcomes} == said
