"""Scoring a bundle through the serving path."""
