"""The routes of LibreTranslate's API, over one export, and the page that uses them."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import parse_qsl

import pycld2
from aiohttp import web
from aiohttp.http import HttpProcessingError
from babel import Locale
from pydantic import BaseModel, Field, InstanceOf, ValidationError, model_validator

from teachback.api import Translator
from teachback.config.languages import Direction
from teachback.corpus.language_id.names import means
from teachback.corpus.normalisation import normalise
from teachback.errors import UserError
from teachback.formats.html import read_html
from teachback.formats.original import Original
from teachback.formats.pieces import LETTER
from teachback.formats.plain import read_lines
from teachback.formats.suffixes import SUFFIXES, translated_name
from teachback.formats.word_direction import is_right_to_left
from teachback.serving import downloads, uploads
from teachback.serving.access import Access
from teachback.serving.batcher import Batcher
from teachback.serving.passages import lines_in, put_back
from teachback.translation.text.spans import MARK

MOST_TEXTS = 1000  # in one request
MOST_REQUESTS = 1000  # at once
MOST_DOCUMENTS = 16  # at once, of which all but two wait on disk
SECONDS_TO_SEND = 30  # a request
_DOCUMENT_TO_TEXT = 20  # how many times as many characters and seconds a document is allowed
_BYTES_OF_A_CHARACTER = 12  # at most: an emoji, escaped in JSON or in a form
_BYTES_BESIDES_THE_TEXT = 16_384
_AUTO = "auto"
_LONGEST_CODE = 35
# aiohttp has no one error for a body that is badly compressed, or a form that is malformed.
_BROKEN_BODY = (
    *(web.RequestPayloadError, HttpProcessingError),
    *(ValueError, LookupError, AssertionError, RuntimeError),
)
_PAGE = Path(__file__).with_name("page")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class _Fields(BaseModel):
    """Other keys are ignored."""

    source: str = _AUTO
    target: str = ""
    api_key: Any = None

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {key: value for key, value in given.items() if value is not None}


class _FileQuery(_Fields):
    file: InstanceOf[web.FileField]
    memory: InstanceOf[web.FileField] | None = None  # a corrected review sheet
    encoding: str = ""
    column: str = ""
    sheet: str = ""


class _Query(_Fields):
    q: str | list[str]
    format: Literal["text", "html"] = "text"
    alternatives: Annotated[int, Field(ge=0, le=100)] = 0

    @property
    def texts(self) -> list[str]:
        return [self.q] if isinstance(self.q, str) else self.q


F = TypeVar("F", bound=_Fields)


def make_app(
    translator: Translator, max_characters: int, cores: int, access: Access
) -> web.Application:
    service = _Service(translator, max_characters, cores, access)
    middlewares = [_errors_as_json, access.guard]
    app = web.Application(middlewares=middlewares, client_max_size=service.max_bytes)
    app.on_response_prepare.extend([access.let_pages_read, _add_headers])
    app.router.add_get("/", _page)
    app.router.add_static("/page", _PAGE)
    app.router.add_post("/translate", service.translate)
    app.router.add_post("/translate_file", service.translate_file)
    app.router.add_get(downloads.ROUTE, service.downloads.send)
    app.router.add_post("/detect", service.detect)
    app.router.add_get("/languages", service.languages)
    app.router.add_post("/languages", service.languages)  # as older clients ask
    app.router.add_get("/frontend/settings", service.settings)
    app.router.add_get("/health", service.health)
    return app


async def _page(_: web.Request) -> web.FileResponse:
    return web.FileResponse(_PAGE / "index.html")


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)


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


class _Places:
    """Refuses a request when as many as it has places for are under way."""

    def __init__(self, most: int, what: str) -> None:
        self._free, self._refusal = most, f"{most} {what} are waiting; try later"

    @contextmanager
    def taken(self) -> Iterator[None]:
        if not self._free:
            raise web.HTTPTooManyRequests(text=self._refusal)
        self._free -= 1
        try:
            yield
        finally:
            self._free += 1


class _Service:
    def __init__(
        self, translator: Translator, max_characters: int, cores: int, access: Access
    ) -> None:
        self._translator, self._access = translator, access
        self._directions = list(map(Direction, translator.directions))
        self._batcher = Batcher(translator, batches_at_once=cores)
        self._requests = _Places(MOST_REQUESTS, "requests")
        self._documents = _Places(MOST_DOCUMENTS, "documents")
        self._in_memory = asyncio.Semaphore(2)
        self._max_characters = max_characters
        self.max_bytes = max_characters * _BYTES_OF_A_CHARACTER + _BYTES_BESIDES_THE_TEXT
        self.downloads = downloads.Downloads()

    async def translate(self, request: web.Request) -> web.Response:
        with self._requests.taken():
            query = await self._read_texts(request)
            answers = await self._answers(query)
        if isinstance(query.q, str):
            return web.json_response({key: values[0] for key, values in answers.items()})
        return web.json_response(answers)

    async def translate_file(self, request: web.Request) -> web.Response:
        request = request.clone(client_max_size=uploads.MOST_BYTES)
        with self._documents.taken(), uploads.upload_folder() as folder:
            seconds = SECONDS_TO_SEND * _DOCUMENT_TO_TEXT
            query = await self._read(request, _FileQuery, seconds, uploads.TOO_LARGE)
            async with self._in_memory:
                paths, summary = await self._translated_files(query, folder)
        is_behind_tls = request.headers.get("X-Forwarded-Proto") == "https"
        origin = f"{'https' if is_behind_tls else 'http'}://{request.host}"
        return web.json_response({key: origin + path for key, path in paths.items()} | summary)

    async def detect(self, request: web.Request) -> web.Response:
        """Among the languages that it translates from."""
        text = " ".join((await self._read_texts(request)).texts)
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
        directions = [
            {
                side: _named(code) | {"dir": "rtl" if is_right_to_left(code) else "ltr"}
                for side, code in (("source", each.source), ("target", each.target))
            }
            for each in self._directions
        ]
        return web.json_response(
            {
                "charLimit": self._max_characters,
                "frontendTimeout": 500,
                "apiKeys": self._access.key is not None,
                "keyRequired": self._access.key is not None,
                "suggestions": False,
                "filesTranslation": True,
                "supportedFilesFormat": SUFFIXES,
                "language": directions[0],
                "directions": directions,  # these two are for our own page
                "fileLimit": uploads.MOST_BYTES,
            }
        )

    async def health(self, _: web.Request) -> web.Response:
        return web.json_response({"status": "ok"})

    async def _read_texts(self, request: web.Request) -> _Query:
        limits = f"{self._max_characters:,} characters in {MOST_TEXTS:,} texts"
        refusal = f"a request may hold up to {limits}; send it in parts"
        query = await self._read(request, _Query, SECONDS_TO_SEND, refusal)
        if len(query.texts) > MOST_TEXTS or sum(map(len, query.texts)) > self._max_characters:
            raise _too_large(refusal)
        return query

    async def _read(self, request: web.Request, kind: type[F], seconds: float, if_large: str) -> F:
        """From JSON, a form, or the address."""
        if (request.content_length or 0) > request.client_max_size:  # before any of it is read
            raise _too_large(if_large)
        try:
            async with asyncio.timeout(seconds):
                if request.content_type == "application/json":
                    query = kind.model_validate_json(await request.read())
                else:
                    query = kind.model_validate(await _form(request))
        except TimeoutError:
            raise web.HTTPRequestTimeout(text=f"send it within {seconds} s") from None
        except ValidationError as error:
            first = error.errors()[0]
            cause = "send a file, in a multipart form" if "FileField" in first["msg"] else None
            field = next(iter(first["loc"]), "the body")
            raise UserError(f"{field}: {cause or first['msg']}") from None
        except _BROKEN_BODY:
            raise UserError("the body is neither JSON nor a form in UTF-8") from None
        self._access.require_key(query.api_key)
        return query

    async def _translated_files(
        self, query: _FileQuery, folder: Path
    ) -> tuple[dict[str, str], dict[str, Any]]:
        """The paths to download, and what became of the document's text."""
        path = await asyncio.to_thread(uploads.save_upload, query.file, folder)
        options = (each.strip() or None for each in (query.encoding, query.column, query.sheet))
        original = Original(path, self._fitting(query)[0], *options)
        contents = await asyncio.to_thread(uploads.contents_of, original)
        direction, _ = self._direction(query, lines := lines_in(contents))
        if direction != original.direction:  # the language was to be detected
            original = replace(original, direction=direction)
            lines = lines_in(contents := await asyncio.to_thread(uploads.contents_of, original))
        if sum(map(len, lines)) > (most := self._max_characters * _DOCUMENT_TO_TEXT):
            raise _too_large(f"a document may have up to {most:,} characters; send it in parts")

        translator = self._translator
        if query.memory:
            sheet = await asyncio.to_thread(uploads.save_sheet, query.memory, folder)
            translator = await asyncio.to_thread(translator.with_memory, sheet)
        found = await self._batcher.review_document(lines, direction, translator)
        tally = await asyncio.to_thread(put_back, contents, found)
        document = await asyncio.to_thread(contents.saved)
        review = await asyncio.to_thread(uploads.review_sheet, tally, direction, folder)
        name = translated_name(path, *direction.languages)
        return {
            "translatedFileUrl": self.downloads.add(name, document),
            "reviewSheetUrl": self.downloads.add(f"{Path(name).stem}.review.xlsx", review),
        }, uploads.summary(tally)

    async def _answers(self, query: _Query) -> dict[str, list[Any]]:
        """Each key of the response, with its value for each text."""
        texts = list(map(read_html if query.format == "html" else read_lines, query.texts))
        lines = list(map(lines_in, texts))
        every = [line for own in lines for line in own]
        direction, detected = self._direction(query, every)
        found = iter(await self._batcher.review(every, direction, query.alternatives + 1))
        answers: dict[str, list[Any]] = {
            key: [] for key in ("translatedText", "flags", "approved", "alternatives")
        }
        for contents, own in zip(texts, lines, strict=True):
            reviewed, versions = [next(found) for _ in own], []
            for rank in range(max((len(each.n_best) for each in reviewed), default=1)):
                put_back(contents, reviewed, rank)
                versions.append(contents.saved().decode())
            best, *others = dict.fromkeys(versions)
            answers["translatedText"].append(best)
            answers["flags"].append(sorted({flag for each in reviewed for flag in each.flags}))
            answers["approved"].append(bool(reviewed) and all(x.is_approved for x in reviewed))
            answers["alternatives"].append(others)
        if not query.alternatives:
            del answers["alternatives"]
        return answers | ({"detectedLanguage": [detected] * len(texts)} if detected else {})

    def _fitting(self, query: _Fields) -> list[Direction]:
        if (exact := Direction((query.source, query.target))) in self._directions:
            return [exact]
        fitting = [
            each
            for each in self._directions
            if _is(query.target, each.target)
            and (query.source == _AUTO or _is(query.source, each.source))
        ]
        if not fitting:
            listed = ", ".join(map(str, self._directions))
            raise UserError(f"give a source and a target that this service has: {listed}")
        return fitting

    def _direction(
        self, query: _Fields, lines: list[str]
    ) -> tuple[Direction, dict[str, Any] | None]:
        fitting = self._fitting(query)
        if query.source != _AUTO:
            return fitting[0], None
        sources, whole = [each.source for each in fitting], MARK.sub(" ", " ".join(lines))
        detected = _detect(whole, sources)
        if LETTER.search(whole) and not detected["confidence"]:
            raise UserError(
                f"the text does not seem to be in {' or '.join(sources)}; if it is, give source"
            )
        return next(x for x in fitting if x.source == detected["language"]), detected


def _too_large(refusal: str) -> web.HTTPError:
    return web.HTTPRequestEntityTooLarge(0, 0, text=refusal)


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
