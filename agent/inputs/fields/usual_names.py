"""The names that tables and JSON records usually have, without case or punctuation. Most telling first.

`author.name` in JSON, `Author name` in a table and `authorName` are all `authorname`.
"""

from agent.engine.messages import Role
from agent.inputs.people import plain


def _joined(stems: str, endings: tuple[str, ...]) -> list[str]:
    return [stem + ending for ending in endings for stem in stems.split()]


# The objects that a message may be wrapped in: by Kafka Connect, Debezium, CloudEvents, a webhook.
WRAPPERS = frozenset(
    "payload after data fulldocument detail event record value message comment item object body".split()
)

TEXT = """text utterance messagetext messagebody messagecontent chatmessage plainbody bodytext bodyplain
    textbody plaintext message content body msg comment commentbody commenttext commentcontent sentence
    transcript value line contents contenttext contentparts contentvalue contentbody bodycontent textvalue
    parts htmlbody bodyhtml nachricht kommentar mensaje comentario mensagem comentário texto texte
    commentaire messaggio bericht сообщение 메시지 내용 발화 メッセージ 本文 消息 内容""".split()
EQUALLY_TEXT = frozenset("message content body msg comment".split())
# The text of a row that is a whole ticket.
DESCRIPTION = """descriptiontext description ticketdescription casedescription issuedescription
    problemdescription initialmessage firstmessage customermessage complaint question details beschreibung
    descripción descrição descrizione omschrijving описание 설명""".split()
SUBJECT = "subject ticketsubject summary shortdescription betreff asunto assunto sujet objet".split()

# How a person's columns end. A person is a stem, such as `author`, with any of these.
NAME_ENDINGS = ("name", "displayname", "fullname", "nickname", "username", "", "firstname")
IDENTITY_ENDINGS = (NAME_ENDINGS, ("email", "emailaddress"), ("id",))
ROLE_ENDINGS = ("role", "type", "kind")

_WRITERS = (
    "speaker sender author from updater commenter commentauthor actor createdby sentby postedby writtenby"
)
SPEAKER = [
    *"""speaker speakername sendername authorname sender author username from fromname displayname
        nickname""".split(),
    *_joined(_WRITERS, NAME_ENDINGS),
    *"fromuserdisplayname user participant person character who".split(),
    *_joined("user participant person", NAME_ENDINGS),
    "name",
    *_joined(f"{_WRITERS} user", ("email", "id")),
    *"""absender sprecher verfasser autor remitente remetente auteur expéditeur автор 화자 보낸사람
        이름""".split(),
]
REQUESTERS = """requester requestor customer contact reporter client caller visitor ticketrequester
    requestedby anfragender solicitante demandeur"""
REQUESTER = _joined(REQUESTERS, (*NAME_ENDINGS, "email", "id"))
OTHER_REQUESTER = """fullname suppliedname associatedcontact submitter submittername raisedby reportedby
    submittedby openedby email""".split()
ASSIGNEES = "assignee assignedto agent owner"

ROLE = """role speakerrole senderrole authorrole updaterrole userrole speakertype sendertype authortype
    usertype actortype participanttype participantrole direction messagedirection rolle rol rôle
    역할""".split()
_TRUE_OF_USERS = "inbound incoming isinbound isincoming iscustomer fromcustomer isenduser".split()
_TRUE_OF_STAFF = "isagent isstaff fromagent outbound outgoing isoutbound isoutgoing".split()
ROLE_FLAGS = (*_TRUE_OF_USERS, *_TRUE_OF_STAFF)

TICKET = """conversationid conversation convid convoid conv dialogueid dialogid dialogue dialog chatid
    ticketid ticket ticketnumber ticketno ticketnummer iddelticket iddoticket idduticket issuekey sessionid
    session threadid thread caseid casenumber case interactionid callid""".split()
CONVERSATION = [*TICKET, *"chat chatname channelid channelname channel roomid room 대화id".split()]
TICKET_NUMBER = "id number key requestid reference".split()
MESSAGE_ID = "messageid msgid utteranceid commentid tweetid turnid id".split()

TIME = [
    *_joined("message comment update", ("timestamp", "createdat", "created", "createdtime", "datetime")),
    *"""timestamp datetime createdat sentat createtime createdtime created sent createddate sentdate
        messagetime timestampms timestamputc ts time createdon createddatetime createdatutc datecreated
        sentdatetime senttime sendtime postedat receivedat insertedat occurredat eventtime zeitstempel
        erstelltam uhrzeit zeit hora heure 시간 일시""".split(),
]
OPENED = """ticketcreatedtimestamp ticketcreatedat ticketcreated ticketcreateddate createdate opened openedat
    datetimeopened submitted submittedat requested""".split()
DATE = "date messagedate commentdate updatedate day datum fecha 날짜".split()

PRIVATE = "private isprivate internal isinternal commentprivate privatenote internalnote isnote".split()
PUBLIC = "public ispublic commentpublic publiccomment ispublished visibletocustomer öffentlich".split()
VISIBILITY = "visibility commentvisibility commenttype notetype".split()
KIND = "parttype messagetype threadtype entrytype type kind element".split()

TAGS = {
    "team": "team teamname group groupname ticketgroup assignmentgroup".split(),
    "labels": "labels tags tickettags".split(),
    **{
        name: [name, f"{name}name", f"ticket{name}"]
        for name in "inbox channel department queue brand priority product language".split()
    },
}


def flagged_roles(name: str) -> tuple[Role, Role] | None:
    """The roles of false and true in a column such as `inbound` or `Author is agent`."""
    if (name := plain(name)).endswith(tuple(_TRUE_OF_USERS)):
        return "agent", "user"
    return ("user", "agent") if name.endswith(tuple(_TRUE_OF_STAFF)) else None
