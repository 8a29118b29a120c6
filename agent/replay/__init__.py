"""`moodwire replay`: files become a recording (`reading`), which is analysed (`analysing`) and shown."""
