"""Who is speaking, and whether they are a user, an agent or a bot."""

import re
import unicodedata

from agent.engine.messages import Role
from agent.inputs.files.entry import Options, Skip, shown

_LABELS: dict[Role | Skip, str] = {
    "user": """user customer client visitor human enduser contact guest lead member caller requester consumer
        patient seeker helpseeker usr inbound incoming in received kunde cliente 고객 사용자""",
    "agent": """agent support operator admin staff teammate employee advisor adviser rep representative
        moderator counselor counsellor therapist supporter supportagent humanagent customersupport
        customerservice outbound outgoing out sent mitarbeiter agente atendente 상담원 상담사""",
    "bot": "bot assistant chatbot ai gpt chatgpt model agentbot virtualagent template 챗봇",
    Skip.SYSTEM: "system developer tool function activity",
}
_ROLES = {label: role for role, labels in _LABELS.items() for label in labels.split()}
# As a role these are clear, but a person may go by them.
_NOT_AS_NAMES = {"admin", "ai", "developer", "model", "out", "rep", "sent", "tool"}
_TITLED = re.compile(r"([^\d(]+?)[ #_-]*\d*(?: ?\((.+)\))?")


def plain(name: str) -> str:
    """A label without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def stated_role(label: str, options: Options) -> Role | Skip:
    """The role that a file's own word stands for. Raises ValueError if nothing says."""
    if role := chosen_role(label, options) or _ROLES.get(plain(label)):
        return role
    if options.agents or options.bots:
        return "user"
    raise ValueError(
        f"the role {shown(label)} is not user, agent or bot; say which roles are not users "
        "with --agent or --bot, or give --role-column none"
    )


def implied_role(speaker: str) -> Role | Skip:
    """For speakers who go by their role, such as "Agent", "Agent 2" or "Sam (Support)"."""
    titled = _TITLED.fullmatch(speaker[:80])
    labels = [plain(part) for part in titled.groups("")] if titled else []
    return next((_ROLES[label] for label in labels if label in _ROLES and label not in _NOT_AS_NAMES), "user")


def chosen_role(name: str, options: Options) -> Role | None:
    """The role that --agent or --bot gives to this name."""
    name = name.casefold()
    return "agent" if name in options.agents else "bot" if name in options.bots else None


class Names:
    """Two people of one name stay two speakers, and one who is renamed stays one."""

    def __init__(self) -> None:
        self._of_account: dict[object, str] = {}
        self._uses: dict[str, int] = {}

    def of(self, account: object, name: str) -> str:
        account, name = account or name, name[:60]  # at four bytes a character, this fits a speaker's limit
        if account not in self._of_account:
            uses = self._uses[name] = self._uses.get(name, 0) + 1
            self._of_account[account] = name if uses == 1 else f"{name} ({uses})"
        return self._of_account[account]
