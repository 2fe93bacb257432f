"""Ford: the small game of docs/adding-a-game.md."""
