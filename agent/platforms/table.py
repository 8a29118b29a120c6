"""The platforms, by the name in their `/hooks/NAME` path."""

from agent.platforms import chatwoot, slack, telegram
from agent.platforms.platform import Platform

PLATFORMS = {
    "slack": Platform(slack.is_genuine, slack.read),
    "telegram": Platform(telegram.is_genuine, telegram.read),
    "chatwoot": Platform(chatwoot.is_genuine, chatwoot.read),
}
