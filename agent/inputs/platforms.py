"""The platforms, by the name in their `/hooks/NAME` path."""

from agent.inputs.chatwoot import live as chatwoot
from agent.inputs.platform import Platform
from agent.inputs.slack import live as slack
from agent.inputs.telegram import live as telegram

PLATFORMS = {
    "slack": Platform(slack.Settings, slack.is_genuine, slack.read),
    "telegram": Platform(telegram.Settings, telegram.is_genuine, telegram.read),
    "chatwoot": Platform(chatwoot.Settings, chatwoot.is_genuine, chatwoot.read),
}
