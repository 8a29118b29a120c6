"""The kinds of destination, by their name in a route. A new one is a module and a line here."""

from agent.alerts import chatwoot, slack, webhook
from agent.alerts.destination import DestinationSettings

DESTINATIONS: dict[str, type[DestinationSettings]] = {
    "slack": slack.Settings,
    "webhook": webhook.Settings,
    "chatwoot": chatwoot.Settings,
}
