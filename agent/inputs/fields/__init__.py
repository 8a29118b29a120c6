"""Finds a message's fields in a row or a JSON record whose names somebody else chose."""
