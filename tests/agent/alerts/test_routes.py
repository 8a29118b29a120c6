import json

import pytest
from click.testing import CliRunner
from standardwebhooks import Webhook

from agent.alerts.destinations import DESTINATIONS
from agent.alerts.routes import load_routes
from agent.cli import main
from agent.engine.events import ALERT, Event
from agent.errors import UserError
from tests.support.destinations import context, parcel
from tests.support.endpoints import Endpoint

HOOK = 'name = "r"\nwebhook = "https://example.com/a-secret-path"\n'


@pytest.fixture
def routes_in(tmp_path):
    def load(*tables, encoding="utf-8", **settings):
        (path := tmp_path / "routes.toml").write_text(
            "".join(f"[[routes]]\n{it}\n" for it in tables), encoding
        )
        kinds = {kind: shape(**settings.get(kind, {})) for kind, shape in DESTINATIONS.items()}
        return load_routes(path, kinds, context())

    return load


def hosts(routes, **alert):
    sent = parcel(**alert)
    return sorted(name.split(":")[1] for name in routes(Event(sent.id, ALERT, "c1", "m1", sent.json)))


@pytest.mark.parametrize(
    ("conditions", "meets", "misses"),
    [
        ('tags = {team = "billing"}', {"tags": {"Team": "Billing", "a": "b"}}, {"tags": {"team": "sales"}}),
        ('tags = {labels = ["vip", "new"]}', {"tags": {"labels": "late, vip"}}, {}),
        ('tags = {a = "1", b = "2"}', {"tags": {"a": "1", "b": "2"}}, {"tags": {"a": "1"}}),
        ('rules = ["legal", "urgent"]', {"rule": "urgent"}, {"rule": "leaving"}),
        ('rules = "legal"', {"rule": "leaving", "also": ["legal"]}, {"rule": "leaving"}),
        ('causes = ["billing"]', {"cause": "billing"}, {"cause": None}),
        ('topics = ["outage"]', {"topics": ["price", "outage"]}, {"topics": ["price"]}),
        ('min_severity = "warning"', {"severity": "warning"}, {"severity": "info"}),
        ('min_severity = "critical"\nrules = "a"', {"rule": "a"}, {"rule": "a", "severity": "warning"}),
    ],
)
def test_an_alert_takes_a_route_only_if_it_meets_every_condition(routes_in, conditions, meets, misses):
    routes = routes_in(HOOK + conditions)
    assert (hosts(routes, **meets), hosts(routes, **misses)) == (["example.com"], [])


def test_an_alert_takes_every_route_that_it_fits_and_reaches_each_destination_once(routes_in):
    routes = routes_in(
        'name = "a"\nslack = "https://one.example/"\nwebhook = "https://two.example/"\nrules = "legal"',
        'name = "b"\nslack = "https://one.example/"\nmin_severity = "critical"',
        webhook={"webhook_url": ("https://all.example/",)},
        encoding="utf-8-sig",
    )
    assert hosts(routes, rule="legal") == ["all.example", "one.example", "two.example"]
    assert hosts(routes, severity="info") == ["all.example"]


def test_chatwoot_is_sent_only_its_own_conversations(routes_in):
    routes = routes_in('name = "a"\nchatwoot = "https://desk.example"', chatwoot={"chatwoot_token": "t"})
    found = [hosts(routes, conversation=it) for it in ("chatwoot:1:42", "slack:C1", "chatwoot:1:42/../7")]
    assert found == [["desk.example"], [], []]


@pytest.mark.parametrize("written", ["$HOOK/x?$top=1", "${HOOK}/x?$top=1"])
def test_a_url_can_come_from_a_variable(routes_in, monkeypatch, written):
    monkeypatch.setenv("HOOK", "https://example.com/secret\n")
    [route] = routes_in(f'name = "a"\nslack = "{written}"').routes
    assert route.destination.url == "https://example.com/secret/x?$top=1"


@pytest.mark.parametrize(
    ("tables", "said"),
    [
        ([HOOK + "rule = 'a'"], "route `r`: `rule` is not a field; did you mean `rules`?"),
        ([HOOK + "label = 'a'"], "`label` is not a field"),
        ([HOOK + "min_severity = 'high'"], "one of info, warning, critical"),
        ([HOOK + "rules = []"], "rules"),
        ([HOOK + "tags = 'vip'"], "tags"),
        ([HOOK, HOOK], "`name` is used by another route too"),
        (['name = "r"'], "give it a URL as one of `slack`, `webhook`, `chatwoot`"),
        (['slack = "https://example.com/a-secret-path"'], "route number 1: give it a `name`"),
        (['name = "r"\nslack = "example.com/a-secret-path"'], "must look like https://HOST/PATH"),
        (['name = "r"\nslack = ["https://example.com/a-secret-path"]'], "`slack` must be a text"),
        (['name = "r"\nslack = https://example.com/a-secret-path'], "not TOML"),
        (['name = "r"\nslack = "$NOT_SET_ANYWHERE"'], "the variable NOT_SET_ANYWHERE is not set"),
        (['name = "r"\nchatwoot = "https://example.com"'], "set MOODWIRE_CHATWOOT_TOKEN"),
        ([], r"start each route with \[\[routes\]\]"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause_and_without_its_urls(routes_in, tables, said):
    with pytest.raises(UserError, match=said) as refusal:
        routes_in(*tables)
    assert "secret-path" not in str(refusal.value)


def test_a_name_that_no_alert_can_have_is_pointed_out(routes_in):
    [line] = routes_in(HOOK + 'rules = ["legal", "leavng"]').unknown_names({"rules": ["legal", "leaving"]})
    assert line == "route `r`: no alert has `leavng` among its rules; did you mean `leaving`?"


def test_a_test_alert_goes_down_the_named_route_signed_and_says_what_came_of_it(tmp_path):
    def run(*names):
        options = ["--routes", tmp_path / "routes.toml", "--data-dir", tmp_path / "data"]
        return CliRunner().invoke(main, ["test-alert", *names, *map(str, options)])

    with Endpoint() as good, Endpoint(lambda _: 403) as bad:
        (tmp_path / "routes.toml").write_text(
            f'[[routes]]\nname = "billing"\nwebhook = "{good.url}"\ntags = {{team = "billing"}}\n'
            f'[[routes]]\nname = "night"\nslack = "{bad.url}"\n'
        )
        one = run("billing")
        assert (one.exit_code, len(good.received), bad.received) == (0, 1, [])
        both = run()

    _, _, headers, body = good.received[0]
    Webhook((tmp_path / "data" / "webhook-secret").read_text().strip()).verify(body, headers)
    assert json.loads(body)["data"]["tags"] == {"team": "billing"}
    assert [line.rpartition("): ")[2] for line in both.output.splitlines()] == [
        "delivered",
        "failed: HTTP 403",
    ]
    assert both.exit_code == 1
    assert "did you mean `billing`?" in run("biling").output
