"""How a running process tells of itself: logs, metrics and outages."""
