"""The playtest table: people and AI seats at one game, and what a designer learns from it.

A front end opens a `store.GameStore`, gets a `table.Table` from it, and drives that. Their docstrings say how.
"""
