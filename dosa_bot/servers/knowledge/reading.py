"""The read tools: PageIndex's three steps, from the list to an outline to the pages that matter."""

import asyncio
from collections.abc import Callable, Sequence
from datetime import date, datetime

from dosa_bot.events import Event, Gap, Note, Table, Window
from dosa_bot.language import Language, Words
from dosa_bot.masking import scrub_credentials
from dosa_bot.servers import series
from dosa_bot.servers.briefing import brief
from dosa_bot.servers.knowledge import outlines
from dosa_bot.servers.knowledge.formats.text import clean, cut, one_line, weight
from dosa_bot.servers.knowledge.library import Library
from dosa_bot.servers.knowledge.relevance import Match, Question
from dosa_bot.servers.knowledge.storage.shelf import SHARED, Listing
from dosa_bot.servers.toolset import Call, Reply
from dosa_bot.when import read_window

# In bytes: see `text.weight`.
OUTLINE, NOTES, ONE_NOTE, SHARED_LIST, STRUCTURE, PAGES = 2400, 4500, 1500, 900, 12_000, 14_000
_MOST_NOTES, _MOST_GAPS, _MOST_ROWS = 4, 3, 60

_LATEST = Words(ko="최신 노트", en="the latest notes")
_NOTE = Words(ko="노트 {name}", en="the note {name}")
_MORE_NOTES = Words(ko="그 밖의 노트", en="more notes")
_MORE_PROBLEMS = Words(
    ko="문제가 {count}건 더 있습니다. 웹 콘솔에서 확인해 주세요.",
    en="There are {count} more problems. The web console lists them.",
)
_TITLE = Words(ko="{server} 노트", en="Notes on {server}")
_SHARED_TITLE = Words(ko="공용 노트", en="Shared notes")
_COLUMNS = Words(ko="문서,섹션,시간대,요약", en="Document,Section,Window,Summary")
_OVERDUE = Words(ko=" (검토일 {day} 지남)", en=" (review was due {day})")
_LEFT_OUT = Words(ko="{count}줄은 생략했습니다.", en="{count} more rows are left out.")
_NONE_YET = Words(
    ko="아직 노트가 없습니다. `/dosa note {server} 내용`이나 웹 콘솔로 남겨 보세요.",
    en="There are no notes yet. Add one with `/dosa note {server} TEXT`, or in the web console.",
)


