"""`moodwire learn`: a better bundle from a few labels, in seconds, and without the training extra."""
