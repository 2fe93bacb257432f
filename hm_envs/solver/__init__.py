"""Exact values for any game and any rules, from the same kernels as the environments."""
