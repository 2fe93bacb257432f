"""What a designer learns from played games: one game's review, the playtest report, and predictions."""
