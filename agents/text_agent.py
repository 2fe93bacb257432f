"""A text agent to copy: a function from a prompt to an answer.

    hm-envs bench mountain --agent text:agents/text_agent.py:first_move --positions

`first_move` costs nothing, so try the command with it. `language_model` calls any service with an OpenAI-style chat
endpoint, which these variables choose: CHAT_URL (ending in /chat/completions), CHAT_MODEL and CHAT_KEY.
"""

import json
import os
import urllib.request


def first_move(prompt):
    listed = prompt.partition("LEGAL MOVES\n")[2]
    return "Move: " + listed.splitlines()[0].removeprefix("- ")


def language_model(prompt):
    """It is called from several threads. If it raises, the game stays pending until a run with --resume."""
    body = {"model": os.environ["CHAT_MODEL"], "messages": [{"role": "user", "content": prompt}]}
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {os.environ.get('CHAT_KEY', '').strip()}"}
    request = urllib.request.Request(os.environ["CHAT_URL"], json.dumps(body).encode(), headers)
    with urllib.request.urlopen(request, timeout=300) as response:
        # An empty answer is the model's own, and counts as an illegal one.
        return json.load(response)["choices"][0]["message"]["content"] or ""


# A resumed run reuses only the answers of the same version. Change it with anything that changes the play.
language_model.version = os.environ.get("CHAT_MODEL")
