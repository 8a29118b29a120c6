"""Members' and channels' names. Slack's events carry only ids, which tell nobody who is upset, or where."""

import functools
import time

import httpx
import msgspec
import structlog

_SECONDS_AFTER_A_FAILURE = 30
_REMEMBERED = 20_000

log = structlog.get_logger()


class _Profile(msgspec.Struct):
    display_name: str | None = None
    real_name: str | None = None


class _User(msgspec.Struct):
    profile: _Profile


class _Channel(msgspec.Struct):
    name: str | None = None


class _Answer(msgspec.Struct):
    channel: _Channel | None = None
    user: _User | None = None
    error: str = ""


class SlackNames:
    """Asks once for each id. A failure costs the name, never the message.

    The wait is short because Slack wants its event answered within three seconds.
    """

    def __init__(self, bot_token: str, api_url: str, seconds_to_answer: float = 1) -> None:
        headers = {b"authorization": f"Bearer {bot_token}".encode()}
        self._client = httpx.Client(base_url=api_url, headers=headers, timeout=seconds_to_answer)
        self._remembered = functools.lru_cache(_REMEMBERED)(self._ask)  # it does not keep a failure
        self._resting_until = 0.0

    def __call__(self, slack_id: str) -> str | None:
        try:
            return self._remembered(slack_id)
        except LookupError:
            return None

    def _ask(self, slack_id: str) -> str | None:
        if time.monotonic() < self._resting_until:
            raise LookupError
        method, field = ("users", "user") if slack_id.startswith(("U", "W")) else ("conversations", "channel")
        try:
            response = self._client.get(f"{method}.info", params={field: slack_id})
            answer = msgspec.json.decode(response.content, type=_Answer)
        except (httpx.HTTPError, msgspec.DecodeError) as error:
            answer = _Answer(error=type(error).__name__)
        if answer.user:
            return answer.user.profile.display_name or answer.user.profile.real_name
        if answer.channel or (field == "channel" and answer.error in {"channel_not_found", "missing_scope"}):
            return (answer.channel and answer.channel.name) or slack_id
        if answer.error in {"user_not_found", "user_not_visible"}:
            return None
        log.warning("could not look up a name in Slack", reason=answer.error)
        self._resting_until = time.monotonic() + _SECONDS_AFTER_A_FAILURE
        raise LookupError
