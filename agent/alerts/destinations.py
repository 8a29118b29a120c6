"""The kinds of destination. A new one is a module with its `Settings`, and a line here."""

from agent.alerts import slack, webhook
from agent.alerts.destination import DestinationSettings

DESTINATIONS: dict[str, type[DestinationSettings]] = {
    "slack": slack.Settings,
    "webhook": webhook.Settings,
}
