"""The routes of LibreTranslate's API, over one export."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Annotated, Any, Literal
from urllib.parse import parse_qsl

import pycld2
from aiohttp import web
from aiohttp.http import HttpProcessingError
from babel import Locale
from pydantic import BaseModel, Field, ValidationError, model_validator

from teachback.api import Translator
from teachback.config.languages import Direction
from teachback.corpus.language_id.names import means
from teachback.corpus.normalisation import normalise
from teachback.errors import UserError
from teachback.formats.html import read_html
from teachback.formats.pieces import LETTER
from teachback.formats.plain import read_lines
from teachback.serving.batching import Batcher
from teachback.serving.loopback import local_callers_only
from teachback.serving.passages import lines_in, put_back
from teachback.translation.text.spans import MARK

MOST_TEXTS = 1000  # in one request
MOST_REQUESTS = 1000  # at once
SECONDS_TO_SEND = 30  # a request
_BYTES_OF_A_CHARACTER = 12  # at most: an emoji, escaped in JSON or in a form
_BYTES_BESIDES_THE_TEXT = 16_384
_AUTO = "auto"
_LONGEST_CODE = 35
# aiohttp has no one error for a body that is badly compressed, or a form that is malformed.
_BROKEN_BODY = (
    *(web.RequestPayloadError, HttpProcessingError),
    *(ValueError, LookupError, AssertionError, RuntimeError),
)


class _Query(BaseModel):
    """Other keys, such as api_key, are ignored."""

    q: str | list[str]
    source: str = _AUTO
    target: str = ""
    format: Literal["text", "html"] = "text"
    alternatives: Annotated[int, Field(ge=0, le=100)] = 0

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {key: value for key, value in given.items() if value is not None}

    @property
    def texts(self) -> list[str]:
        return [self.q] if isinstance(self.q, str) else self.q


def make_app(translator: Translator, max_characters: int, cores: int, host: str) -> web.Application:
    service = _Service(translator, max_characters, cores)
    middlewares = [_errors_as_json, local_callers_only(host)]
    app = web.Application(middlewares=middlewares, client_max_size=service.max_bytes)
    app.router.add_post("/translate", service.translate)
    app.router.add_post("/detect", service.detect)
    app.router.add_get("/languages", service.languages)
    app.router.add_post("/languages", service.languages)  # as older clients ask
    app.router.add_get("/frontend/settings", service.settings)
    app.router.add_get("/health", service.health)
    return app


@web.middleware
async def _errors_as_json(
    request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
) -> web.StreamResponse:
    try:
        return await handler(request)
    except UserError as error:
        response = web.json_response({"error": str(error)}, status=400)
    except web.HTTPError as error:
        response = web.json_response({"error": error.text}, status=error.status)
    if request.content.exception() or not request.content.at_eof():  # no request can follow it
        response.force_close()
    return response


class _Service:
    def __init__(self, translator: Translator, max_characters: int, cores: int) -> None:
        self._directions = list(map(Direction, translator.directions))
        self._batcher = Batcher(translator, batches_at_once=cores)
        self._max_characters, self._requests = max_characters, 0
        self.max_bytes = max_characters * _BYTES_OF_A_CHARACTER + _BYTES_BESIDES_THE_TEXT

    async def translate(self, request: web.Request) -> web.Response:
        if self._requests >= MOST_REQUESTS:
            raise web.HTTPTooManyRequests(text=f"{MOST_REQUESTS} requests are waiting; try later")
        self._requests += 1
        try:
            query = await self._read(request)
            answers = await self._answers(query)
        finally:
            self._requests -= 1
        if isinstance(query.q, str):
            return web.json_response({key: values[0] for key, values in answers.items()})
        return web.json_response(answers)

    async def detect(self, request: web.Request) -> web.Response:
        """Among the languages that it translates from."""
        text = " ".join((await self._read(request)).texts)
        return web.json_response([_detect(text, [each.source for each in self._directions])])

    async def languages(self, _: web.Request) -> web.Response:
        codes = sorted({code for each in self._directions for code in each.languages})
        return web.json_response(
            [
                _named(code) | {"targets": [x.target for x in self._directions if x.source == code]}
                for code in codes
            ]
        )

    async def settings(self, _: web.Request) -> web.Response:
        source, target = map(_named, self._directions[0].languages)
        return web.json_response(
            {
                "charLimit": self._max_characters,
                "frontendTimeout": 500,
                "apiKeys": False,
                "keyRequired": False,
                "suggestions": False,
                "filesTranslation": False,
                "supportedFilesFormat": [],
                "language": {"source": source, "target": target},
            }
        )

    async def health(self, _: web.Request) -> web.Response:
        return web.json_response({"status": "ok"})

    async def _read(self, request: web.Request) -> _Query:
        """From JSON, a form, or the address."""
        if (request.content_length or 0) > self.max_bytes:  # before any of it is read
            raise self._too_large()
        try:
            async with asyncio.timeout(SECONDS_TO_SEND):
                if request.content_type == "application/json":
                    query = _Query.model_validate_json(await request.read())
                else:
                    query = _Query.model_validate(await _form(request))
        except TimeoutError:
            raise web.HTTPRequestTimeout(text=f"send it within {SECONDS_TO_SEND} s") from None
        except ValidationError as error:
            first = error.errors()[0]
            raise UserError(f"{next(iter(first['loc']), 'the body')}: {first['msg']}") from None
        except _BROKEN_BODY:
            raise UserError("the body is neither JSON nor a form in UTF-8") from None
        if len(query.texts) > MOST_TEXTS or sum(map(len, query.texts)) > self._max_characters:
            raise self._too_large()
        return query

    def _too_large(self) -> web.HTTPError:
        limits = f"{self._max_characters:,} characters in {MOST_TEXTS:,} texts"
        return web.HTTPRequestEntityTooLarge(
            self.max_bytes, 0, text=f"a request may hold up to {limits}; send it in parts"
        )

    async def _answers(self, query: _Query) -> dict[str, list[Any]]:
        """Each key of the response, with its value for each text."""
        texts = list(map(read_html if query.format == "html" else read_lines, query.texts))
        lines = list(map(lines_in, texts))
        every = [line for own in lines for line in own]
        direction, detected = self._direction(query, [MARK.sub(" ", " ".join(x)) for x in lines])
        found = iter(await self._batcher.review(every, direction, query.alternatives + 1))
        answers: dict[str, list[Any]] = {"translatedText": [], "flags": [], "alternatives": []}
        for contents, own in zip(texts, lines, strict=True):
            reviewed, versions = [next(found) for _ in own], []
            for rank in range(max((len(each.n_best) for each in reviewed), default=1)):
                put_back(contents, reviewed, rank)
                versions.append(contents.saved().decode())
            best, *others = dict.fromkeys(versions)
            answers["translatedText"].append(best)
            answers["flags"].append(sorted({flag for each in reviewed for flag in each.flags}))
            answers["alternatives"].append(others)
        if not query.alternatives:
            del answers["alternatives"]
        return answers | ({"detectedLanguage": [detected] * len(texts)} if detected else {})

    def _direction(
        self, query: _Query, texts: list[str]
    ) -> tuple[Direction, dict[str, Any] | None]:
        if (exact := Direction((query.source, query.target))) in self._directions:
            return exact, None
        fitting = [
            each
            for each in self._directions
            if _is(query.target, each.target)
            and (query.source == _AUTO or _is(query.source, each.source))
        ]
        if not fitting:
            listed = ", ".join(map(str, self._directions))
            raise UserError(f"give a source and a target that this service has: {listed}")
        if query.source != _AUTO:
            return fitting[0], None
        sources, whole = [each.source for each in fitting], " ".join(texts)
        detected = _detect(whole, sources)
        if LETTER.search(whole) and not detected["confidence"]:
            raise UserError(
                f"the text does not seem to be in {' or '.join(sources)}; if it is, give source"
            )
        return next(x for x in fitting if x.source == detected["language"]), detected


async def _form(request: web.Request) -> dict[str, Any]:
    """A `q` that is given several times is a list."""
    fields: list[tuple[str, Any]] = list(request.query.items())
    if request.content_type == "application/x-www-form-urlencoded":
        # aiohttp would put U+FFFD for an escape that does not decode.
        body, charset = (await request.text()).rstrip(), request.charset or "utf-8"
        fields += parse_qsl(body, keep_blank_values=True, encoding=charset, errors="strict")
    else:
        fields += (await request.post()).items()
    texts = [value for key, value in fields if key == "q"]
    return dict(fields) | ({"q": texts} if len(texts) > 1 else {})


def _is(asked: str, language: str) -> bool:
    """Clients write ha, hau or ha-NG."""
    return len(asked) <= _LONGEST_CODE and means(asked, language)


def _detect(text: str, languages: list[str]) -> dict[str, Any]:
    """The confidence is 0 unless most of the text is in one of the languages."""
    with suppress(pycld2.error):
        found = pycld2.detect(normalise(text), isPlainText=True, bestEffort=True)
        _, code, percent, _ = found[2][0]
        if language := next((each for each in languages if means(code, each)), None):
            return {"confidence": float(percent), "language": language}
    return {"confidence": 0.0, "language": languages[0]}


def _named(code: str) -> dict[str, Any]:
    return {"code": code, "name": Locale("en").languages.get(code, code)}
