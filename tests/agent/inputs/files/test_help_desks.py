"""Tables and JSON with the columns of help desks. All rows are made up."""

import pytest

from agent.inputs.drafts import ReadError, Skip

ASKED, ANSWERED = ("user", "Where is my refund?"), ("agent", "It goes out today.")


def roles_and_texts(result):
    return [(message.role, message.text) for message in result.messages]


def ticket(header, customer, note, agent):
    return (
        f"{header},Body\n{customer},Where is my refund?\n"
        + (f"{note},Finance is driving me mad\n" if note else "")
        + f"{agent},It goes out today.\n"
    )


@pytest.mark.parametrize(
    "rows",
    [
        ("Ticket ID,Author,Author role,Public", "7,Maria,End user,Yes", "7,Sam,Admin,No", "7,Sam,Admin,Yes"),
        ("ticket_id,user_id,incoming,private", "7,11,true,false", "7,12,false,true", "7,12,false,false"),
        ("Case,From,Is staff,Is internal", "7,Maria,0,0", "7,Sam,1,1", "7,Sam,1,0"),
        (
            "Ticket,Commenter,Role,Comment type",
            "7,M,Customer,Public",
            "7,S,Light agent,Internal",
            "7,S,Agent,",
        ),
        ("conversation_id,author_type,part_type", "7,lead,comment", "7,admin,note", "7,admin,comment"),
        ("conversation_id,sender_type,private", "7,Contact,f", "7,User,t", "7,User,f"),
        ("Ticket,Name,Type", "7,Maria,Customer", "7,Sam,Note", "7,Sam,Support rep"),
        ("Ticket,Sender,Direction,Visibility", "7,M,Inbound,public", "7,S,Outbound,private", "7,S,Outbound,"),
        ("Ticket,Absender,Rolle,Öffentlich", "7,M,Endbenutzer,WAHR", "7,S,Agent,FALSCH", "7,S,Agent,WAHR"),
    ],
)
def test_a_private_note_is_counted_and_never_analysed(read, rows):
    result = read("t.csv", ticket(*rows))
    assert (roles_and_texts(result), result.skipped) == ([ASKED, ANSWERED], {Skip.PRIVATE: 1})


@pytest.mark.parametrize(
    ("column", "public", "private"),
    [
        ("Is private note", "no", "yes"),
        ("Internal?", "", "x"),
        ("Comment is public", "true", "false"),
        ("Customer visible", "Y", "N"),
        ("Public/Private", "Public", "Private"),
        ("Privacy", "public", "private"),
        ("Privat", "nein", "ja"),
        ("Visibility", "Everyone", "Staff only"),
        ("Type", "Reply", "Internal"),
        ("Activity", "Public reply", "Private note"),
    ],
)
def test_a_private_note_is_known_by_its_columns_words_and_values(read, column, public, private):
    rows = (f"7,M,user,{public}", f"7,S,agent,{private}", f"7,S,agent,{public}")
    result = read("t.csv", ticket(f"Ticket,Author,Role,{column}", *rows))
    assert (roles_and_texts(result), result.skipped) == ([ASKED, ANSWERED], {Skip.PRIVATE: 1})


@pytest.mark.parametrize(
    ("column", "cell"),
    [("Private channel", "true"), ("Privacy", "yes"), ("Note", "1"), ("Queue", "Internal")],
)
def test_what_is_said_of_something_else_makes_no_private_note(read, column, cell):
    assert read("t.csv", f"user,text,{column}\nAna,Hi,{cell}\n").said == [("Ana", "Hi")]


def test_a_private_chat_is_no_private_note_and_the_column_can_be_left_out(read):
    assert read("t.csv", "chat,user,type,text\n1,Ana,private,Hi\n").said == [("Ana", "Hi")]
    table = "chat,user,is_private,text\n1,Ana,true,Hi\n"
    with pytest.raises(ReadError, match="private notes: 1"):
        read("t.csv", table)
    assert read("t.csv", table, columns={"private": "none"}).said == [("Ana", "Hi")]


