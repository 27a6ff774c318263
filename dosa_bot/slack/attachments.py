"""The files of one answer: a picture for each chart, and a CSV file for each table that is shown cut."""

import asyncio
import logging
import re

from dosa_bot import figures
from dosa_bot.events import Chart, Table
from dosa_bot.slack.api import SlackApi, SlackAway, SlackRefused
from dosa_bot.slack.charts import draw_picture, draw_placeholder
from dosa_bot.slack.draft import Draft
from dosa_bot.slack.rich_text import Node
from dosa_bot.slack.tables import draw_table, is_cut

log = logging.getLogger(__name__)

_UPLOAD_SECONDS = 15  # Rate limits included


class Attachments:
    """Each is uploaded once. One that fails is left out, and its card is drawn without it."""

    def __init__(self, api: SlackApi, draft: Draft) -> None:
        self._api = api
        self._draft = draft
        # By their places among the draft's parts
        self._pictures: dict[int, asyncio.Task[str | None]] = {}
        self._csv_names: dict[int, str] = {}
        self._are_pictures_refused = False

    def start_pictures(self) -> None:
        """A picture is shared nowhere: only the message that shows it lets anyone see it."""
        for at, part in enumerate(self._draft.parts):
            if isinstance(part, Chart) and at not in self._pictures:
                self._pictures[at] = asyncio.create_task(self._upload_picture(part))

    async def pictures_are_ready(self, seconds: float | None = None) -> bool:
        self.start_pictures()
        unfinished = [upload for upload in self._pictures.values() if not upload.done()]
        return not unfinished or not (await asyncio.wait(unfinished, timeout=seconds))[1]

    def drop_pictures(self) -> None:
        self._are_pictures_refused = True

    def cut_tables(self) -> dict[int, Table]:
        parts = enumerate(self._draft.parts)
        return {at: part for at, part in parts if isinstance(part, Table) and is_cut(part)}

    async def share_csv(self, tables: dict[int, Table], channel: str, thread_ts: str) -> None:
        for number, (at, table) in enumerate(tables.items(), 1):
            name = _file_name(f"{number} {table.title}" if len(tables) > 1 else table.title, "csv")
            content = await asyncio.to_thread(figures.to_csv, table)
            if not await self._upload(name, content, channel_id=channel, thread_ts=thread_ts):
                return  # The answer should not wait for each of the others to fail as well.
            self._csv_names[at] = name

    def drawn(self, *, holds_pictures: bool = False) -> dict[int, list[Node]]:
        """The parts that look different for having a file."""
        drawn, language = {}, self._draft.language
        for at, part in enumerate(self._draft.parts):
            if isinstance(part, Table) and at in self._csv_names:
                drawn[at] = draw_table(part, language, self._csv_names[at])
            elif isinstance(part, Chart) and not self._are_pictures_refused:
                upload = self._pictures.get(at)
                if holds_pictures or upload is None or not upload.done():
                    drawn[at] = [draw_placeholder(part, language)]
                elif file_id := upload.result():
                    drawn[at] = [draw_picture(part, file_id, language)]
        return drawn

    async def aclose(self) -> None:
        for upload in self._pictures.values():
            upload.cancel()
        await asyncio.gather(*self._pictures.values(), return_exceptions=True)

    async def _upload_picture(self, chart: Chart) -> str | None:
        try:
            picture = await figures.render_png(chart, self._draft.timezone, self._draft.language)
        except Exception:
            log.exception("A chart could not be drawn.")
            return None
        return await self._upload(_file_name(chart.title, "png"), picture)

    async def _upload(self, name: str, content: bytes, **place: str) -> str | None:
        try:
            async with asyncio.timeout(_UPLOAD_SECONDS):
                return await self._api.upload(name, content, **place)
        except (SlackRefused, SlackAway, TimeoutError) as error:
            log.warning("Could not upload a file to Slack, which takes the scope files:write: %r", error)
            return None


def _file_name(title: str, extension: str) -> str:
    """Letters and digits alone, so that it can be no path, address or ping."""
    stem = "_".join(re.findall(r"[^\W_]+", title[:60]))
    return f"{stem or 'dosa'}.{extension}"
