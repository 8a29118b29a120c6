"""Who is speaking, and whether they are a user, an agent or a bot."""

import functools
import re
import unicodedata

from agent.engine.messages import Role
from agent.inputs.drafts import Skip
from agent.inputs.options import ReadOptions

_LABELS: dict[Role | Skip, str] = {
    "user": """user customer client visitor human enduser contact guest lead member caller requester consumer
        patient seeker helpseeker usr inbound incoming in received kunde kundin endbenutzer cliente usuario
        usuário usuariofinal usuáriofinal utilisateur utilisateurfinal utente klant eindgebruiker клиент
        пользователь 고객 사용자 顧客 お客様 エンドユーザー 客户 用户""",
    "agent": """agent support operator admin administrator staff teammate employee advisor adviser rep
        representative moderator counselor counsellor therapist supporter supportagent humanagent technician
        customersupport customerservice customercare customersuccess outbound outgoing out sent mitarbeiter
        mitarbeiterin agente atendente administrador administrateur conseiller operatore medewerker оператор
        агент 상담원 상담사 エージェント 担当者 客服""",
    "bot": "bot assistant chatbot ai gpt chatgpt model agentbot aiagent virtualagent template 챗봇",
    Skip.SYSTEM: "system developer tool function activity",
    Skip.PRIVATE: "note internalnote privatenote whisper",
}
_ROLES = {label: role for role, labels in _LABELS.items() for label in labels.split()}
# As a role these are clear, but a person may go by them.
_NOT_AS_NAMES = {"admin", "administrator", "ai", "developer", "model", "note", "out", "rep", "sent", "tool"}
_TITLED = re.compile(r"([^\d(]+?)[ #_-]*\d*(?: ?\((.+)\))?")
_WORD = re.compile(r"[A-Z]?[a-z]+|[^\W\d_]+")


@functools.lru_cache(4096)
def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def plain(name: str) -> str:
    """A label without its letter case, spaces and punctuation. No label is longer than 200 characters."""
    return _plain(name[:200])


def words(name: str) -> list[str]:
    """Of `Created at`, `created_at` or `createdAt`."""
    return [word.casefold() for word in _WORD.findall(name[:200])]


def known_role(label: str) -> Role | Skip | None:
    """The role that a file's own word stands for, such as "End-user" or "Light agent"."""
    if role := _ROLES.get(plain(label)):
        return role
    if (role := _ROLES.get(plain(label).removesuffix("s"))) in ("user", "agent", "bot"):
        return role
    if len(parts := words(label)) not in (2, 3) or parts[-1] in {"in", "out", "sent", "received"}:
        return None
    # The last word decides, but a "team member" and a "staff user" are staff.
    role = _ROLES.get(parts[-1])
    is_staff = parts[0] == "team" or _ROLES.get(parts[0]) == "agent"
    return "agent" if role == "user" and is_staff else role if role in ("user", "agent", "bot") else None


def implied_role(speaker: str) -> Role | Skip:
    """For speakers who go by their role, such as "Agent", "Agent 2" or "Sam (Support)"."""
    return _implied_role(speaker[:80])


@functools.lru_cache(4096)
def _implied_role(speaker: str) -> Role | Skip:
    titled = _TITLED.fullmatch(speaker)
    labels = [plain(part) for part in titled.groups("")] if titled else []
    return next((_ROLES[label] for label in labels if label in _ROLES and label not in _NOT_AS_NAMES), "user")


def chosen_role(name: str, options: ReadOptions) -> Role | None:
    """The role that --agent or --bot gives to this name."""
    name = name.casefold()
    return "agent" if name in options.agents else "bot" if name in options.bots else None


class SpeakerNames:
    """Two people of one name are shown apart, and one who is renamed keeps their first name."""

    def __init__(self) -> None:
        self._of_account: dict[object, str] = {}
        self._uses: dict[str, int] = {}

    def of(self, account: object, name: str) -> str:
        account, name = account or name, name[:60]  # at four bytes a character, this fits a speaker's limit
        if account not in self._of_account:
            uses = self._uses[name] = self._uses.get(name, 0) + 1
            self._of_account[account] = name if uses == 1 else f"{name} ({uses})"
        return self._of_account[account]