@pytest.mark.parametrize(
    ("rows", "columns"),
    [
        (("Ticket ID,Requester name,Updater name", "7,Maria,Maria", "", "7,Maria,Kim"), {}),
        (("ticket_id,requester_id,author_id", "7,11,11", "", "7,11,12"), {}),
        (("Ticket,Customer,Agent,Author", "7,Maria Lopez,Sam,Maria", "", "7,Maria Lopez,Sam,Sam"), {}),
        (("Ticket,Wer,Seite", "7,Maria,Kunde", "", "7,Sam,Mitarbeiter"), {"speaker": "Wer"}),
        (("Ticket,Wer,Seite", "7,Maria,Kunde", "", "7,Sam,Mitarbeiter"), {"speaker": "none"}),
        (("Ticket,Poster name,Poster kind", "7,M,buyer", "", "7,S,agent"), {"speaker": "Poster name"}),
        (("Ticket,Author,Role", "7,Maria,End-users", "", "7,Sam,Agents"), {}),
        (("Ticket,Poster,Poster is agent", "7,Maria,false", "", "7,Sam,true"), {"speaker": "Poster"}),
        (("Ticket,Requester,Assignee,Role", "7,Maria,Sam,end-user", "", "7,Maria,Sam,agent"), {}),
    ],
)
def test_agents_are_told_from_customers_whatever_the_columns_are_called(read, rows, columns):
    result = read("t.csv", ticket(*rows), columns=columns, bots={"helper"})
    assert roles_and_texts(result) == [ASKED, ANSWERED]
    assert result.messages[1].speaker != "Maria"


def test_a_requester_is_not_taken_for_the_writer_of_every_comment(read):
    table = ticket("Ticket ID,Requester,Penned by", "7,Maria,Maria", "", "7,Maria,Sam")
    with pytest.raises(ReadError, match="--speaker-column"):
        read("t.csv", table)
    assert roles_and_texts(read("t.csv", table, columns={"speaker": "Penned by"})) == [ASKED, ANSWERED]


def test_unknown_roles_are_all_named_and_those_left_as_users_are_told(read):
    table = "user,role,text\nAna,buyer,a\nBo,seller,b\nCy,Tier 2,c\n"
    with pytest.raises(ReadError, match=r'"buyer".*"seller", "Tier 2".*--agent') as refusal:
        read("t.csv", table)
    assert "none" not in str(refusal.value)
    assert '"buyer", "Tier 2"' in read("t.csv", table, agents={"seller"}).notes


@pytest.mark.parametrize(
    ("column", "cell", "field"),
    [
        ("Participant side", "A", "role"),
        ("is_from_me", "1", "role"),
        ("Who's who", "agent", "role"),
        ("Poster is admin", "1", "role"),
        ("Logged", "1768511100", "time"),
        ("Posted", "5 Jan 2026", "time"),
        ("Logged", "2026-01-05 10:00", "time"),
        ("Event date (local)", "45000", "time"),
    ],
)
def test_a_column_that_looks_like_a_role_or_a_time_is_told_if_unused(read, column, cell, field):
    notes = read("t.csv", f"user,text,{column}\nAna,Hi,{cell}\n").notes
    assert f'"{column}" looks like a {field} and is not used; --{field}-column' in notes


def test_other_columns_raise_no_doubt(read):
    table = "user,text,time,sentiment,score,Response time (h)\nAna,Hi,2026-01-05 10:00,joy,3,2\n"
    assert "not used" not in read("t.csv", table).notes
    assert "not used" not in read("t.csv", "user,text,Created by,Order id\nAna,Hi,Sam,1768511100\n").notes


def test_a_role_or_time_that_our_own_format_ignores_is_told_and_can_be_chosen(read):
    record = {
        "conversation_id": 1,
        "speaker": "Sam",
        "text": "Hi",
        "sender_type": "agent",
        "sent": 1768511100,
    }
    notes = read("a.json", [record]).notes
    assert '"sender_type" looks like a role' in notes and '"sent" looks like a time' in notes
    assert read("a.json", [record], columns={"role": "sender_type"}).each("role") == ["agent"]
    assert not read("a.json", [record | {"role": "agent", "timestamp": None}]).notes


