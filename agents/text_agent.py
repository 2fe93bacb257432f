"""A text agent to copy: a function from a prompt to an answer. This one costs nothing, so try the command with it.

    hm-envs bench mountain --agent text:agents/text_agent.py:first_move --positions

A model on an OpenAI-compatible service needs no function: name it as chat:MODEL.
"""


def first_move(prompt):
    """It is called from several threads. If it raises, the game stays pending until a run with --resume."""
    listed = prompt.partition("LEGAL MOVES\n")[2]
    return "Move: " + listed.splitlines()[0].removeprefix("- ")
