"""A model on an OpenAI-compatible service, as a function from a prompt to an answer."""

import functools
import json
import os
import threading
import time
from collections import Counter
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Annotated, Any
from urllib.parse import urlsplit

import openai
from pydantic import BaseModel, Field, ValidationError, ValidatorFunctionWrapHandler, field_validator

from hm_envs._settings import Number, Settings, Whole
from hm_envs.agents.language.prompts import FULL
from hm_envs.agents.language.text import UNCONFIRMED_CALLS, Answer, ServiceError, Tokens
from hm_envs.errors import AgentError

REPLY_LIMIT = 8 << 20
_QUOTED = 500  # characters of a service's error
_SHORTEST_SECRET = 6  # a shorter key only stands in for one, and hiding it would garble ordinary words
# How services name a whole answer's end. Some leave it out.
_FINISHED = ("", "stop", "eos", "eos_token", "end_turn", "stop_sequence", "complete", "normal")
_UNFINISHED = {"length": "was cut off: raise max_tokens", "content_filter": "was filtered"}
# The service turned the call away. After a gateway's time-out (408, 504, 524), the model may have run and been billed.
_TRIED_AGAIN = (409, 429, 500, 502, 503, 529)
_LONGEST_WAIT = 120  # seconds between tries
_unconfirmed: Counter[tuple[str, str]] = Counter()  # by service and model, since environments copy their partners
_counting = threading.Lock()


class ChatSettings(Settings):
    temperature: Annotated[Number, Field(ge=0, le=2)] | None = None
    top_p: Annotated[Number, Field(gt=0, le=1)] | None = None
    seed: Whole | None = None
    reasoning_effort: str | None = None
    max_tokens: Annotated[Whole, Field(ge=1)] | None = None
    max_completion_tokens: Annotated[Whole, Field(ge=1)] | None = None
    timeout: Annotated[Number, Field(gt=0, le=86_400)] = 3600
    retries: Annotated[Whole, Field(ge=0, le=100)] = 5
    max_calls: Annotated[Whole, Field(ge=1)] = UNCONFIRMED_CALLS
    prompt: str = FULL


class _Part(BaseModel):
    type: str = "text"
    text: object = None
    refusal: str | None = None


class _Message(BaseModel):
    content: str | list[str | _Part] | None = None
    refusal: str | None = None

    @property
    def text(self) -> str | None:
        """Without the parts that are thinking. None if that leaves nothing."""
        if not isinstance(self.content, list):
            return self.content
        parts = (_Part(text=part) if isinstance(part, str) else part for part in self.content)
        texts = [part.text for part in parts if part.type in ("text", "output_text") and isinstance(part.text, str)]
        return "".join(texts) if texts else None

    @property
    def refused(self) -> str | None:
        parts = self.content if isinstance(self.content, list) else ()
        return self.refusal or next((part.refusal for part in parts if isinstance(part, _Part) and part.refusal), None)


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

    @field_validator("usage", mode="wrap")
    @classmethod
    def _if_readable(cls, usage: object, read: ValidatorFunctionWrapHandler) -> object:
        """An answer that is paid for is worth more than its count of tokens."""
        with suppress(ValidationError):
            return read(usage)
        return None


