"""Healing Mountain, rules 0.4.0."""
