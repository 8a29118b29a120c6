"""`moodwire serve`: the HTTP API, the board that it reads, and the two pipelines that feed the board."""
