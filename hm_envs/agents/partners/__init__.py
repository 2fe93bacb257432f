"""Models of how partners play, and the agents that are built on them."""
