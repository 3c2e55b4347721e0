"""One request to a Chat Completions API, and its reply."""

import json
import os
from dataclasses import dataclass
from textwrap import shorten
from typing import Any, Literal

import openai

from teachback.config.outside import LanguageModel
from teachback.config.secrets import PUBLIC, with_variables
from teachback.errors import UserError

Request = dict[str, Any]  # its JSON body

# The client waits as `Retry-After` says. Without that, these outlast a limit for each minute.
_RETRIES = 12
_BLOCKED = ("content_filter", "invalid_prompt")  # codes of an error that is about one line's text
_BROKEN_OFF = ("error", "abort")  # finish reasons of gateways and vLLM
_SHORTEST_KEY = 8  # what local servers take for one, such as `none`, may be a word of a reply
_BYTES_A_TOKEN = 3


@dataclass(frozen=True)
class Reply:
    text: str
    ending: Literal["whole", "cut", "refused"]
    tokens: int  # of the request and the reply, with any reasoning
    model: str  # as the server names it, which may add a version


class ChatClient:
    def __init__(self, settings: LanguageModel) -> None:
        self._settings = settings
        self._key = os.environ.get(settings.key_variable, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise UserError(f"{settings.key_variable} has characters that no key has; set it again")
        self._client = openai.OpenAI(
            base_url=with_variables(settings.api).removesuffix(PUBLIC),
            api_key=self._key or "none",  # or it would send OPENAI_API_KEY, to any host
            max_retries=_RETRIES,
            http_client=openai.DefaultHttpxClient(follow_redirects=False),  # `plan` names the host
        )

    def send(self, request: Request) -> Reply:
        try:
            completion = self._client.chat.completions.create(
                model=request["model"], messages=request["messages"], extra_body=request
            )
            return self._read(completion, request)
        except openai.APIStatusError as error:
            if error.code in _BLOCKED:
                return Reply("", "refused", 0, request["model"])
            fault = self._explained(error)
        except openai.APIConnectionError:
            fault = "does not answer; check the address, and that its server is running"
        except (AttributeError, IndexError, TypeError, ValueError):  # the client checks nothing
            fault = "sent no finished chat completion; check the address, which often ends in /v1"
        raise UserError(f"{self._settings.api} {fault}. The replies so far are kept")

    def _read(self, completion: Any, request: Request) -> Reply:
        choice = completion.choices[0]
        if choice.finish_reason in _BROKEN_OFF:
            raise ValueError(choice.finish_reason)
        text = choice.message.content or choice.message.refusal or ""
        if isinstance(text, list):  # Mistral's, in which reasoning is a part of its own
            text = "".join(part.get("text", "") for part in text)
        text = self._without_key(text.encode(errors="replace").decode())
        is_refused = choice.message.refusal or choice.finish_reason == "content_filter"
        size = len((json.dumps(request["messages"], ensure_ascii=False) + text).encode())
        return Reply(
            text,
            "refused" if is_refused else "cut" if choice.finish_reason == "length" else "whole",
            (completion.usage and completion.usage.total_tokens) or size // _BYTES_A_TOKEN,
            completion.model or request["model"],
        )

    def _explained(self, error: openai.APIStatusError) -> str:
        if error.status_code == 401:  # its message may quote part of the key
            fault = "refuses the key in" if self._key else "needs a key; put it in"
            return f"{fault} the environment variable {self._settings.key_variable}"
        said = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
        remedy = (
            "Run again later, or lower runtime.api_requests_at_once"
            if error.status_code == 429 or error.status_code >= 500
            else "Check `api`, `model` and `options`, where null leaves an option out"
        )
        said = shorten(self._without_key(str(said)), 300)
        return f"answered {error.status_code}: {said.rstrip('.')}. {remedy}"

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "***") if len(self._key) >= _SHORTEST_KEY else text
