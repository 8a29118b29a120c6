import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.inputs.markup import html, markdown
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


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("<div dir=ltr>Still&nbsp;broken<br><br>\n<b>again</b></div>", "Still broken\nagain"),
        ("<html><head><style>p {}</style><title>t</title></head><body>Hi<!-- c --></body></html>", "Hi"),
        ("one\nI am <b>furious</b><br>1 < 2", "one\nI am furious\n1 < 2"),
        ("<ul><li>a</li><li>b <img alt='😡' src=x><img alt='logo'></li></ul>", "a\nb 😡"),
        ("<p>See</p><pre>a\n  b</pre><blockquote><p>old</p></blockquote>", "See\n```\na\n  b\n```\n> old"),
        ("&lt;p&gt;I&amp;#39;m cross&lt;/p&gt;", "I'm cross"),
        ("AT&amp;T, I&#x27;m at x?a=1&copy=2&notes;", "AT&T, I'm at x?a=1&copy=2&notes;"),
        ("<p>never closed", "never closed"),
        ("<div>" * 3000 + "deep</div>", "deep"),
    ],
    ids=lambda value: value[:30],
)
def test_html_becomes_what_a_reader_sees(written, plain):
    assert html.plain_text(written) == plain


@pytest.mark.parametrize(
    "text",
    [
        "I typed <order id> <3",
        "<div> is not centred",
        "why is <div>x</div> hidden?",
        "use `<br>`",
        "<a@example.com>",
    ],
)
def test_text_about_html_stays_as_it_is(text):
    assert html.plain_text(text) == text


@pytest.mark.parametrize(
    "written", ['Late<br class="x">again', "Late <ul><li>again</li></ul>", "<mark>Late</mark><br>again"]
)
def test_an_editors_tags_are_known_though_plain_text_comes_first(written):
    assert html.plain_text(written) == "Late\nagain"
