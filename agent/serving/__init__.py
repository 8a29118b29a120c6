"""`moodwire serve` as a process: its data folder, its two pipelines, and the tasks that run together."""
