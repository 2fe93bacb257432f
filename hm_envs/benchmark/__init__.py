"""Scores against the best possible, and their reports."""
