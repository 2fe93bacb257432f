"""A model on an OpenAI-compatible service, as a function from a prompt to an answer."""

import functools
import json
import os
import time
from typing import Annotated, Any
from urllib.parse import urlsplit

import openai
from pydantic import BaseModel, Field, ValidationError

from hm_envs._settings import Number, Settings, Whole
from hm_envs.agents.text import Answer, ServiceError, Tokens
from hm_envs.errors import AgentError

REPLY_LIMIT = 8 << 20
_QUOTED = 500  # characters of a service's error
_SHORTEST_SECRET = 6  # a shorter key only stands in for one, and hiding it would garble ordinary words
# How services name a whole answer's end. Some leave it out.
_FINISHED = (None, "stop", "eos", "eos_token", "end_turn", "stop_sequence")
_UNFINISHED = {"length": "was cut off: raise max_tokens", "content_filter": "was filtered"}


class ChatSettings(Settings):
    temperature: Annotated[Number, Field(ge=0, le=2)] | None = None
    top_p: Annotated[Number, Field(gt=0, le=1)] | None = None
    seed: Whole | None = None
    reasoning_effort: str | None = None
    max_tokens: Annotated[Whole, Field(ge=1)] | None = None
    max_completion_tokens: Annotated[Whole, Field(ge=1)] | None = None
    timeout: Annotated[Number, Field(gt=0, le=86_400)] = 120
    retries: Annotated[Whole, Field(ge=0, le=100)] = 5


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message | None = None
    finish_reason: str | None = None
    error: object = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Reply(BaseModel):
    """The `openai` package takes any JSON for a completion, so its parts are checked here."""

    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: object = None


class ChatModel:
    """From `MODEL,KEY=VALUE,...`. It holds no key, so neither does a copy or a pickle of it."""

    def __init__(self, detail: str) -> None:
        self._model, *typed = (part.strip() for part in detail.split(","))
        if not self._model or "=" in self._model or not all("=" in each for each in typed):
            raise AgentError("chat: takes a model and then its settings, as in chat:MODEL,temperature=0,max_tokens=500")
        pairs = (each.partition("=") for each in typed)
        given = {key.strip(): value.strip() for key, _, value in pairs}
        self._settings = ChatSettings.read(given, f"chat:{self._model}", AgentError)
        self._sent: dict[str, Any] = self._settings.model_dump(exclude_none=True, exclude={"timeout", "retries"})
        # A whole answer is the same under any cap, so a resumed run may raise that.
        playing = (f"{key}={value}" for key, value in self._sent.items() if not key.startswith("max_"))
        self.version = ",".join([self._model, *playing])
        _service()

    def __call__(self, prompt: str) -> Answer:
        tokens = None
        try:
            reply = self._reply(prompt)
            if usage := reply.usage:
                tokens = Tokens(usage.prompt_tokens or 0, usage.completion_tokens or 0)
            answer = Answer(_without_secrets(_whole_answer(reply)))
        except ServiceError as error:
            problem = str(error)
        except openai.APIStatusError as error:
            wait = error.response.headers.get("retry-after")
            problem = f"the service answered {error.status_code}: {_said(error.body)}"
            problem += f" (Retry-After: {wait})" * bool(wait)
        except openai.APITimeoutError:
            problem = self._too_slow
        except Exception as error:  # while a reply is read, the HTTP library's own errors come through
            cause = error.__cause__ if isinstance(error, openai.APIConnectionError) and error.__cause__ else error
            problem = f"the connection to the service failed: {type(cause).__name__}: {cause}"
        else:
            answer.tokens = tokens
            return answer
        # Raised out here, so that no traceback leads back to an error that quotes the key.
        failure = ServiceError(f"chat:{self._model}: {_without_secrets(problem)[:_QUOTED]}")
        failure.tokens = tokens
        raise failure

    @property
    def _too_slow(self) -> str:
        return f"the service gave no answer within the time limit of {self._settings.timeout:g} s"

    def _reply(self, prompt: str) -> _Reply:
        """The package retries, and waits as `Retry-After` asks."""
        limit = self._settings.timeout
        completions = _client(*_service(), limit, self._settings.retries).chat.completions
        messages: Any = [{"role": "user", "content": prompt}]
        with completions.with_streaming_response.create(model=self._model, messages=messages, **self._sent) as response:
            # Its own limit is on each silence, which a gateway that sends spaces while it waits never reaches.
            body, deadline = bytearray(), time.monotonic() + limit
            for part in response.iter_bytes():
                body += part
                if time.monotonic() > deadline:
                    raise ServiceError(self._too_slow)
                if len(body) > REPLY_LIMIT:
                    raise ServiceError(f"the reply is larger than the limit of {REPLY_LIMIT >> 20} MiB")
        try:
            return _Reply.model_validate_json(body)
        except ValidationError:
            raise ServiceError(f"the reply is not a chat completion: {body.decode(errors='replace')}") from None


def _whole_answer(reply: _Reply) -> str:
    """A gateway may answer 200 and still have failed. Only what the model finished is its own."""
    choice = (reply.choices or [_Choice()])[0]
    message, ending = choice.message or _Message(), choice.finish_reason
    if error := reply.error or choice.error:
        raise ServiceError(f"the service failed: {_said(error)}")
    if ending not in _FINISHED:
        raise ServiceError(f"the answer {_UNFINISHED.get(ending or '', 'is not whole')} (finish_reason: {ending})")
    if message.refusal:
        raise ServiceError(f"the model refused: {message.refusal}")
    if message.content is None or not (message.content.strip() or ending):
        raise ServiceError("the service gave no answer: its content is null or empty")
    return message.content if message.content.strip() else "(the model said nothing)"


def _said(error: object) -> str:
    found = error.get("message", error) if isinstance(error, dict) else error
    return found if isinstance(found, str) else json.dumps(found)


def _service() -> tuple[str, str]:
    """Its address and its key."""
    url, key = (os.environ.get(name, "").strip() for name in ("OPENAI_BASE_URL", "OPENAI_API_KEY"))
    if not (url or key):
        raise AgentError("chat: needs OPENAI_API_KEY, or OPENAI_BASE_URL for a service that takes no key")
    if not (key.isascii() and key.isprintable()):
        raise AgentError("OPENAI_API_KEY holds a character that no key has: set it again")
    try:
        usable = not url or (urlsplit(url).scheme in ("http", "https") and urlsplit(url).hostname)
    except ValueError:
        usable = False
    if not usable:
        raise AgentError("OPENAI_BASE_URL should be an address such as http://127.0.0.1:8080/v1")
    return url.rstrip("/").removesuffix("/chat/completions") or "https://api.openai.com/v1", key


@functools.lru_cache(8)
def _client(url: str, key: str, timeout: float, retries: int) -> openai.OpenAI:
    return openai.OpenAI(base_url=url, api_key=key or "none", timeout=timeout, max_retries=retries)


def _without_secrets(text: str) -> str:
    url, key = _service()
    for secret in (key, key.replace("/", "\\/"), urlsplit(url).password or ""):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "[key]")
    return text
