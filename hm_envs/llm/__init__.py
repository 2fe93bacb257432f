"""Training and evaluating language models: a text environment, problems, and what TRL and Inspect need."""
