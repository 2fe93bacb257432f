"""Our two games. Each folder has a rulebook, and the drawings, styles and data that go with it."""
