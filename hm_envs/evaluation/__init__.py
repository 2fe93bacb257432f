"""Exact and sampled scores, ceilings and move values."""
