"""One request to an OpenAI-compatible server, and what its response means."""

import asyncio
import json
import os
import re
from base64 import b64encode
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import parse_qsl, unquote, urlsplit

import msgspec
import openai

from harness.llm.chat import Ending, Reply
from harness.llm.dispatch import Body, EndpointError

if TYPE_CHECKING:
    from harness.llm.models import ServedModel

#: Fields that only undo a model's own defaults, or fix its samples. Not every server takes them.
_DISPENSABLE = ("top_p", "frequency_penalty", "repetition_penalty", "chat_template_kwargs", "seed")
_ENDINGS: dict[str | None, Ending] = {"length": "cut off", "content_filter": "refused"}
_FILTERED = ("content_filter", "content_policy_violation", "invalid_prompt")
_SECONDS_TO_CONNECT = 10
_LONGEST_ERROR = 300


class _Message(msgspec.Struct):
    content: str | list[dict[str, Any]] | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(msgspec.Struct):
    choices: Annotated[list[_Choice], msgspec.Meta(min_length=1)]
    usage: _Usage | None = None


class _TimedClient(openai.DefaultAsyncHttpxClient):
    """Limits a whole exchange. A limit on each read never ends a response that trickles."""

    def __init__(self, seconds: float) -> None:
        # A redirect would take the text elsewhere than the user was told.
        super().__init__(follow_redirects=False)
        self._seconds = seconds

    async def send(self, *arguments: Any, **options: Any) -> Any:
        async with asyncio.timeout(self._seconds):
            return await super().send(*arguments, **options)


class Endpoint:
    """The official client retries 429, 5xx and lost connections, and heeds Retry-After."""

    def __init__(self, model: ServedModel, rejected: set[str], say: Callable[[str], None]) -> None:
        """`rejected` holds the fields that this server does not take, and grows as they show."""
        self._model, self._rejected, self._say = model, rejected, say
        url = urlsplit(model.base_url.strip())
        key = os.environ.get(model.api_key_env, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise EndpointError(f"The key in {model.api_key_env} has characters that no key has.")
        password = unquote(url.password or "")
        login = b64encode(f"{unquote(url.username or '')}:{password}".encode()).decode()
        query = dict(parse_qsl(url.query))
        private = [key, password, url.password, url.username and login, *query.values()]
        self._private = [*filter(None, private), model.address, url.hostname or model.address]
        self._client = openai.AsyncOpenAI(
            base_url=model.address,
            api_key=key or "none",
            default_headers={"Authorization": f"Basic {login}"} if "@" in url.netloc else None,
            default_query=query,
            max_retries=model.retries,
            timeout=openai.Timeout(None, connect=_SECONDS_TO_CONNECT),
            http_client=_TimedClient(model.timeout),
        )

    async def aclose(self) -> None:
        await self._client.close()

    async def ask(self, body: Body) -> Reply:
        """A failure of this request alone is a `Reply` too."""
        rejected, retries = set(self._rejected), self._model.retries
        while True:
            try:
                sent = _without(rejected, body)
                reply = _reply(
                    await self._client.post("/chat/completions", body=sent, cast_to=bytes)
                )
                break
            except openai.APIStatusError as error:
                if not (named := _fields_named(error, sent) - rejected):
                    return self._refusal_or_failure(error)
                rejected |= named
                continue
            except openai.APIConnectionError:
                return Reply(ending="failed", error="the connection failed")
            except TimeoutError:
                problem = f"no answer in {self._model.timeout:g} s (see the setting timeout)"
            except ValueError, msgspec.ValidationError:
                problem = "the response is not a chat completion"
            if (retries := retries - 1) < 0:
                return Reply(ending="failed", error=problem)
        # Only a success shows that these fields were the cause.
        if news := sorted(rejected - self._rejected - {"max_tokens"}):
            self._say(f"The server does not take {', '.join(news)}, and follows its own defaults.")
        self._rejected |= rejected
        return reply

    def _refusal_or_failure(self, error: openai.APIStatusError) -> Reply:
        details = error.body.get("message", error.body) if isinstance(error.body, dict) else None
        message = str(details or error.body or "no message")
        # Servers and proxies repeat keys and addresses, and this message may reach a report.
        for text in self._private:
            message = re.sub(rf"(?<![^\W_]){re.escape(text)}(?![^\W_])", "[hidden]", message)
        status, message = error.status_code, " ".join(message.split())[:_LONGEST_ERROR]
        if error.code in _FILTERED:
            return Reply(message, "refused")
        if status in (401, 403):
            advice = f"Put a valid key in {self._model.api_key_env}."
        elif status == 402 or error.code == "insufficient_quota":
            advice = "Add credit to the account, and run the command again."
        elif status in (404, 405) or status < 400:
            advice = "Check the model's name, and the address, which usually ends in /v1."
        else:
            return Reply(ending="failed", error=f"HTTP {status}: {message}")
        raise EndpointError(f"{self._model.address} answered HTTP {status} ({message}). {advice}")


def _fields_named(error: openai.APIStatusError, body: Body) -> set[str]:
    """The fields that a rejection names, and that a request can do without."""
    if error.status_code not in (400, 422):
        return set()
    words = set(re.findall(r"\w+", str(error.body)))
    renamed = ["max_tokens"] if "max_completion_tokens" in words else []
    return {*_DISPENSABLE, *renamed} & words & body.keys()


def _without(rejected: set[str], body: Body) -> Body:
    """Some servers know the token limit only by its older name, and some only by its newer."""
    renamed = {"max_completion_tokens": body["max_tokens"]} if "max_tokens" in rejected else {}
    return {name: value for name, value in body.items() if name not in rejected} | renamed


def _reply(response: bytes) -> Reply:
    completion = msgspec.convert(json.loads(response), _Completion)
    choice, usage = completion.choices[0], completion.usage or _Usage()
    if choice.finish_reason in ("error", "abort"):
        raise ValueError("the server gave up")
    message = choice.message
    text = message.refusal or message.content or ""
    if isinstance(text, list):
        text = "".join(str(part.get("text", "")) for part in text)
    if reasoning := message.reasoning_content or message.reasoning:
        text = f"<think>{reasoning}</think>{text}"
    ending = "refused" if message.refusal else _ENDINGS.get(choice.finish_reason, "finished")
    return Reply(text, ending, usage.prompt_tokens or 0, usage.completion_tokens or 0)
