"""Trained networks as agents: our policy files, Stable-Baselines3's zips and ONNX."""
