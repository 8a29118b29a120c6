"""A Chatwoot message, from a webhook or from its API. Contacts are users."""

from typing import Any

import msgspec

from agent.engine.messages import MAX_TEXT_CHARACTERS, Role
from agent.inputs.drafts import Draft, Skip
from agent.inputs.markup import html, markdown
from agent.inputs.platform import speaker_name

_KINDS = {0: "incoming", 1: "outgoing", 2: "activity", 3: "template"}  # the API gives the number


class Named(msgspec.Struct):
    id: int | None = None
    name: str | None = None


class _Sender(Named):
    type: str | None = None


class _Body(msgspec.Struct):
    quoted: str | None = None  # despite its name, the reply without the thread that it quotes


class _Email(msgspec.Struct):
    text_content: _Body | None = None
    html_content: _Body | None = None
    auto_reply: bool | None = None


class _Attributes(msgspec.Struct):
    deleted: bool | None = None
    external_echo: bool | None = None  # an agent answered from the channel's own app
    automation_rule_id: Any = None
    campaign_id: Any = None
    email: _Email | str | None = None


class _Assignment(msgspec.Struct):
    team: Named | msgspec.UnsetType | None = msgspec.UNSET


class Conversation(msgspec.Struct):
    id: int | None = None  # the number that agents see, counted per account
    labels: list[str] | None = None
    meta: _Assignment | None = None


class Post(msgspec.Struct, kw_only=True):
    id: int
    message_type: str | int
    content: str | None = None
    content_attributes: _Attributes | None = None
    additional_attributes: _Attributes | None = None
    attachments: Any = None
    created_at: str | int | None = None
    private: bool | None = None
    sender: _Sender | None = None
    inbox: Named | None = None


def draft_of(post: Post, conversation: Conversation, where: str = "") -> Draft | Skip:
    attributes = post.content_attributes or _Attributes()
    email = attributes.email if isinstance(attributes.email, _Email) else _Email()
    if attributes.deleted:
        return Skip.DELETED
    if post.private:
        return Skip.PRIVATE
    if not (role := _role(post, attributes, email)):
        return Skip.SYSTEM
    if not (text := _text(post, email)):
        return Skip.MEDIA if post.attachments else Skip.BLANK
    sender = post.sender or _Sender()
    unnamed = "customer" if role == "user" else role
    return Draft(
        where,
        speaker=speaker_name(sender.name, "" if role == "user" else role) if sender.name else unnamed,
        text=text,
        time=post.created_at,
        role=role,
        message_id=str(post.id),
        speaker_id=None if sender.id is None else str(sender.id),
        tags=_tags(post, conversation),
    )


def _text(post: Post, email: _Email) -> str:
    for body in (email.text_content, email.html_content):
        if body and (reply := html.plain_text(body.quoted or "").strip()):
            return reply[:MAX_TEXT_CHARACTERS]  # Chatwoot allows more than we do
    content = post.content or ""
    text = html.plain_text(content) if html.is_html(content) else markdown.plain_text(content)
    return text[:MAX_TEXT_CHARACTERS]


def _role(post: Post, attributes: _Attributes, email: _Email) -> Role | None:
    kind = _KINDS.get(post.message_type) if isinstance(post.message_type, int) else post.message_type
    if kind == "incoming":
        return "bot" if email.auto_reply else "user"
    if kind == "outgoing":
        # A campaign's greeting goes out in an agent's name.
        is_automatic = attributes.automation_rule_id or (post.additional_attributes or attributes).campaign_id
        is_person = post.sender and post.sender.type in {"user", None} and not is_automatic
        return "agent" if is_person or attributes.external_echo else "bot"
    return "bot" if kind == "template" else None


def _tags(post: Post, conversation: Conversation) -> dict[str, str]:
    """An empty value takes a tag off the conversation, as when its last label is removed."""
    tags = {"inbox": post.inbox.name} if post.inbox and post.inbox.name else {}
    if conversation.meta and conversation.meta.team is not msgspec.UNSET:
        tags["team"] = (conversation.meta.team and conversation.meta.team.name) or ""
    if conversation.labels is not None:
        tags["labels"] = ", ".join(conversation.labels)
    return tags
