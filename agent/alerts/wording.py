"""What the destinations that people read have in common."""

from urllib.parse import quote

from agent.alerts.destination import AlertData, Context

_SIGNS = {"critical": "🚨", "warning": "⚠️", "info": "ℹ️"}


def headline(alert: AlertData) -> str:
    return f"{_SIGNS[alert.severity]} {alert.severity.capitalize()}: {alert.summary}"


def quotes(alert: AlertData) -> list[str]:
    return [f"{item.speaker}: “{item.quote}”" for item in alert.evidence if item.quote]


def dashboard_link(alert: AlertData, context: Context) -> dict[str, str]:
    if not context.public_url:
        return {}
    return {"moodwire": f"{context.public_url}/#conversation={quote(alert.conversation_id, safe='')}"}


def platform_link(alert: AlertData, context: Context) -> dict[str, str]:
    name = alert.conversation_id.partition(":")[0]
    account = context.accounts.get(name)
    link = account.link(alert.conversation_id, alert.message_id) if account and account.link else None
    return {name.capitalize(): link} if link else {}