class Reading:
    def __init__(self, library: Library, clock: Callable[[], datetime]) -> None:
        self._library, self._clock, self._zone = library, clock, library.inventory.timezone

    async def list_documents(
        self, call: Call, server: str | None = None, when: str | None = None, question: str | None = None
    ) -> Reply:
        """The team's notes on a server (habits, past changes, runbooks): outlines with page numbers, shared
        documents, and the text of sections that match the time or question. when: ISO START/END; default
        now."""
        folder = self._library.names.folder(server, call.hidden_servers) if server else SHARED
        now = self._clock().astimezone(self._zone)
        is_now = not (when or "").strip()
        asked = Window(start=now, end=now) if is_now else read_window(when or "", now)
        listings = await self._library.listings(*dict.fromkeys([folder, SHARED]))
        wanted = Question(clean(question or ""), self._nicknames(folder), asked, is_now, self._zone)
        matches, overview = await asyncio.to_thread(_look, wanted, listings)
        notes, cited = await self._cite(matches, folder, now.date())
        parts = [*cited, *overview]
        if not server:
            parts.append(await self._servers_with_notes(call))
        parts.append(brief(self._gaps(listings, "en")))
        events: list[Event] = [*notes, *self._gaps(listings, call.language)]
        if not question:
            events.insert(0, _table(listings, now.date(), call.language))
        return Reply("\n".join(filter(None, parts)), events)

    async def get_document_structure(self, call: Call, doc_name: str) -> Reply:
        """One document's sections, with summaries and page numbers. doc_name: SERVER/name."""
        document = await self._library.read(doc_name, call.hidden_servers)
        text = await asyncio.to_thread(outlines.outline, document, STRUCTURE, 300)
        return Reply(text)

    async def get_page_content(self, call: Call, doc_name: str, pages: str) -> Reply:
        """The text of the few pages that an outline points to. pages: like "1-3,7"."""
        document = await self._library.read(doc_name, call.hidden_servers)
        changed = await self._library.last_changed(document)
        text = await asyncio.to_thread(outlines.page_content, document, pages, PAGES)
        return Reply(f"{scrub_credentials(text)}\n(Last changed {changed}.)")

    def _nicknames(self, folder: str) -> list[str]:
        entry = self._library.inventory.entries.get(folder)
        return [folder, *entry.aliases, *entry.readers] if entry else []

    async def _servers_with_notes(self, call: Call) -> str:
        names = await self._library.document_names(call.hidden_servers)
        folders = [each for each in dict.fromkeys(name.partition("/")[0] for name in names) if each != SHARED]
        return f"Servers with notes: {outlines.listed(folders, SHARED_LIST) or 'none'}"

    async def _cite(self, matches: Sequence[Match], folder: str, today: date) -> tuple[list[Note], list[str]]:
        notes = [await self._note(match, folder, today) for match in matches[:_MOST_NOTES]]
        cited = outlines.fitting(map(self._citation, notes, matches), NOTES)
        if left := matches[len(cited) :]:
            places = [f"{match.document.name} p{match.section.first_page}" for match in left]
            return notes[: len(cited)], [*cited, f"Also matching: {outlines.listed(places, 200)}"]
        return notes, cited

    async def _note(self, match: Match, folder: str, today: date) -> Note:
        section, stated = match.section, match.section.stated
        text = section.text or section.summary
        return Note(
            server=None if folder == SHARED else folder,
            document=match.document.name,
            section=section.title,
            text=cut(text, ONE_NOTE) + ("…" if weight(text) > ONE_NOTE else ""),
            date=stated.date or await self._library.last_changed(match.document),
            review_by=stated.review,
            is_overdue=bool(stated.review and stated.review < today),
            window=match.window.written if match.window else None,
            expected=stated.expected or None,
            covers=match.covers,
            run=match.run,
        )

    def _citation(self, note: Note, match: Match) -> str:
        facts = [f"dated {note.date}" if match.section.stated.date else f"file changed {note.date}"]
        if note.is_overdue:
            facts.append(f"may be out of date: review was due {note.review_by}")
        if note.run:
            how = "covers" if note.covers else "overlaps only part of"
            facts.append(f"its window {how} the asked time ({series.span(note.run, self._zone)})")
        elif note.window:
            facts.append("the asked time is OUTSIDE its window")
        if note.text.endswith("…"):
            facts.append("cut short")
        return (
            f"[note] {note.document} p{match.section.pages} {note.section} ({'; '.join(facts)})\n{note.text}"
        )

    def _gaps(self, listings: Sequence[Listing], language: Language) -> list[Gap]:
        found = [(each.name, each.words) for listing in listings for each in listing.problems]
        for document in (document for listing in listings for document in listing.documents):
            found += [(document.name, warning) for warning in document.tree.warnings]
        said = [(_NOTE.fill(name=name), why) for name, why in found[:_MOST_GAPS]]
        if len(found) > _MOST_GAPS:
            said.append((_MORE_NOTES, _MORE_PROBLEMS.fill(count=len(found) - _MOST_GAPS)))
        if trouble := self._library.trouble:
            said.insert(0, (_LATEST, trouble.words))
        # With no server: these are gaps in the notes, and none in what was measured.
        return [Gap(what=what.say(language), why=why.say(language)) for what, why in said]


def _look(question: Question, listings: Sequence[Listing]) -> tuple[list[Match], list[str]]:
    *own, shared = listings
    # Sorting is stable, so a server's own notes lead the shared ones that match no better.
    matches = [match for listing in listings for match in question.matches(listing.documents)]
    matches.sort(key=lambda match: match.rank[:2], reverse=True)
    overview = [
        f"Documents of {each.folder}:\n{outlines.outlines(each.documents, OUTLINE)}"
        if each.documents
        else f"{each.folder} has no notes."
        for each in own
    ]
    if shared.documents:
        overview.append(f"Shared documents:\n{outlines.catalogue(shared.documents, SHARED_LIST)}")
    return matches, overview


def _table(listings: Sequence[Listing], today: date, language: Language) -> Table:
    """A row for each section of a short note, and one for any other document."""
    rows: list[list[str | None]] = []
    folder = listings[0].folder
    for listing in listings:
        for document in listing.documents:
            name, sections = document.name.removeprefix(f"{folder}/"), document.tree.sections
            if listing.folder != folder or document.text is None or not sections:
                rows.append([name, "", "", one_line(document.tree.description, 80)])
                continue
            shown = outlines.main_sections(document, 10)
            for section in shown:
                review = section.stated.review
                due = _OVERDUE.say(language, day=review) if review and review < today else ""
                windows = "; ".join(window.written for window in section.stated.windows)
                rows.append([name, section.title + due, windows, one_line(section.summary, 80)])
            if len(shown) < len(sections):
                rows.append([name, f"+{len(sections) - len(shown)}", "", ""])
    notice = _LEFT_OUT.say(language, count=len(rows) - _MOST_ROWS) if len(rows) > _MOST_ROWS else None
    return Table(
        title=_SHARED_TITLE.say(language) if folder == SHARED else _TITLE.say(language, server=folder),
        columns=_COLUMNS.say(language).split(","),
        rows=rows[:_MOST_ROWS],
        notice=notice if listings[0].documents else _NONE_YET.say(language, server=folder),
    )
