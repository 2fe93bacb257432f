"""The `search` agent, which looks ahead from one position and needs no solution of the whole game."""