class ChatModel:
    """From `MODEL,KEY=VALUE,...`. It holds no key, so neither does a copy or a pickle of it."""

    def __init__(self, detail: str) -> None:
        self._model, *typed = (part.strip() for part in detail.split(","))
        if not self._model or "=" in self._model or not all("=" in each for each in typed):
            raise AgentError("chat: takes a model and then its settings, as in chat:MODEL,temperature=0,max_tokens=500")
        pairs = (each.partition("=") for each in typed)
        given = {key.strip(): value.strip() for key, _, value in pairs}
        self._settings = ChatSettings.read(given, f"chat:{self._model}", AgentError)
        self._sent: dict[str, Any] = self._settings.model_dump(
            exclude_none=True, exclude={"timeout", "retries", "max_calls", "prompt"}
        )
        self.prompt_version = self._settings.prompt
        # A whole answer is the same under any cap, so a resumed run may raise that.
        playing = (f"{key}={value}" for key, value in self._sent.items() if not key.startswith("max_"))
        self.version = ",".join([self._model, *playing])
        _service()

    @property
    def service(self) -> str:
        """Its address, without any password. On a local server, a model's name alone says little."""
        url = urlsplit(_service()[0])
        return _without_secrets(f"{url.scheme}://{url.netloc.rpartition('@')[2].lower()}{url.path}")

    def count_unconfirmed_call(self) -> None:
        with _counting:
            if _unconfirmed[self.service, self._model] >= (most := self._settings.max_calls):
                raise ServiceError(
                    f"chat:{self._model} has had {most:,} calls from this program: allow more with ,max_calls=N"
                )
            _unconfirmed[self.service, self._model] += 1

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
        """Only a call that can't have been billed is tried again. The package would also repeat one that timed out."""
        for tries in range(self._settings.retries):
            wait: float | None = None
            try:
                return self._try(prompt)
            except openai.APIStatusError as error:
                wait = _asked_wait(error.response.headers.get("retry-after", ""))
                if error.status_code not in _TRIED_AGAIN or (wait or 0) > _LONGEST_WAIT:
                    raise
            except openai.APIConnectionError as error:
                if type(error.__cause__).__name__ not in ("ConnectError", "ConnectTimeout"):  # it may have been sent
                    raise
            time.sleep(min(0.5 * 2**tries, 8) if wait is None else wait)
        return self._try(prompt)

    def _try(self, prompt: str) -> _Reply:
        limit = self._settings.timeout
        completions = _client(*_service(), limit).chat.completions
        messages: Any = [{"role": "user", "content": prompt}]
        # Some servers stream unless they are told not to.
        create = completions.with_streaming_response.create
        with create(model=self._model, messages=messages, stream=False, **self._sent) as response:
            # Its own limit is on each silence, which a gateway that sends spaces while it waits never reaches.
            body, deadline = bytearray(), time.monotonic() + limit
            for part in response.iter_bytes():
                body += part
                if time.monotonic() > deadline:
                    raise ServiceError(self._too_slow)
                if len(body) > REPLY_LIMIT:
                    raise ServiceError(f"the reply is larger than the limit of {REPLY_LIMIT >> 20} MiB")
        text = body.decode("utf-8-sig", errors="replace")  # a local server may cut a letter in half
        try:
            return _Reply.model_validate(json.loads(text))
        except (ValueError, RecursionError):
            raise ServiceError(f"the reply is not a chat completion: {text}") from None


def _asked_wait(retry_after: str) -> float | None:
    """In seconds. The header holds those, or a date."""
    with suppress(ValueError):
        return max(0.0, float(retry_after))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return None


def _whole_answer(reply: _Reply) -> str:
    """A gateway may answer 200 and still have failed. Only what the model finished is its own."""
    choice = (reply.choices or [_Choice()])[0]
    message, ending = choice.message or _Message(), (choice.finish_reason or "").lower()
    if error := reply.error or choice.error:
        raise ServiceError(f"the service failed: {_said(error)}")
    if ending not in _FINISHED:
        raise ServiceError(f"the answer {_UNFINISHED.get(ending, 'is not whole')} (finish_reason: {ending})")
    if message.refused:
        raise ServiceError(f"the model refused: {message.refused}")
    if (text := message.text) is None or not (text.strip() or ending):
        raise ServiceError("the service gave no answer: its content is null or empty")
    return text.encode(errors="replace").decode() if text.strip() else "(the model said nothing)"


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
def _client(url: str, key: str, timeout: float) -> openai.OpenAI:
    limits = openai.Timeout(timeout, connect=min(timeout, 10))
    return openai.OpenAI(base_url=url, api_key=key or "none", timeout=limits, max_retries=0)


def _without_secrets(text: str) -> str:
    url, key = _service()
    for secret in (key, key.replace("/", "\\/"), urlsplit(url).password or ""):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "[key]")
    return text
