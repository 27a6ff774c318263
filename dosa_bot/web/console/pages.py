"""The pages that only read."""

import re
from contextlib import suppress

from starlette.responses import Response

from dosa_bot.servers.knowledge.formats.text import fold
from dosa_bot.servers.knowledge.formats.tree import Tree
from dosa_bot.servers.knowledge.refusals import BadFile, UnknownDocument, UnknownRevision
from dosa_bot.store.audit import AuditLog
from dosa_bot.store.failover import REDIS_FAILURES
from dosa_bot.web.console.refusals import AuditAway, Garbled
from dosa_bot.web.console.visit import Visit

_MOST_HITS = 50
_MOST_REVISIONS = 100
_AUDIT_PAGE = 50
_NO_TREE = Tree("md", [], {})


async def overview(visit: Visit) -> Response:
    """Of one server's documents, or of everyone's."""
    library, typed = visit.library, visit.request.path_params.get("server")
    if typed:
        server = library.names.folder(typed)
        return await visit.page(
            "overview.html", server=server, listings=await library.listings(server), strays=[]
        )
    return await visit.page("overview.html", listings=await library.listings(), strays=await library.strays())


async def new_note(visit: Visit) -> Response:
    names = visit.library.names
    server = names.folder(visit.asked("server")) if visit.asked("server") else names.folders[1]
    return await visit.page("note.html", server=server, text="", version="", tree=_NO_TREE)


async def document(visit: Visit) -> Response:
    server, name = _named(visit)
    try:
        found = await visit.library.read(name)
    except UnknownDocument:
        # Still a notepad: the browser may hold a draft of what someone has deleted.
        return await visit.page(
            "note.html", 404, server=server, name=name, text="", version="", tree=_NO_TREE
        )
    except BadFile as broken:
        version, message = await visit.library.version(name), broken.say(visit.language)
        return await visit.page("broken.html", server=server, name=name, version=version, message=message)
    template = "imported.html" if found.text is None else "note.html"
    return await visit.page(
        template, server=server, name=found.name, text=found.text, version=found.version, tree=found.tree
    )


async def history(visit: Visit) -> Response:
    library, (server, name) = visit.library, _named(visit)
    # Read first, so that a restore never passes over a save that this page does not list.
    version = await library.version(name)
    revisions = await library.history(name, _MOST_REVISIONS)
    chosen = visit.asked("revision") or (revisions[0].id if revisions else "")
    text = None  # Where the chosen revision deleted it
    with suppress(UnknownRevision):
        text = await library.text_at(name, chosen)
    return await visit.page(
        "history.html",
        server=server,
        name=name,
        version=version or "",
        revisions=revisions,
        is_cut=len(revisions) == _MOST_REVISIONS,
        chosen=chosen,
        diff=await library.diff(name, chosen) if chosen else "",
        text=text,
    )


async def search(visit: Visit) -> Response:
    hits = await visit.library.search(visit.asked("q"), most=_MOST_HITS + 1)
    words = re.compile(f"({'|'.join(map(re.escape, fold(visit.asked('q')).split()[:20]))})", re.IGNORECASE)
    return await visit.page(
        "search.html", hits=hits[:_MOST_HITS], is_cut=len(hits) > _MOST_HITS, marked=words.split
    )


async def audit(log: AuditLog, visit: Visit) -> Response:
    before = visit.asked("before") or None
    if before and not re.fullmatch(r"[1-9][0-9]{0,17}-[0-9]{1,18}", before):
        raise Garbled
    try:
        entries = await log.recent(_AUDIT_PAGE + 1, before)
    except REDIS_FAILURES:
        raise AuditAway from None
    return await visit.page("audit.html", entries=entries[:_AUDIT_PAGE], has_older=len(entries) > _AUDIT_PAGE)


def _named(visit: Visit) -> tuple[str, str]:
    server, stem = visit.library.names.split("{server}/{stem}".format_map(visit.request.path_params))
    return server, f"{server}/{stem}"
