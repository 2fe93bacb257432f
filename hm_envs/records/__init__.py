"""Played games as data: their events, the database, import and export, and datasets."""
