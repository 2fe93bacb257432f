"""Language models as agents: the prompt, reading answers, chat services and transcripts."""
