"""Servers on loopback that follow each chat platform's documented protocol, and misbehave when told to."""
