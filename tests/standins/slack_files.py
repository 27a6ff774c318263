"""Slack's upload in three steps: ask for an address, send the bytes there, and complete it once."""

import csv
import io
import json
import secrets
from dataclasses import dataclass

from aiohttp import web

from tests.standins.slack_blocks import Refusal, nodes

_PICTURE_STARTS = (b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff", b"GIF8")


@dataclass
class File:
    id: str
    name: str
    length: int
    unprocessed_for: int
    content: bytes | None = None
    is_complete: bool = False
    channel: str | None = None  # Where it was shared. With none, only an image block can show it
    thread_ts: str | None = None

    @property
    def rows(self):
        return list(csv.reader(io.StringIO(self.content.decode("utf-8-sig"), newline="")))


class Unprocessed(Refusal):
    """Slack scans a file after its upload has completed, and until then refuses a block that shows it."""


class Files:
    """A part of `WebApi`."""

    def __init__(self):
        self.uploads = {}  # By id, finished or not
        self.unprocessed_for = 1  # How many messages that show a new picture are refused
        self.upload_status = 200

    @property
    def files(self):
        return [file for file in self.uploads.values() if file.is_complete]

    def _files_getuploadurlexternal(self, arguments):
        self._need_scope("files:write")
        if not arguments.get("filename") or not int(arguments.get("length", 0)) > 0:
            raise Refusal("invalid_arguments")
        file_id = f"F{secrets.token_hex(5).upper()}"
        self.uploads[file_id] = File(
            file_id, arguments["filename"], int(arguments["length"]), self.unprocessed_for
        )
        return {"file_id": file_id, "upload_url": f"{self.url}/upload/{file_id}"}

    async def handle_upload(self, request):
        file, content = self.uploads[request.match_info["file_id"]], await request.read()
        if "Authorization" in request.headers or file.content is not None or len(content) != file.length:
            self.refusals.append("upload_url: a token, a second upload, or not the length that was given")
            return web.Response(status=400)
        if self.upload_status == 200:
            file.content = content
        return web.Response(status=self.upload_status, text=f"OK - {len(content)}")

    def _files_completeuploadexternal(self, arguments):
        self._need_scope("files:write")
        files = [self.uploads.get(each["id"]) for each in json.loads(arguments["files"])]
        if not files or any(file is None or file.content is None or file.is_complete for file in files):
            raise Refusal("file_not_found")
        channel, thread_ts = arguments.get("channel_id"), arguments.get("thread_ts")
        if channel:
            self._channel(channel, "files:write")
        parents = [(each["channel"], each["ts"]) for each in self.messages if "thread_ts" not in each]
        if thread_ts and (channel, thread_ts) not in parents:
            raise Refusal("invalid_arguments", "thread_ts is not a thread's first message")
        for file in files:
            file.is_complete, file.channel, file.thread_ts = True, channel, thread_ts
        listed = [{"id": file.id, "name": file.name} for file in files]
        if channel:
            self.add_own_message(channel=channel, thread_ts=thread_ts, text="", blocks=[], files=listed)
        return {"files": listed}

    def check_pictures(self, message):
        shown = [self.uploads.get(each["slack_file"]["id"]) for each in nodes(message.get("blocks"), "image")]
        if not all(file and file.is_complete and file.content.startswith(_PICTURE_STARTS) for file in shown):
            raise Refusal("invalid_blocks", "invalid slack file")
        if unprocessed := [file for file in shown if file.unprocessed_for > 0]:
            for file in unprocessed:
                file.unprocessed_for -= 1
            raise Unprocessed("invalid_blocks")
