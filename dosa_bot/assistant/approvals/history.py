"""Adds a finished write to the work history of each server that it touched."""

import logging
import re

from dosa_bot.assistant.access import Access
from dosa_bot.assistant.approvals.phases import Phases
from dosa_bot.assistant.links import NoSuchTool
from dosa_bot.errors import DosaError
from dosa_bot.inventory import Inventory, Server
from dosa_bot.language import Words
from dosa_bot.store.approvals import WriteRequest

log = logging.getLogger(__name__)

_TOOL = "add_note"
_PEOPLE = Words(ko="요청: {asker}, 승인: {approver}", en="Asked for by {asker}, approved by {approver}")


async def add_to_history(phases: Phases, request: WriteRequest, access: Access) -> bool:
    """Part of the write that was approved, so it has no card. Safe to repeat, and False if it should be."""
    if request.state != "done" or request.tool == _TOOL or not (request.outcome and request.decider):
        return True
    language, servers = request.origin.language, access.whole.servers
    people = _PEOPLE.say(language, asker=request.origin.asker.signature, approver=request.decider.signature)
    parts = [
        request.plan.title.say(language),
        request.outcome.summary.say(language),
        request.outcome.link,
        people,
    ]
    writers = dict.fromkeys(servers[name].writer or name for name in request.plan.servers if name in servers)
    is_whole = True
    for number, name in enumerate(writers):
        text = _without_unseen("\n".join(filter(None, parts)), servers[name], access.whole)
        try:
            planned = await phases.plan(_TOOL, {"server": name, "text": text}, access, language, "Dosa")
        except NoSuchTool:  # The notes are read only here.
            return True
        except DosaError as error:
            why = error.words
        else:
            outcome = await phases.apply(planned, f"{request.id}-{number}", access, language)
            if outcome.state == "done":
                continue
            why = outcome.summary
        log.warning("A finished write is not yet in the work history of %s: %s", name, why.en)
        is_whole = False
    return is_whole


def _without_unseen(text: str, server: Server, inventory: Inventory) -> str:
    """Whoever reads this server's history may not be allowed to learn of the write's other servers."""
    unseen = {
        other.name
        for other in inventory.servers.values()
        if other.channels and not (server.channels and set(server.channels) <= set(other.channels))
    }
    return re.sub(r"\w(?:[\w.-]*\w)?", lambda word: "…" if word[0] in unseen else word[0], text)
