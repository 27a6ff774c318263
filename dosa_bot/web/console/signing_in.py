"""The way in and out, for those who come with the token."""

import re

from pydantic import BaseModel
from starlette.responses import JSONResponse, RedirectResponse, Response

from dosa_bot.web.console.access import SESSION_COOKIE, SESSION_SECONDS, Door
from dosa_bot.web.console.visit import Visit

# `//host` and `/\host` lead to another site, and a browser drops a tab from between the two.
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


class _SignIn(BaseModel):
    name: str
    token: str = ""
    ticket: str = ""


async def page(door: Door, visit: Visit) -> Response:
    onward = visit.asked("next") if _OWN_PATH.fullmatch(visit.asked("next")) else "/"
    if visit.user:
        # With no fragment of its own, the new address would inherit the link's ticket.
        return RedirectResponse(f"{onward}#", 303)
    return await visit.page("sign_in.html", onward=onward, takes_token=door.takes_token)


async def sign_in(door: Door, visit: Visit) -> Response:
    form = await visit.form(_SignIn)
    response = JSONResponse({})
    response.set_cookie(
        SESSION_COOKIE,
        door.sign_in(form.name, form.token, form.ticket),
        max_age=SESSION_SECONDS,
        httponly=True,
        samesite="lax",
        # TLS ends at a proxy, so only the browser knows of it.
        secure=visit.request.headers.get("origin", "").startswith("https:"),
    )
    return response


async def sign_out(_: Visit) -> Response:
    response = JSONResponse({"go": "/sign-in"})
    response.delete_cookie(SESSION_COOKIE)
    return response