@pytest.mark.parametrize(
    ("header", "row", "speaker"),
    [
        ("Description,Requester", "{text},{who}", "Maria"),
        (
            "Id,Subject,Description,Requester,Requester id,Assignee,Via",
            "{n},Re,{text},{who},9{n},Sam,Mail",
            "Maria",
        ),
        (
            "Ticket ID,Subject,Description,Status,Source,Type,Agent,Group,Full name,Email,Contact ID",
            "{n},Re,{text},Open,Email,Question,Sam,Billing,{who},{who}@example.com,9{n}",
            "Maria",
        ),
        (
            "Summary,Issue key,Issue id,Reporter,Assignee,Description",
            "Re,HELP-{n},{n},{who},Sam,{text}",
            "Maria",
        ),
        ("Case Number,Contact Name,Case Owner,Description,Channel", "{n},{who},Sam,{text},Web", "Maria"),
        ("ID,Channel,Customer Name,Ticket Description,Comments", "{n},Web,{who},{text},2", "Maria"),
        (
            "Issue key,Reporter,Description,Comment,Comment",
            "H-{n},{who},{text},05/Jan/26;5b1;On it,",
            "Maria",
        ),
        ("Ticket ID,Name,Email,Description", "{n},{who},{who}@example.com,{text}", "Maria"),
        ("Ticket ID,Requester,Updater,Updater role,Description", "{n},{who},Sam,Agent,{text}", "Maria"),
        ("Ticket ID,Customer Name,Customer Type,Description", "{n},{who},Premium,{text}", "Maria"),
        ("ID,Requester,Subject,Body", "{n},{who},Re,{text}", "Maria"),
        ("Requester,Subject,Message", "{who},Re,{text}", "Maria"),
        ("Number,Requested by,Description", "INC{n},{who},{text}", "Maria"),
        ("Raised by,Description", "{who},{text}", "Maria"),
        ("Ticket requester name,Ticket description", "{who},{text}", "Maria"),
        ("Ticket ID,Description", "{n},{text}", "1"),
        ("Id,Requester,Subject,Status", "{n},{who},{text},Open", "Maria"),
        ("Id,Requester,Subject,Description", "{n},{who},{text},", "Maria"),
        ("id,requester_id,submitter_id,description", "{n},9{n},5,{text}", "91"),
        ("Ticket ID,Customer,Message", "{n},{who},{text}", "Maria"),
        (
            "Ticket ID,Requester name,Requester role,Assignee role,Description",
            "{n},{who},End-user,Agent,{text}",
            "Maria",
        ),
    ],
)
def test_a_table_with_one_row_a_ticket_needs_no_options(read, header, row, speaker):
    rows = [row.format(n=1, who="Maria", text="No refund"), row.format(n=2, who="Jo", text="Broken")]
    result = read("t.csv", "\n".join([header, *rows]))
    assert roles_and_texts(result) == [("user", "No refund"), ("user", "Broken")]
    assert (result.messages[0].speaker, len(set(result.each("conversation_id")))) == (speaker, 2)


def test_rows_of_one_ticket_are_its_messages_though_their_text_is_called_a_description(read):
    table = ticket("Ticket,Requester,Author,Role", "7,Maria,Maria,user", "", "7,Maria,Sam,agent")
    assert roles_and_texts(read("t.csv", table.replace("Body", "Description"))) == [ASKED, ANSWERED]


@pytest.mark.parametrize("comments", [[], [{"author": "Sam", "body": "Soon"}]])
def test_a_post_with_comments_keeps_its_own_text(read, comments):
    post = {"id": 7, "subject": "Refund", "author": "Maria", "body": "Where?", "comments": comments}
    assert read("t.json", [post]).said == [("Maria", "Where?"), ("Sam", "Soon")][: 1 + len(comments)]


def test_a_tickets_time_is_its_own_and_a_comments_is_not_the_tickets(read):
    opened = "Requester,Description,Ticket created - Timestamp,Due\nAna,Hi,2026-01-05T10:00,2026-02-01\n"
    comment = "Author,Comment,Created at,Comment created at\nAna,Hi,2026-01-01T09:00,2026-01-05T10:00\n"
    assert read("a.csv", opened).times == read("b.csv", comment).times == ["2026-01-05T10:00:00+00:00"]


