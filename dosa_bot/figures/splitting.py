"""One pass over the model's streamed prose, which finds markers and withholds unfounded commands.

Each step decides only once the text to come can no longer change the decision, so any chunking gives the
same result. Until then it returns None, and the text is held.
"""

import re
from collections.abc import Container

from dosa_bot.figures.endings import unnamed_endings, withhold
from dosa_bot.figures.markers import LONGEST_MARKER, MARKER, Marker, read_marker
from dosa_bot.language import Language, Words

Piece = str | Marker
Step = tuple[int, Piece] | None  # How much text was taken, and what is shown for it

_WITHHELD = Words(
    ko="(근거에 없는 세션을 종료하는 명령이라 표시하지 않았습니다)",
    en="(command withheld: it would end a session that the evidence does not name)",
)
# How a statement that ends a session can begin
_OPENERS = (
    *(
        "select",
        "call ",
        "kill",
        "rollback",
        "xa ",
        "pg_terminate_backend",
        "pg_cancel_backend",
        "pg_catalog.",
    ),
    *("mysql.rds_kill", "rds_kill", "WITH ", "PERFORM ", "xa\n"),
    *("pg\\_", "rds\\_", "mysql.rds\\_"),  # As Markdown may escape them
)


def _any_of(words: list[str]) -> str:
    return "|".join(re.escape(each) if each.isupper() else f"(?i:{re.escape(each)})" for each in words)


_BEGUN = _any_of(sorted({each[:length] for each in _OPENERS for length in range(1, len(each))}))
_NOTABLE = re.compile(
    rf"[`~\[]|(?<![A-Za-z0-9])(?:(?P<opener>{_any_of(list(_OPENERS))})|(?:{_BEGUN})\Z)", re.A
)
_MARKER_BEGUN = re.compile(rf"\[\[(?:chart|table)(?:\]|[ :][^\n]{{0,{LONGEST_MARKER + 1}}})", re.I | re.A)
_BEFORE_FENCE = re.compile(r"[ \t>]*(?:(?:[-*+]|\d+[.)]) +)?")
_RUN = re.compile(r"`+|~+")
_CLAUSE_END = re.compile(
    r"`\d+`|(?P<open>(?:`\d*|\[|[.!?]|\n[ \t]*\w*)\Z)|(?P<end>`|\[\[|[.!?](?=\s))|\n", re.A
)
_SQL_GOES_ON = re.compile(
    r"\n[ \t]*(?:\)|(?:from|where|and|or|join|select|order|limit|pg_\w+)\b)", re.I | re.A
)
_KEYWORD_LAST = re.compile(r"\b(?:kill|query|connection|xa|rollback|prepared) *\Z", re.I | re.A)
_ARGUMENT_FIRST = re.compile(
    r"\n[ \t]*(?:'|\d+(?![\w.)])|(?:query|connection|rollback|prepared)\b)", re.I | re.A
)
_LINE_OF_WORDS = re.compile(r"\n[ \t]*[\w']", re.A)


def _goes_on(text: str, newline: int) -> bool:
    """Whether the next line carries a statement on."""
    in_brackets = text.count("(", 0, newline) > text.count(")", 0, newline)
    return bool(
        _SQL_GOES_ON.match(text, newline)
        or (in_brackets and _LINE_OF_WORDS.match(text, newline))
        or (_ARGUMENT_FIRST.match(text, newline) and _KEYWORD_LAST.search(text, 0, newline))
    )


