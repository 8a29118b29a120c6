import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.inputs.markup import markdown
from agent.inputs.markup.short_codes import emojize
from agent.inputs.slack import markup


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("*so* _very_ ~happy~ *_angry_*", "so very happy angry"),
        ("*see <https://example.com/a_b_?x=1&amp;y=2>*", "see https://example.com/a_b_?x=1&y=2"),
        ("<https://example.com|my order> <mailto:a@example.com|a@example.com>", "my order a@example.com"),
        ("<@U1> <@U2> <#C1|billing> <#C2|>", "@ana @U2 #billing #C2"),
        ("<!here> <!subteam^S1|@oncall> <!date^1767607200^{date}|5 January>", "@here @oncall 5 January"),
        ("&gt; quoted\n1 &lt; 2 &amp;amp; &lt;@U1&gt;", "> quoted\n1 < 2 &amp; <@U1>"),
        ("snake_case_name and 2 * 3 * 4", "snake_case_name and 2 * 3 * 4"),
        ("run `a _b_ :x:` or ```*c* &lt;d&gt;```", "run a _b_ :x: or ```*c* <d>```"),
        (":white_check_mark: _done_ :our_own_logo:", "✅ done :our_own_logo:"),
    ],
)
def test_slack_markup_becomes_what_a_reader_sees(written, plain):
    assert markup.plain_text(written, {"U1": "ana"}) == plain


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("**Still** _not_ ~~fixed~~ :rage:", "Still not fixed 😡"),
        ("[my order](https://example.com) and `code`", "my order and code"),
        ("one\\\ntwo\n\n> three\n\n1. four\n- five", "one\ntwo\n> three\n1. four\n- five"),
        ("I typed <order id> & got 2 * 3", "I typed <order id> & got 2 * 3"),
        ("[error]: refund", "[error]: refund"),
        ("```\nlog *line*\n```", "```\nlog *line*\n```"),
        (">" * 40 + " so angry", ">" * 40 + " so angry"),
    ],
)
def test_markdown_becomes_what_a_reader_sees(written, plain):
    assert markdown.plain_text(written) == plain


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (":+1::skin-tone-3:", "👍🏼"),
        (":face_palm: :smiling_face_with_3_hearts: :flag-de:", "🤦 🥰 🇩🇪"),
        (":enraged_face:", "😡"),
        ("at 12:100:5 it was 5 :100:", "at 12:100:5 it was 5 💯"),
        ("Order 12:rage:", "Order 12😡"),
    ],
)
def test_short_codes_become_emoji(text, expected):
    assert emojize(text) == expected


@given(st.lists(st.sampled_from([*"*_~`<>|@#!:&\0\n a", "```", "&gt; ", ":x:"]), max_size=30).map("".join))
def test_no_markup_however_broken_loses_a_letter(text):
    text = text.replace("|", "")  # a link's label stands in for its address
    assert markup.plain_text(text).count("a") == text.count("a")