def test_the_usual_columns_become_tags_and_others_can_be_named(read):
    table = "Ticket,Author,Body,Group,Tags,Channel,Brand,Region\n"
    table += '7,Ana,Hi,Billing,"[""vip"", ""late""]",Web,-,EU\n'
    assert read("t.csv", table).each("tags") == [{"team": "Billing", "labels": "vip, late", "channel": "Web"}]
    assert read("t.csv", table, tags={"area": "region"}).each("tags") == [
        {"area": "EU", "team": "Billing", "labels": "vip, late", "channel": "Web"}
    ]
    assert read("t.csv", table, tags={}).each("tags") == [{}]
    with pytest.raises(ReadError, match='--tag-column "Regoin"'):
        read("t.csv", table, tags={"Regoin": "Regoin"})


def test_a_channel_that_names_the_conversation_is_a_tag_too(read):
    assert read("t.csv", "channel,user,text\nhelp,Ana,Hi\n").each("tags") == [{"channel": "help"}]


def test_namesakes_with_ids_of_their_own_are_two_people(read):
    result = read("t.csv", "author_id,author_name,text\n1,Alex,a\n2,Alex,b\n1,Alexandra,c\n")
    assert result.each("person_id") == ["1", "2", "1"]


ZENDESK = {
    "id": 7,
    "subject": "Refund",
    "description": "Where is my refund?",
    "requester": {"id": 11, "name": "Maria", "role": "end-user"},
    "group": {"id": 3, "name": "Billing"},
    "tags": ["vip"],
    "comments": [
        {"id": 1, "type": "Comment", "author_id": 11, "body": "Where is my refund?", "public": True},
        {"id": 2, "type": "Comment", "author_id": 12, "body": "Finance is mad", "public": False},
        {"id": 3, "type": "Comment", "author_id": 12, "body": "It goes out today.", "public": True},
    ],
}
FRESHDESK = {
    "id": 7,
    "description": "<div>Where is my refund?</div>",
    "description_text": "Where is my refund?",
    "requester_id": 11,
    "conversations": [
        {
            "id": 2,
            "body": "<p>Mad</p>",
            "body_text": "Mad",
            "incoming": False,
            "private": True,
            "user_id": 12,
        },
        {"id": 3, "body": "<p>It goes out today.</p>", "incoming": False, "private": False, "user_id": 12},
    ],
}
SAM = {"type": "admin", "id": "12", "name": "Sam"}
INTERCOM = {
    "type": "conversation",
    "id": "7",
    "source": {
        "id": "1",
        "body": "<p>Where is my refund?</p>",
        "author": {"type": "user", "id": "11", "name": None},
    },
    "conversation_parts": {
        "conversation_parts": [
            {"id": "2", "part_type": "note", "body": "<p>Mad</p>", "author": SAM},
            {"id": "3", "part_type": "assignment", "body": None, "author": SAM},
            {"id": "4", "part_type": "comment", "body": "<p>It goes out today.</p>", "author": SAM},
        ]
    },
}
HELP_SCOUT = {
    "id": 7,
    "subject": "Refund",
    "threads": [
        {
            "id": 1,
            "type": "customer",
            "body": "Where is my refund?",
            "createdBy": {"id": 11, "type": "customer"},
        },
        {"id": 2, "type": "note", "body": "Mad", "createdBy": {"id": 12, "type": "user"}},
        {"id": 3, "type": "message", "body": "It goes out today.", "createdBy": {"id": 12, "type": "user"}},
    ],
}


@pytest.mark.parametrize("record", [ZENDESK, FRESHDESK, INTERCOM, HELP_SCOUT])
@pytest.mark.parametrize(
    "wrap", [lambda it: it, lambda it: [it], lambda it: {"tickets": [it]}, lambda it: {"ticket": it}]
)
def test_a_ticket_in_json_gives_its_public_comments(read, record, wrap):
    result = read("t.json", wrap(record))
    assert (roles_and_texts(result), result.each("conversation_id")) == ([ASKED, ANSWERED], ["7", "7"])
    assert result.skipped[Skip.PRIVATE] == 1


def test_zendesks_list_of_users_gives_its_comments_names_and_roles(read):
    users = [{"id": 11, "name": "Maria", "role": "end-user"}, {"id": 12, "name": "Sam", "role": "admin"}]
    result = read("t.json", {"comments": ZENDESK["comments"], "users": users})
    assert (roles_and_texts(result), result.each("speaker")) == ([ASKED, ANSWERED], ["Maria", "Sam"])


def test_a_tickets_tags_reach_its_comments(read):
    assert read("t.json", ZENDESK).messages[0].tags == {"team": "Billing", "labels": "vip"}
