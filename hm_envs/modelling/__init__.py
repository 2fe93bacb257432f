"""Models of players: fitting one to played games, and predicting what it wins."""
