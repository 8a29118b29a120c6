"""What has changed in the history since one dashboard last looked."""

from agent.history.marks import Db, mark
from agent.history.queries import decode_summary, latest_alerts
from agent.history.shapes import Changes

FEED_ALERTS = 100


class Feed:
    def __init__(self) -> None:
        self._seen = {"revision": -1, "removals": -1, "alerts": -1}
        self._shown: set[str] = set()  # the history keeps no ids of what it has erased

    def changes(self, db: Db) -> Changes | None:
        """The first call gives everything."""
        seen, now = self._seen, {name: mark(db, name) for name in self._seen}
        if now == seen:
            return None
        rows = db.execute("SELECT summary FROM conversations WHERE revision > ?", (seen["revision"],))
        summaries = sorted((decode_summary(row["summary"]) for row in rows), key=lambda item: -item.rank)
        removed: set[str] = set()
        if now["removals"] != seen["removals"]:
            removed = self._shown - {row["id"] for row in db.execute("SELECT id FROM conversations")}
        alerts = latest_alerts(db, FEED_ALERTS) if now["alerts"] != seen["alerts"] else None
        self._shown -= removed
        self._shown.update(summary.conversation_id for summary in summaries)
        self._seen = now
        return Changes(summaries, sorted(removed), alerts)
