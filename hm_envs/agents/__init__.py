"""Agents: the protocol, the built-in ones, policy files, and the specs that name them."""