class Splitter:
    """`sessions` holds the ids, and the names of prepared transactions, that the evidence names.

    It is read as the prose comes, so a set may grow between one model call and the next.
    """

    def __init__(self, sessions: Container[str], language: Language) -> None:
        self._sessions = sessions
        self._notice = _WITHHELD.say(language)
        self.reset()

    def reset(self) -> None:
        """Forget the stream so far, with whatever was held back, as when it is retried."""
        self.withheld = 0
        self._held = ""
        self._line = ""  # What came before the held text on its line
        self._fence = ""  # What opened the code block that we are in

    def feed(self, chunk: str) -> list[Piece]:
        self._held += chunk
        return self._drain(is_over=False)

    def finish(self) -> list[Piece]:
        """What was still held when the stream ended. The next `feed` begins a new stream."""
        pieces = self._drain(is_over=True)
        self._line = self._fence = ""
        return pieces

    def _drain(self, is_over: bool) -> list[Piece]:
        pieces: list[Piece] = []
        while self._held and (step := self._in_block(is_over) if self._fence else self._in_prose(is_over)):
            length, piece = step
            self._line = (self._line + self._held[:length]).rpartition("\n")[2]
            self._held = self._held[length:]
            if isinstance(piece, str) and pieces and isinstance(pieces[-1], str):
                pieces[-1] += piece
            else:
                pieces.append(piece)
        return pieces

    def _plain(self, length: int) -> Step:
        return length, self._held[:length]

    def _in_prose(self, is_over: bool) -> Step:
        before = self._line[-1:]
        notable = _NOTABLE.search(before + self._held, len(before))
        if not notable:
            return self._plain(len(self._held))
        if notable.start() > len(before):
            return self._plain(notable.start() - len(before))
        if notable["opener"]:
            return self._clause(is_over)
        if notable[0] == "[":
            return self._marker(is_over)
        if notable[0] in "`~":
            return self._code(is_over)
        return self._plain(len(self._held)) if is_over else None

    def _marker(self, is_over: bool) -> Step:
        held = self._held
        if match := MARKER.match(held):
            marker = read_marker(match)
            # A title is shown too.
            return match.end(), Marker(marker.kind, marker.id) if self._is_withheld(match[0]) else marker
        may_be = _MARKER_BEGUN.fullmatch(held) or any(
            each.startswith(held.lower()) for each in ("[[chart", "[[table")
        )
        return None if may_be and not is_over else self._plain(1)

    def _code(self, is_over: bool) -> Step:
        line, newline, _ = self._held.partition("\n")
        is_line_over = is_over or bool(newline)
        run = line[: len(line) - len(line.lstrip(line[0]))]
        may_be_fence = bool(_BEFORE_FENCE.fullmatch(self._line))
        if run[0] == "~" and not may_be_fence:
            return self._plain(1)
        if run == line and not is_line_over:
            return None
        if may_be_fence and len(run) >= 3 and (run[0] == "~" or "`" not in line[len(run) :]):
            if not is_line_over:
                return None
            self._fence = run
            return len(line + newline), (run if self._is_withheld(line) else line) + newline
        if run[0] == "~":
            return self._plain(len(run))
        closing = next((each for each in _RUN.finditer(line, len(run)) if each[0] == run), None)
        if not is_line_over and (not closing or closing.end() == len(line)):
            return None
        if not closing:
            return self._plain(len(run))
        is_withheld = self._is_withheld(line[len(run) : closing.start()])
        return (closing.end(), self._notice) if is_withheld else self._plain(closing.end())

    def _in_block(self, is_over: bool) -> Step:
        """Code goes out a statement at a time."""
        length = 0
        for line in re.findall(r"[^\n]*\n|[^\n]+", self._held):
            if not line.endswith("\n") and not is_over:
                return None
            bare = line.lstrip(" \t>").rstrip()
            if bare.startswith(self._fence) and not bare.strip(self._fence[0]):
                if length:
                    break
                self._fence = ""
                return self._plain(len(line))
            length += len(line)
            code = self._held[:length]
            is_open = code.count("$$") % 2 or code.count("/*") > code.count("*/")
            if line.partition("--")[0].rstrip().endswith(";") and not is_open:
                break
        else:
            if not is_over:
                return None
        code = self._held[:length]
        if not self._is_withheld(code):
            return self._plain(length)
        indent = code[: len(code) - len(code.lstrip(" \t\n>"))]
        return length, f"{indent}-- {self._notice}\n"

    def _clause(self, is_over: bool) -> Step:
        """SQL outside code is held to the end of its sentence, or of the lines that carry it on."""
        held, length = self._held, len(self._held)
        for stop in _CLAUSE_END.finditer(held):
            at = stop.start()
            if stop["open"] and not is_over:
                return None
            if stop[0][0] == "\n":
                if _goes_on(held, at):
                    continue
            elif not (stop["end"] or stop["open"]):
                continue
            length = at
            break
        else:
            if not is_over:
                return None
        shown, count = withhold(held[:length], self._sessions, self._notice)
        self.withheld += count
        return length, shown

    def _is_withheld(self, code: str) -> bool:
        found = any(unnamed_endings(code, self._sessions))
        self.withheld += found
        return found
