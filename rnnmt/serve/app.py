"""The routes."""

import asyncio
import hmac
import json
from collections.abc import Sequence
from typing import Any
from urllib.parse import parse_qsl

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from rnnmt.errors import RnnmtError
from rnnmt.serve.batcher import Batcher, QueueFull, Work
from rnnmt.serve.html import Page
from rnnmt.serve.models import MOST_ALTERNATIVES, Model, Models

MOST_BYTES = 1_000_000
_MOST_TEXTS = 10_000
_BODY_SECONDS = 20
_SHORT = 2000  # characters; longer requests have a queue of their own, so that they hold up no short one


def _json(content: object, status: int = 200) -> Response:
    return Response(json.dumps(content), status, media_type="application/json")


async def _body(request: Request) -> bytes:
    too_large = HTTPException(413, f"the request is above {MOST_BYTES:,} bytes: send it in parts")
    if int(request.headers.get("content-length", 0)) > 16 * MOST_BYTES:
        raise too_large
    chunks, size = [], 0
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            async for (
                chunk
            ) in request.stream():  # to its end, or a client that is still sending sees no answer
                size += len(chunk)
                chunks += [chunk] if size <= MOST_BYTES else []
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(400, "the request did not arrive whole") from None
    if size > MOST_BYTES:
        raise too_large
    return b"".join(chunks)


async def _parameters(request: Request) -> dict[str, Any]:
    """From the query string, and from JSON or a form."""
    body, kind = await _body(request), request.headers.get("content-type", "").lower()
    try:
        pairs: list[tuple[str, Any]] = parse_qsl(request.url.query, True, errors="strict")
        content = {}
        if kind.startswith("multipart/"):

            async def replay() -> dict[str, Any]:
                return {"type": "http.request", "body": body}

            async with Request(request.scope, replay).form(max_files=0) as form:
                pairs += form.multi_items()
        elif body.lstrip().startswith(b"{") or (body and "json" in kind):
            content = json.loads(body)
        else:
            pairs += parse_qsl(body.decode(), True, errors="strict")
    except (ValueError, RecursionError):
        raise HTTPException(400, "the request is not valid JSON, or a form in UTF-8") from None
    if not isinstance(content, dict):
        raise HTTPException(400, "the request must be a JSON object")
    texts = [value for name, value in pairs if name == "q"]
    return dict(pairs) | ({"q": texts} if len(texts) > 1 else {}) | content


def _string(parameters: dict[str, Any], name: str, default: str | None = None) -> str:
    value = parameters.get(name) or default
    if not isinstance(value, str):
        raise HTTPException(400, f"{name} is missing, or is not a string")
    return value


def _texts(parameters: dict[str, Any]) -> list[str]:
    given = parameters.get("q")
    texts: list[Any] = given if isinstance(given, list) else [given]
    if not all(isinstance(text, str) for text in texts):
        raise HTTPException(400, "q is missing, or is not a string or a list of strings")
    if len(texts) > _MOST_TEXTS:
        raise HTTPException(413, f"q has over {_MOST_TEXTS:,} texts: send it in parts")
    return texts


class Service:
    def __init__(self, models: Models, keys: Sequence[str] | None, most_waiting: int) -> None:
        self._models = models
        self._keys = keys
        self._short, self._long = Batcher(most_waiting), Batcher(max(1, most_waiting // 16))

    async def _checked(self, request: Request) -> dict[str, Any]:
        parameters = await _parameters(request)
        given = str(parameters.get("api_key") or "").encode(errors="replace")
        if self._keys is not None and not any(hmac.compare_digest(given, key.encode()) for key in self._keys):
            raise HTTPException(403, "the API key is missing or wrong")
        return parameters

    async def translate(self, request: Request) -> Response:
        parameters = await self._checked(request)
        texts, source, target = (
            _texts(parameters),
            _string(parameters, "source"),
            _string(parameters, "target"),
        )
        form, count = _string(parameters, "format", "text"), str(parameters.get("alternatives") or 0)
        if form not in ("text", "html"):
            raise HTTPException(400, "format must be text or html")
        if not (count.isascii() and count.isdigit() and len(count) < 10):
            raise HTTPException(400, "alternatives must be a whole number from 0")
        long = sum(map(len, texts)) + 20 * len(texts) > _SHORT

        def prepare() -> tuple[list[Page], list[str], list[dict[str, Any]]]:
            pages = list(map(Page, texts)) if form == "html" else []
            plain = [page.text for page in pages] or texts
            among = self._models.into(target)
            return pages, plain, [self._models.detect(text, among)[0] for text in plain if source == "auto"]

        pages, plain, detected = await asyncio.to_thread(prepare) if long else prepare()
        codes = [each["language"] for each in detected] if source == "auto" else [source] * len(texts)
        by_code = {code: self._models.between(code, target) for code in {*codes, source} - {"auto"}}
        models = [by_code[code] for code in codes]

        def finished(index: int, text: str) -> str:
            return pages[index].with_text(text) if pages else text

        best = await self._each(models, "translate", plain, long)
        answer: dict[str, list[Any]] = {"translatedText": [finished(*each) for each in enumerate(best)]}
        if int(count):
            answer["alternatives"] = [
                [finished(index, text) for text in others if text != best[index]][
                    : min(int(count), MOST_ALTERNATIVES)
                ]
                for index, others in enumerate(await self._each(models, "alternatives", plain, long))
            ]
        answer |= {"detectedLanguage": detected} if source == "auto" else {}
        return _json(
            answer if isinstance(parameters["q"], list) else {key: each[0] for key, each in answer.items()}
        )

    async def _each(
        self, models: Sequence[Model], method: str, texts: Sequence[str], long: bool
    ) -> list[Any]:
        """Each text's result from its own model."""
        results = {}
        for model in set(models):
            work: Work = getattr(model, method)
            own = [text for text, its in zip(texts, models, strict=True) if its is model]
            results[model] = iter(await (self._long if long else self._short).submit(work, own))
        return [next(results[model]) for model in models]

    async def detect(self, request: Request) -> Response:
        return _json(self._models.detect(" ".join(_texts(await self._checked(request)))))

    async def languages(self, request: Request) -> Response:
        return _json(self._models.languages())

    async def health(self, request: Request) -> Response:
        return _json({"status": "ok"})


async def _error(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _json({"error": error.detail}, error.status_code)
    if isinstance(error, QueueFull):
        return _json({"error": "too many requests are waiting: try again shortly"}, 429)
    return (
        _json({"error": str(error)}, 400)
        if isinstance(error, RnnmtError)
        else _json({"error": "internal error"}, 500)
    )


def application(
    models: Models, keys: Sequence[str] | None, origins: Sequence[str], most_waiting: int
) -> Starlette:
    service = Service(models, keys, most_waiting)
    routes = [
        Route(path + slash, handler, methods=methods)
        for path, handler, methods in (
            ("/translate", service.translate, ["POST"]),
            ("/detect", service.detect, ["POST"]),
            ("/languages", service.languages, ["GET", "POST"]),
            ("/health", service.health, ["GET"]),
        )
        for slash in ("", "/")
    ]
    cors = [Middleware(CORSMiddleware, origins, ["GET", "POST"], ["Content-Type"])] if origins else []
    handlers = dict.fromkeys((HTTPException, QueueFull, RnnmtError, Exception), _error)
    return Starlette(routes=routes, middleware=cors, exception_handlers=handlers)
