"""The platforms, by the name in their conversations' ids and in their `/hooks/NAME` path."""

from agent.inputs.chatwoot import live as chatwoot
from agent.inputs.discord import live as discord
from agent.inputs.platform import Platform
from agent.inputs.slack import live as slack
from agent.inputs.telegram import live as telegram

PLATFORMS = {
    "slack": Platform(slack.Settings, slack.read, slack.is_genuine),
    "telegram": Platform(telegram.Settings, telegram.read, telegram.is_genuine),
    "discord": Platform(discord.Settings, discord.read),
    "chatwoot": Platform(chatwoot.Settings, chatwoot.read, chatwoot.is_genuine),
}
