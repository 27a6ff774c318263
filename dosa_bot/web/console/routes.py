"""The console's addresses, and what every request to them passes through."""

import logging
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from urllib.parse import quote

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Route
from starlette.staticfiles import StaticFiles

from dosa_bot.errors import DosaError, Unexpected, UnknownServer
from dosa_bot.servers.knowledge.library import Library
from dosa_bot.servers.knowledge.refusals import GitFailed, NotSaved, TooLarge, UnknownRevision
from dosa_bot.servers.perf.history.tool import Historian
from dosa_bot.store.audit import AuditLog
from dosa_bot.web.console import changes, pages, signing_in
from dosa_bot.web.console.access import Door
from dosa_bot.web.console.ask import AskPage
from dosa_bot.web.console.refusals import Refusal, SignedOut
from dosa_bot.web.console.timeline import timeline
from dosa_bot.web.console.visit import Visit

log = logging.getLogger(__name__)

Handler = Callable[[Visit], Awaitable[Response]]

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_STATUSES = {
    UnknownServer: 404,
    UnknownRevision: 404,
    TooLarge: 413,
    NotSaved: 500,
    GitFailed: 500,
    Unexpected: 500,
}


def console_routes(
    door: Door, library: Library, audit: AuditLog, historian: Historian, ask: AskPage | None = None
) -> list[BaseRoute]:
    def route(method: str, path: str, handler: Handler, is_public: bool = False) -> Route:
        async def endpoint(request: Request) -> Response:
            response = await _answer(Visit(request, library), door, handler, is_public)
            response.headers.update(_HEADERS | {"Cache-Control": "no-store"})
            return response

        return Route(path, endpoint, methods=[method])

    files = StaticFiles(directory=Path(__file__).with_name("static"))

    async def static(request: Request) -> Response:
        response = await files.get_response(request.path_params["file"], request.scope)
        response.headers.update(_HEADERS | {"Cache-Control": "no-cache"})
        return response

    return [
        Route("/static/{file}", static),
        route("GET", "/sign-in", partial(signing_in.page, door), is_public=True),
        route("POST", "/sign-in", partial(signing_in.sign_in, door), is_public=True),
        route("POST", "/sign-out", signing_in.sign_out, is_public=True),
        route("GET", "/", pages.overview),
        route("GET", "/notes/{server}", pages.overview),
        route("GET", "/notes/{server}/{stem}", pages.document),
        route("GET", "/notes/{server}/{stem}/history", pages.history),
        route("GET", "/new", pages.new_note),
        route("GET", "/search", pages.search),
        route("GET", "/timeline/{server}", partial(timeline, historian)),
        route("GET", "/audit", partial(pages.audit, audit)),
        route("POST", "/outline", changes.outline),
        route("POST", "/save", changes.save),
        route("POST", "/restore", changes.restore),
        route("POST", "/delete", changes.delete),
        route("POST", "/import", changes.import_file),
        *(route(*each) for each in (ask.routes() if ask else [])),
    ]


async def _answer(visit: Visit, door: Door, handler: Handler, is_public: bool) -> Response:
    request = visit.request
    try:
        door.check(request)
        visit.user, visit.can_sign_out = door.who(request) or "", not door.named_by_proxy(request)
        if visit.user or is_public:
            return await handler(visit)
        if request.method == "POST":
            raise SignedOut
        wanted = (request.scope["raw_path"] + b"?" + request.scope["query_string"]).removesuffix(b"?")
        return RedirectResponse(f"/sign-in?next={quote(wanted)}", 303)
    except DosaError as error:
        return await _refuse(visit, error)
    except ClientDisconnect:
        return Response(status_code=400)
    except Exception:
        log.exception("The console failed at %s %r", request.method, request.scope["path"])
        return await _refuse(visit, Unexpected())


async def _refuse(visit: Visit, error: DosaError) -> Response:
    status = error.status if isinstance(error, Refusal) else _STATUSES.get(type(error), 400)
    message = error.say(visit.language)
    if visit.request.method == "POST":
        return JSONResponse({"message": message}, status)
    return await visit.page("refusal.html", status, message=message)
