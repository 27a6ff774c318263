"""What the pages' script sends: drafts, saves, restores, deletions and files."""

from pydantic import BaseModel
from starlette.responses import JSONResponse, Response

from dosa_bot.servers.knowledge.formats.files import MAX_BYTES, Source, check_size
from dosa_bot.servers.knowledge.formats.text import decode
from dosa_bot.servers.knowledge.importing import draft_of
from dosa_bot.servers.knowledge.names import stem_from
from dosa_bot.servers.knowledge.refusals import AlreadyThere, StaleSave, TooLarge
from dosa_bot.units import size
from dosa_bot.web.console.refusals import Garbled, NameTaken, NoTitle, Outdated, WouldReplace
from dosa_bot.web.console.visit import Visit, address_of


class _Change(BaseModel):
    name: str
    version: str  # The one that the page showed
    revision: str = ""


async def outline(visit: Visit) -> Response:
    tree = await visit.library.preview(await _draft(visit), visit.asked("stem"))
    return JSONResponse({"html": await visit.draw("outline.html", tree=tree)})


async def save(visit: Visit) -> Response:
    """A new note that was given no name takes its first heading's."""
    library, text, stem = visit.library, await _draft(visit), visit.asked("stem").strip()
    if not stem:
        sections = (await library.preview(text)).sections
        stem = next((stem_from(each.title) for each in sections if each.line != each.body_line), "")
    if not stem:
        raise NoTitle
    name = f"{visit.asked('server')}/{stem}"
    try:
        saved = await library.save(name, text, based_on=visit.asked("version") or None, author=visit.user)
    except StaleSave as stale:
        if visit.asked("new"):
            raise NameTaken(**stale.values) from None
        html = await visit.draw("conflict.html", stale=stale)
        return JSONResponse({"message": stale.say(visit.language), "html": html}, 409)
    return JSONResponse({"name": saved.name, "version": saved.version, "address": address_of(saved.name)})


async def restore(visit: Visit) -> Response:
    form = await visit.form(_Change)
    try:
        restored = await visit.library.restore(
            form.name, form.revision, based_on=form.version or None, author=visit.user
        )
    except StaleSave as stale:
        raise Outdated(**stale.values) from None
    return JSONResponse({"go": address_of(restored.name)})


async def delete(visit: Visit) -> Response:
    form = await visit.form(_Change)
    try:
        await visit.library.delete(form.name, based_on=form.version, author=visit.user)
    except StaleSave as stale:
        raise Outdated(**stale.values) from None
    return JSONResponse({"go": f"{address_of(form.name)}/history"})


async def import_file(visit: Visit) -> Response:
    """The body is one file, or a tree and then its PDF. Their sizes come first, to be refused unread."""
    server, query = visit.library.names.folder(visit.asked("server")), visit.request.query_params
    try:
        files = dict(zip(query.getlist("file"), map(int, query.getlist("size")), strict=True))
    except ValueError:
        raise Garbled from None
    if len(files) not in (1, 2) or min(files.values()) < 0:
        raise Garbled
    for file, byte_count in files.items():
        check_size(file, byte_count)
    body = await visit.read(sum(files.values()))
    if body is None or len(body) != sum(files.values()):
        raise Garbled
    file, *pdf = files
    source = Source(file, body[: files[file]], pdf=Source(pdf[0], body[files[file] :]) if pdf else None)
    draft = await draft_of(source)
    try:
        added = await visit.library.add(
            server, draft, author=visit.user, replace=bool(visit.asked("replace"))
        )
    except AlreadyThere as there:
        raise WouldReplace(**there.values) from None
    return JSONResponse({"name": added.name, "address": address_of(added.name)})


async def _draft(visit: Visit) -> str:
    file = f"{visit.asked('stem') or 'note'}.md"
    if (body := await visit.read(MAX_BYTES[".md"])) is None:
        raise TooLarge(file=file, limit=size(MAX_BYTES[".md"]))
    return decode(body, file)
