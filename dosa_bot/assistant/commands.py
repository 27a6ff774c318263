"""The `/dosa` commands. None needs the model. To add one, write its function and list it in `COMMANDS`."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from dosa_bot.assistant import asking_back, groups, naming, pasted, reading, write_commands
from dosa_bot.assistant.dispatch import ReportListing
from dosa_bot.assistant.gathering import gather
from dosa_bot.assistant.handoff import hand_off
from dosa_bot.assistant.inquiry import Inquiry
from dosa_bot.assistant.naming import Mention
from dosa_bot.assistant.routing import implied_servers
from dosa_bot.assistant.sweep import sweep
from dosa_bot.assistant.weighing import tell
from dosa_bot.events import Intent, Route, Table, Text
from dosa_bot.inventory import Inventory
from dosa_bot.language import Words

Reports = Callable[[], Awaitable[list[ReportListing]]]

_SERVER = r"(?P<server>\S+?)"
_DOWNTIME_ID = r"[0-9a-f]{8}-[0-9a-f-]{27}"
_END = r"[\s?!.]*"
_SQL_START = (
    r"(?:```\w*\s+|[`(\s])*(?:/\*|--|(?:select|with|insert|update|delete|replace|merge|table|values)\b)"
)
_REPORT = re.compile(
    rf"(?P<name>[\w-]+)(?:\s+{_SERVER}(?:\s+(?P<table>[\w$.\"`]*[\w$\"`]))?)?{_END}", re.IGNORECASE
)
_SMALL_TALK = re.compile(
    r"now|again|please|pls|today|here|there|high|who|what|why|왜|지금|좀|.*(?:줘|요|봐|래)"
)
_NEXT_SERVER = re.compile(r"[\s,]*(?:(?:and|&)\s+)?([^\s,]+)")
_NAMED_SERVERS = 30

_INTRODUCTION = Words(
    ko="평소 말하듯 물어보세요. 예: `{server} 지금 왜 느려요?`\n\n모델 없이도 되는 명령:\n",
    en="Ask in your own words, such as `why is {server} slow?`\n\nCommands, which need no model:\n",
)
_REPORT_USAGE = Words(ko="아래 리포트 중 하나를 보여 줍니다", en="show one of the reports below")
_SERVERS = Words(ko="서버 {count}대: {names}", en="Servers ({count}): {names}")
_REPORTS = Words(ko="리포트", en="Reports")
_REPORT_COLUMNS = Words(ko="이름,내용", en="name,shows")
_NOTES = Words(ko="노트", en="the notes")
_RUNNING = Words(ko="{server}에서 {what} 조회 중", en="Getting {what} from {server}")


@dataclass(frozen=True, slots=True)
class Typed:
    """A command as it was typed."""

    run: Callable[[Inquiry, "Typed"], Awaitable[None]]
    parts: re.Match[str]
    reports: Reports

    def server(self, inquiry: Inquiry) -> str:
        """The server that it names or that the thread implies. Raises `AskBack` otherwise."""
        text, inventory = self.parts.string, inquiry.inventory
        if self.parts["server"] is None:
            implied = implied_servers(inventory, inquiry.turns, inquiry.above)
            if len(implied) == 1:
                return implied[0]
            text = text[: self.parts.end("name")]
            raise asking_back.which_server(text, Mention(len(text), len(text), implied), inventory)
        names = _servers_called(self.parts["server"], inventory)
        if len(names) == 1:
            return names[0]
        options = names or naming.near(naming.fold(self.parts["server"]), inventory)
        at = Mention(*self.parts.span("server"), options)
        raise asking_back.which_server(
            text, at, inventory, asking_back.SHARED if names else asking_back.UNKNOWN
        )


@dataclass(frozen=True, slots=True)
class Command:
    usage: str
    purpose: Words
    pattern: str  # Of the whole text. A group called `server` must hold something like one.
    run: Callable[[Inquiry, Typed], Awaitable[None]]
    tool: str | None = None  # `help` leaves the command out where this tool is not offered.


async def recognise(text: str, is_command: bool, inventory: Inventory, reports: Reports) -> Typed | None:
    """The command that the whole text is. Anything else, such as "status of orders?", is a question."""
    for command in COMMANDS:
        parts = re.fullmatch(command.pattern, text, re.IGNORECASE | re.DOTALL)
        if parts and _has_fit_arguments(parts, is_command, inventory):
            return Typed(command.run, parts, reports)
    parts = _REPORT.fullmatch(text)
    if parts and _has_fit_arguments(parts, is_command, inventory):
        names = {report.name for report in await reports()}
        if _report_name(parts) in names:
            return Typed(_report, parts, reports)
    return None


def _has_fit_arguments(parts: re.Match[str], is_command: bool, inventory: Inventory) -> bool:
    server, table = parts.groupdict().get("server"), parts.groupdict().get("table")
    if table and _SMALL_TALK.fullmatch(table.lower()):
        return False
    if server and not _servers_called(server, inventory) and _opens_a_group(parts, inventory):
        return False  # Routing sweeps a group, and declines to write to one.
    if server is None or _servers_called(server, inventory) or any(naming.strangers(server, [], inventory)):
        return True
    # After `/dosa`, "locks foo" is a wrong name, but "connections full" is a complaint.
    is_talk = _SMALL_TALK.fullmatch(server.lower()) or reading.tells_of_trouble(server)
    return is_command and not table and not is_talk


def _opens_a_group(parts: re.Match[str], inventory: Inventory) -> bool:
    text = parts.string
    scopes = [*groups.find(text, inventory, is_unanchored=True), groups.everything(text)]
    return any(each and each.start == parts.start("server") for each in scopes)


def _servers_called(word: str, inventory: Inventory) -> list[str]:
    found = naming.mentions(word, inventory)
    is_whole = len(found) == 1 and not re.search(r"[^\W_]", naming.besides(word, found))
    return found[0].servers if is_whole else []


def _report_name(parts: re.Match[str]) -> str:
    return parts["name"].lower().replace("-", "_")


def _announce(inquiry: Inquiry, intent: Intent, servers: list[str]) -> None:
    inquiry.emit(Route(servers=servers, intent=intent, language=inquiry.language))


async def _help(inquiry: Inquiry, typed: Typed) -> None:
    _announce(inquiry, "look_up", [])
    offered = {
        None,
        *(tool.name for tool in await inquiry.tools.tools(with_writes=inquiry.writes is not None)),
    }
    usages = {command.usage: command.purpose for command in COMMANDS if command.tool in offered}
    if reports := await typed.reports():
        usages["REPORT SERVER [TABLE]"] = _REPORT_USAGE
    names = list(inquiry.inventory.servers)
    inquiry.tools.touched.update(names[:_NAMED_SERVERS])
    listed = ", ".join(f"`{name}`" for name in names[:_NAMED_SERVERS]) + ", …" * (len(names) > _NAMED_SERVERS)
    lines = [
        inquiry.say(_INTRODUCTION, server=names[0]),
        *(f"- `{usage}`: {inquiry.say(purpose)}" for usage, purpose in usages.items()),
        "",
        inquiry.say(_SERVERS, count=len(names), names=listed),
    ]
    inquiry.emit(Text(text="\n".join(lines)))
    if reports:
        rows = [[report.name, report.description.get(inquiry.language)] for report in reports]
        columns = inquiry.say(_REPORT_COLUMNS).split(",")
        inquiry.emit(Table(title=inquiry.say(_REPORTS), columns=columns, rows=rows))


async def _status(inquiry: Inquiry, typed: Typed) -> None:
    names = list(inquiry.inventory.servers) if typed.parts["server"] is None else [typed.server(inquiry)]
    _announce(inquiry, "diagnose", names)
    if len(names) > 1:
        await sweep(inquiry)
    else:
        tell(inquiry, (await gather(inquiry, names, reports=[])).rulings)


async def _notes(inquiry: Inquiry, typed: Typed) -> None:
    await _look_up(inquiry, typed, inquiry.say(_NOTES), "list_documents", via="knowledge")


async def _report(inquiry: Inquiry, typed: Typed) -> None:
    name = _report_name(typed.parts)
    await _look_up(inquiry, typed, name, "report", name=name, table=typed.parts["table"])


async def _explain(inquiry: Inquiry, typed: Typed) -> None:
    sql = typed.parts["sql"].strip()
    if fenced := re.fullmatch(r"```(?:sql\s)?(.*)```|`(.*)`", sql, re.DOTALL | re.IGNORECASE):
        sql = (fenced[1] or fenced[2] or "").strip()
    await _look_up(inquiry, typed, "EXPLAIN", "explain", sql=pasted.straighten(sql))


async def _mute(inquiry: Inquiry, typed: Typed) -> None:
    servers, rest = [typed.server(inquiry)], typed.parts["rest"] or ""
    while (more := _NEXT_SERVER.match(rest)) and len(
        names := _servers_called(more[1], inquiry.inventory)
    ) == 1:
        servers, rest = servers + names, rest[more.end() :]
    await write_commands.mute(inquiry, list(dict.fromkeys(servers)), rest.strip())


async def _unmute(inquiry: Inquiry, typed: Typed) -> None:
    await write_commands.unmute(inquiry, _named_server(inquiry, typed), typed.parts["id"])


async def _mutes(inquiry: Inquiry, typed: Typed) -> None:
    await write_commands.list_mutes(inquiry, _named_server(inquiry, typed))


async def _extend(inquiry: Inquiry, typed: Typed) -> None:
    await write_commands.extend(inquiry, typed.server(inquiry), typed.parts["id"], typed.parts["by"])


async def _note(inquiry: Inquiry, typed: Typed) -> None:
    await write_commands.add_note(inquiry, typed.server(inquiry), typed.parts["text"] or "")


async def _handoff(inquiry: Inquiry, typed: Typed) -> None:
    await hand_off(inquiry, typed.parts["since"])


def _named_server(inquiry: Inquiry, typed: Typed) -> str | None:
    return typed.server(inquiry) if typed.parts["server"] else None


async def _look_up(
    inquiry: Inquiry, typed: Typed, what: str, tool: str, via: str = "perf", **arguments: str | None
) -> None:
    server = typed.server(inquiry)
    _announce(inquiry, "look_up", [server])
    inquiry.progress(_RUNNING, what=what, server=server)
    await inquiry.tools.call(tool, {"server": server, **arguments}, inquiry.emit, via=via)


COMMANDS = [
    Command("help", Words(ko="이 도움말", en="this list"), rf"(?:(?:help|도움말|사용법){_END})?", _help),
    Command(
        "status [SERVER]",
        Words(ko="서버를 진단합니다. 생략하면 모든 서버", en="diagnose a server, or all of them"),
        rf"(?:status|상태)(?:\s+{_SERVER})?{_END}",
        _status,
    ),
    Command(
        "notes SERVER",
        Words(ko="그 서버에 대한 팀 노트의 목차를 봅니다", en="list the team's notes on a server"),
        rf"(?P<name>notes|노트)(?:\s+{_SERVER})?{_END}",
        _notes,
        tool="list_documents",
    ),
    Command(
        "explain SERVER SQL",
        Words(ko="실행하지 않고 실행 계획만 봅니다", en="show a statement's plan without running it"),
        rf"explain\s+(?!analy[sz]e\s){_SERVER}\s+(?P<sql>{_SQL_START}.*)",
        _explain,
        tool="explain",
    ),
    Command(
        "mute SERVER DURATION [REASON]",
        Words(ko="승인을 받아 Datadog 알람을 끕니다", en="mute its Datadog monitors, after approval"),
        r"(?P<name>mute|뮤트)(?:\s+(?P<server>[^\s,]+)(?P<rest>[\s,].*)?)?",
        _mute,
        tool="schedule_downtime",
    ),
    Command(
        "extend SERVER DURATION",
        Words(ko="알람 끄기를 연장합니다", en="make a mute last longer"),
        rf"(?:extend|연장)\s+(?!\d|by\s|for\s|until\s|it\s){_SERVER}\s+(?:(?P<id>{_DOWNTIME_ID})\s+)?(?P<by>.*\d.*)",
        _extend,
        tool="extend_downtime",
    ),
    Command(
        "unmute [SERVER]",
        Words(ko="알람을 다시 켭니다", en="end a mute"),
        rf"(?:unmute|언뮤트)(?:\s+(?!{_DOWNTIME_ID}){_SERVER})?(?:\s+(?P<id>{_DOWNTIME_ID}))?{_END}",
        _unmute,
        tool="cancel_downtime",
    ),
    Command(
        "mutes [SERVER]",
        Words(ko="꺼져 있거나 꺼질 알람을 봅니다", en="list the mutes in force and to come"),
        rf"mutes(?:\s+{_SERVER})?{_END}",
        _mutes,
        tool="list_downtimes",
    ),
    Command(
        "note SERVER TEXT",
        Words(ko="그 서버의 작업 이력에 기록합니다", en="add an entry to its work history"),
        r"(?:note|노트|메모)\s+(?P<server>\S+)(?:\s+(?P<text>.*))?",
        _note,
        tool="add_note",
    ),
    Command(
        "handoff [SINCE]",
        Words(
            ko="알람, 꺼 둔 알람, 승인된 변경을 정리합니다",
            en="list alerts, mutes and approved changes for the next shift",
        ),
        rf"(?:hand-?off|인수\s?인계)(?:\s+(?P<since>\S+?(?:\s+\S+?){{0,3}}))?{_END}",
        _handoff,
    ),
]
