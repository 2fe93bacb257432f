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
        reply = json.load(response)
    # A gateway may answer 200 and still have failed. Only an answer that the model finished is its own.
    choice = (reply.get("choices") or [{}])[0]
    text, ending = (choice.get("message") or {}).get("content"), choice.get("finish_reason")
    if error := reply.get("error") or choice.get("error"):
        raise RuntimeError(f"the service failed: {error}")
    if text is None or ending in ("error", "length", "content_filter"):
        raise RuntimeError(f"the service gave no whole answer (finish_reason: {ending})")
    return text if text.strip() or ending != "stop" else "(the model said nothing)"


# A resumed run reuses only the answers of the same version. Change it with anything that changes the play.
language_model.version = os.environ.get("CHAT_MODEL")
