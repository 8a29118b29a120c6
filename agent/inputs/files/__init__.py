"""Files as text, rows and JSON, and the formats that belong to no platform."""
