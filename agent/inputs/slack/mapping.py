"""A Slack message, which has one shape in events, in the Web API and in exports."""

from collections.abc import Mapping
from typing import Annotated, Any

import msgspec

from agent.inputs.drafts import Draft, Skip
from agent.inputs.platform import ALERT_MARK
from agent.inputs.slack import blocks, markup

_SPOKEN = {"bot_message", "file_comment", "file_share", "me_message", "reply_broadcast", "thread_broadcast"}
_DELETED = {"message_deleted", "tombstone"}
_SLACK_ITSELF = {"USLACKBOT", "USLACK"}

Ts = Annotated[str, msgspec.Meta(pattern=r"^[0-9]{1,11}(\.[0-9]{1,9})?$")]


class Profile(msgspec.Struct):
    real_name: str | None = None
    display_name: str | None = None
    name: str | None = None

    @property
    def shown(self) -> str | None:
        return self.real_name or self.display_name or self.name


class _Comment(msgspec.Struct):
    user: str | None = None


class _Attachment(msgspec.Struct):
    pretext: str | None = None
    title: str | None = None
    text: str | None = None
    blocks: Any = None


class _Edited(msgspec.Struct):
    ts: Ts = "0"


class Post(msgspec.Struct, kw_only=True):
    ts: Ts
    type: str | None = None
    subtype: str | None = None
    thread_ts: str | None = None
    text: str | None = None
    blocks: list[dict[str, Any]] | None = None
    attachments: list[_Attachment] | None = None
    files: Any = None
    edited: _Edited | None = None
    user: str | None = None
    user_profile: Profile | None = None  # people of other workspaces are in no list of members
    comment: _Comment | None = None
    bot_id: str | None = None
    bot_profile: Profile | None = None
    username: str | None = None  # an app may post under any name
    app_id: str | None = None

    @property
    def member(self) -> str | None:
        return self.user or (self.comment.user if self.comment else None)


def draft_of(post: Post, names: Mapping[str, str], where: str = "") -> Draft | Skip:
    """`names` are those of members and channels, by id. A speaker without one goes by their id."""
    if (post.subtype and post.subtype not in _SPOKEN) or (post.type or "message") != "message":
        return Skip.DELETED if post.subtype in _DELETED else Skip.SYSTEM
    is_bot = bool(post.bot_id or post.subtype == "bot_message" or post.user in _SLACK_ITSELF)
    if is_bot and (post.text or "").startswith(ALERT_MARK):
        return Skip.SYSTEM
    if not (text := _text(post, names, is_bot)).strip():
        return Skip.MEDIA if post.files or post.attachments or post.blocks else Skip.BLANK
    if not (account := post.member or post.bot_id or post.username):
        return Skip.NO_SPEAKER
    profile = post.user_profile or post.bot_profile
    name = names.get(account) or post.username or (profile and profile.shown) or account
    if post.username and not post.member:
        account = f"{account}/{post.username[:50]}"
    return Draft(where, name, text, post.ts, "bot" if is_bot else "user", post.ts, speaker_id=account)


def _text(post: Post, names: Mapping[str, str], is_bot: bool) -> str:
    text = markup.plain_text(post.text or "", names)
    # People's rich text is repeated in `text`. Beside an app's layout, `text` is only for notifications.
    if post.blocks and (not text.strip() or any(block.get("type") != "rich_text" for block in post.blocks)):
        text = blocks.plain_text(post.blocks, names) or text
    if text.strip() or not is_bot:  # people's attachments are previews, and messages of others
        return text
    parts = (
        part
        for each in post.attachments or ()
        for part in (
            *(markup.plain_text(field or "", names) for field in (each.pretext, each.title, each.text)),
            blocks.plain_text(each.blocks, names),
        )
    )
    return "\n".join(filter(None, parts))
