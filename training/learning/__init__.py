"""`moodwire learn`: a better bundle from a few labels, without the training extra."""
