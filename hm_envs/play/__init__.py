"""The one driver that seats agents and plays batches of games."""
