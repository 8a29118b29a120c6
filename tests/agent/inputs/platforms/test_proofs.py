import contextlib
import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.engine.messages import InvalidMessage
from agent.inputs.platform import Account, Call
from agent.inputs.platforms import PLATFORMS
from tests.support import payloads
from tests.support.payloads import SECRET, proof

WITH_WEBHOOKS = [name for name, platform in PLATFORMS.items() if platform.is_genuine]
BODY = b'{"a": 1}'
SIGNING = ["slack", "chatwoot"]


def is_genuine(name, headers, body=BODY, **query):
    return PLATFORMS[name].is_genuine(Call(headers, query, body), SECRET)


@pytest.mark.parametrize("name", WITH_WEBHOOKS)
def test_only_the_right_secret_is_believed(name):
    assert is_genuine(name, proof(name, BODY))
    assert not is_genuine(name, proof(name, BODY, secret="another"))
    assert not is_genuine(name, {})


@pytest.mark.parametrize("name", SIGNING)
def test_a_signature_covers_the_body_and_lasts_five_minutes(name):
    assert not is_genuine(name, proof(name, BODY), body=BODY + b" ")
    assert [is_genuine(name, proof(name, BODY, age=age)) for age in (200, 400, -400)] == [True, False, False]


@pytest.mark.parametrize("name", WITH_WEBHOOKS)
@pytest.mark.parametrize("junk", ["", "é", "nan", "9" * 400, "9" * 5000])
def test_a_garbled_header_is_refused(name, junk):
    for header in proof(name, BODY):
        assert not is_genuine(name, {**proof(name, BODY), header: junk})


def test_an_older_chatwoot_gives_its_secret_in_the_url():
    assert is_genuine("chatwoot", {}, secret=SECRET)
    assert not is_genuine("chatwoot", {}, secret="")


@pytest.mark.parametrize("name", WITH_WEBHOOKS)
@given(data=st.data())
def test_any_value_in_any_field_gives_news_or_a_named_refusal(name, data):
    body = json.loads(getattr(payloads, name)())
    holder = body if name == "chatwoot" else body.get("event") or body["message"]
    values = st.none() | st.integers() | st.floats() | st.text() | st.just({}) | st.just([])
    holder[data.draw(st.sampled_from(sorted(holder)))] = data.draw(values)
    with contextlib.suppress(msgspec.DecodeError, InvalidMessage):
        assert len(PLATFORMS[name].read(json.dumps(body).encode(), Account(SECRET)).messages) <= 1
