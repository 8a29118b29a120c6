import io
from datetime import date, datetime, time

import openpyxl
import pytest

from agent.inputs.drafts import ReadError, Skip

HEADER = "conversation_id,speaker,role,text,timestamp\n"
ROWS = '7,Zoë,user,"Charged twice,\nagain!",2026-01-15T10:00:00Z\n7,Sam,agent,Sorry.,2026-01-15T10:01:00Z\n'
CLEAN = HEADER + ROWS


def separated_by(separator):
    return CLEAN.replace(",", separator).replace(f"twice{separator}", "twice,")


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


SAVED = {
    "byte-order mark": "\ufeff" + CLEAN,
    "UTF-16": separated_by("\t").encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "semicolons": separated_by(";"),
    "sep line": "sep=;\n" + separated_by(";"),
    "pipes": separated_by("|"),
    "spaces": separated_by(", "),
    "title": "Support chats; January, 2026\nMessage,count\n\n" + CLEAN,
    "empty rows": HEADER + "\n,,,,\n" + ROWS + "  \n,,,,\n",
    "other names": "Ticket ID,AUTHOR,Sender Type,Message ,Created At\n" + ROWS,
    "other roles": CLEAN.replace("user", "End-User").replace("agent", " SUPPORT "),
    "ids as floats": CLEAN.replace("7,", "7.0,"),
    "decomposed accents": CLEAN.replace("ë", "e\u0308"),
    "other dates": CLEAN.replace("2026-01-15T", "1/15/26 ").replace(":00Z", " AM"),
    "newest first": HEADER + ROWS[ROWS.index("7,Sam") :] + ROWS[: ROWS.index("7,Sam")],
    "header repeated": CLEAN.replace("7,Sam", HEADER + "7,Sam"),
}


def test_a_clean_table_gives_its_messages(read):
    result = read("t.csv", CLEAN)
    assert result.said == [("Zoë", "Charged twice,\nagain!"), ("Sam", "Sorry.")]
    assert (result.each("conversation_id"), result.each("role")) == (["7", "7"], ["user", "agent"])
    assert result.times == ["2026-01-15T10:00:00+00:00", "2026-01-15T10:01:00+00:00"]


@pytest.mark.parametrize("name", ["t.csv", "no-suffix"])
@pytest.mark.parametrize("how", SAVED)
def test_a_table_as_it_is_really_saved_gives_the_same_messages(read, how, name):
    assert read(name, SAVED[how]).messages == read("clean.csv", CLEAN).messages


def test_a_workbook_gives_the_same_messages_and_tells_of_a_sheet_it_left(read):
    rows = [
        ["January"],
        [],
        ["Conversation", "Speaker", "Role", "Text", "Date", "Time"],
        [7, "Zoë", "user", "Charged twice,_x000D_\nagain!", date(2026, 1, 15), time(10)],
        [7.0, "Sam", "agent", "Sorry.", datetime(2026, 1, 15), "10:01"],
    ]
    result = read("t.xlsx", workbook(Cover=[["Totals", 2]], Chats=rows))
    assert result.messages == read("clean.csv", CLEAN).messages
    assert "sheet Cover: not read" in result.notes


def test_each_sheet_is_a_conversation_of_its_own(read):
    rows = [["name", "text"], ["Ana", 42]]
    result = read("t.xlsx", workbook(One=rows, Two=rows))
    assert (result.each("conversation_id"), result.each("text")) == (["t", "t/Two"], ["42", "42"])


def test_a_sitcom_corpus_reads_without_its_subtitle_times(read):
    result = read(
        "t.csv",
        "Sr No.,Utterance,Speaker,Emotion,Sentiment,Dialogue_ID,Utterance_ID,Season,Episode,"
        "StartTime,EndTime\n"
        '1,Nice hat.,Ticket Agent,joy,positive,0,0,3,19,"00:14:38,127","00:14:40,378"\n',
    )
    (message,) = result.messages
    assert (message.conversation_id, message.message_id, message.role, message.timestamp) == (
        "0",
        "0",
        "user",
        None,
    )


