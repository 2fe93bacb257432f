"""Bridge to Lanka, rules 0.3.0."""
