"""Takes values out of statements and messages.

Servers cut statement text short and parsers fail on the stump, so this works on tokens. Where the end
of a literal is in doubt, the rest of the text goes with it.
"""

import re

from dosa_bot.inventory import Engine

HIDDEN = "(hidden)"

_NAME = r"[^\W\d][\w$]*"
_NUMBER = r"(?:\d|\.\d)(?:[eE][-+]\d|[\w.])*"


def _plain_string(quote: str) -> str:
    """Whether a backslash escapes a quote depends on the session, so such a string does not match."""
    return rf"{quote}(?:[^{quote}\\]|\\[^{quote}]|{quote}{quote})*+{quote}"


_SINGLE, _DOUBLE = _plain_string("'"), _plain_string('"')
_TOKENS: dict[Engine, re.Pattern[str]] = {
    "postgresql": re.compile(
        rf"""(?P<comment>--[^\n\r]*|/\*(?:(?!/\*|\*/).)*+\*/)
        |(?P<literal>[eE]'(?:[^'\\]|\\.|'')*+'(?!\s*')|(?:[bBxXnN]|[uU]&)?{_SINGLE}
            |(?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?P=tag)|{_NUMBER})
        |(?P<kept>"[^"]*"|\$\d+|{_NAME})
        |(?P<doubt>['"$].*|/\*.*)""",
        re.VERBOSE | re.DOTALL,
    ),
    # What stands in /*! is code. The sys schema cuts the middle out of a statement, leaving " ... ".
    "mysql": re.compile(
        rf"""(?P<kept>`[^`]*`|/\*M?!\d*|(?![xXbBnN]'){_NAME})
        |(?P<comment>(?:\#|--(?=\s))[^\n]*|/\*.*?\*/)
        |(?P<literal>[xXbBnN]?{_SINGLE}|{_DOUBLE}|{_NUMBER})
        |(?P<doubt>['"`].*|/\*.*)""",
        re.VERBOSE | re.DOTALL,
    ),
}
_REPLACEMENTS = {"comment": " ", "literal": "?", "doubt": "?…"}
_LONG_LIST = re.compile(r"\?(?: ?, ?\?){3,}")
_REPEATED_ROWS = re.compile(r"(\([^()]*\))(?: ?, ?\1)+")

# A quoted word after one of these is the name of an object. Any other may be a value.
_OBJECT_WORDS = (
    "relation|table|column|index|constraint|key|database|schema|role|user|function|routine|procedure|view|"
    "trigger|sequence|extension|parameter|variable|slot|publication|subscription|tablespace|file|host|"
    "type|collation|operator|channel|plugin|engine|segment"
)
_NAME_OR_VALUE = re.compile(
    rf"""(?P<kept>\b(?:{_OBJECT_WORDS})\ (?P<quote>["'`])[^"'`\n]{{0,200}}(?P=quote)(?:@'[^'\n]*')?
            |\ in\ '(?:[a-z ]+\ (?:list|clause)|SELECT|WHERE|HAVING|(?:GROUP|ORDER)\ BY)'|(?<=[a-z])'(?:t|s)\b)
        |(?P<row>(?<=\)=\().*|(?<=\ contains\ \().*|(?<=DETAIL:).*|(?<=CONTEXT:).*|(?<=[Pp]arameters:).*)
        |(?P<value>["'].*?(?=\ for\ (?:key|column)\ '[^'\n]*'(?:\ at\ row\ \d+)?\Z|\Z))""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
# In a routine's source the quotes are doubled.
_PASSWORD = r"""(?:''[^']+''|'(?:[^']|'')*+'|"[^"\n]*")"""
_CREDENTIALS = re.compile(
    rf"""(?<=://)([^\s:/@]*:)[^\s/]+(?=@)
        |((?:password|passwd|\bpwd|_pwd)=)(?:{_PASSWORD}|[^\s;&'"]+)
        |((?:PASSWORD(?:\ ?=)?|\bIDENTIFIED\ BY|\b(?:IDENTIFIED\ (?:VIA|WITH)\ \S+\ (?:USING|AS|BY)|OR\ \w+\ USING))\ +)
            {_PASSWORD}""",
    re.VERBOSE | re.IGNORECASE,
)


def mask_sql(text: str, engine: Engine) -> str:
    """The statement on one line, with each literal as `?` and no comments."""
    if engine == "mysql" and (cut := re.search(r" \.\.\. (?![)/])", text)):
        return mask_sql(text[: cut.start()], engine) + " …"
    masked = _TOKENS[engine].sub(lambda token: _REPLACEMENTS.get(token.lastgroup or "", token[0]), text)
    return _REPEATED_ROWS.sub(r"\1, …", _LONG_LIST.sub("?, ?, …", " ".join(masked.split())))


def mask_message(text: str, engine: Engine) -> str:
    """A server's error or log message with the names of objects, and without values.

    A value may itself hold quotes, so everything from its opening quote on is dropped.
    """
    head, *statement = re.split(r"(?i)((?:\bstatement|\bquery|\bexecute [^\s:]+):\s+)", text, maxsplit=1)
    masked = _NAME_OR_VALUE.sub(lambda part: part["kept"] or "?", head)
    if not statement or masked != head:
        return scrub_credentials(masked)
    return scrub_credentials(masked) + statement[0] + mask_sql(statement[1].removeprefix("'"), engine)


def scrub_credentials(text: str) -> str:
    """Passwords in connection strings and grants, wherever they turn up: a routine's source, say."""
    return _CREDENTIALS.sub(lambda found: (found[1] or found[2] or found[3]) + HIDDEN, text)