def test_tsv_may_hold_bare_quotes(read):
    text = 'speaker\ttext\nAna\t"Great service\nBo\tNo\nCy\tIt is 12"\n'
    assert read("t.tsv", text).each("text") == ['"Great service', "No", 'It is 12"']


def test_every_row_is_a_message_or_is_counted(read):
    rows = "Title\nmessage_id,speaker,text\n1,Ana,Hi\n\n2,Ana, \n3,,Joined\n4,System,Closed\n1,Ana,Hi\n"
    result = read("t.csv", rows)
    assert result.said == [("Ana", "Hi")]
    reasons = (Skip.HEADING, Skip.EMPTY_ROW, Skip.BLANK, Skip.NO_SPEAKER, Skip.SYSTEM, Skip.REPEAT)
    assert result.skipped == dict.fromkeys(reasons, 1)


def test_agents_are_named_by_option_by_title_or_by_a_flag(read):
    table = "speaker,text\nAna,a\nSam,b\nAgent 2,c\nKim (Support),d\nAi,e\n"
    assert read("t.csv", table, agents={"sam"}).each("role") == ["user", "agent", "agent", "agent", "user"]
    assert read("t.csv", "author_id,inbound,text\n1,True,a\nshop,False,b\n").each("role") == ["user", "agent"]
    assert 'No speaker is named "sma"' in read("t.csv", "speaker,text\nSam,a\n", agents={"sma"}).notes


@pytest.mark.parametrize(
    ("table", "complaint", "options"),
    [
        (
            "who,said\nAna,Hi\n",
            r't\.csv:1: no `text` among "who", "said".*--text-column',
            {"columns": {"text": "SAID"}},
        ),
        ("wer,text\nAna,Hi\n", "--speaker-column", {"columns": {"speaker": "wer"}}),
        (
            "user,message,body\nAna,Hi,x\n",
            'both "message" and "body".*--text-column',
            {"columns": {"text": "message"}},
        ),
        ("user,role,text\nAna,buyer,Hi\n", r't\.csv:2: the role "buyer".*--agent', {"agents": {"seller"}}),
        (
            "user,text,date\nAna,Hi,01/02/2026\n",
            r't\.csv:2: the date "01/02/2026".*--dates dmy',
            {"dates": "dmy"},
        ),
        ("user,text,date\nAna,Hi,last week\n", r't\.csv:2: "last week".*--dates ignore', {"dates": "ignore"}),
        (
            "id,user,text\n1,Ana,Hi\n1,Bo,Yo\n",
            r"t\.csv:3: .*--conversation-column",
            {"columns": {"conversation": "id"}},
        ),
        ("chat,user,text\n1,Ana,Hi\n,Bo,Yo\n", r"t\.csv:3: .*--fill-down", {"fill_down": True}),
        (
            "user,text\nAna,Hi\nZoë,Yo\n".encode("cp1252"),
            r"t\.csv:3: .*--encoding cp1252",
            {"encoding": "cp1252"},
        ),
    ],
)
def test_an_ambiguous_table_names_the_option_that_settles_it(read, table, complaint, options):
    with pytest.raises(ReadError, match=complaint):
        read("t.csv", table)
    assert read("t.csv", table, **options).said[0] == ("Ana", "Hi")


@pytest.mark.parametrize(
    ("rows", "complaint"),
    [
        ('1,Ana,"Hi\n1,Bo,Yo\n', "a quote is left open"),
        ("1,Ana,Hi, you\n", "the header has 3 cells and this row has 4"),
        ("just words\n", "the header has 3 cells and this row has 1"),
        ("1.23457E+17,Ana,Hi\n", "a spreadsheet has rounded the conversation id"),
        (f"1,Ana,{'x' * 100_001}\n", "`text` is longer than 100,000"),
    ],
    ids=lambda value: value[:20],
)
def test_a_row_that_would_be_misread_stops_the_replay(read, rows, complaint):
    with pytest.raises(ReadError, match=rf"t\.csv:2: {complaint}"):
        read("t.csv", "chat,user,text\n" + rows)
