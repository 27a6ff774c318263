"""Reads dosa.yaml. Its errors name the file, the key and the fix, and never quote a value."""

import difflib
import os
import re
import unicodedata
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from dosa_bot.errors import ConfigError
from dosa_bot.inventory import entries
from dosa_bot.inventory.entries import Inventory

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_KEYS = sorted(
    {
        field.alias or name
        for model in vars(entries).values()
        if isinstance(model, type)
        and issubclass(model, BaseModel)
        and model not in (BaseModel, entries.Server)
        for name, field in model.model_fields.items()
    }
)
_PROBLEMS = {
    "missing": "this key is needed; add it",
    "too_short": "it is empty; add at least one entry",
    "model_type": "expected keys with values here, indented under it",
    "dict_type": "expected keys with values here, indented under it",
    "list_type": "expected a list, such as [a, b]",
    "bool_parsing": "write true or false",
    "zoneinfo_str": "unknown time zone; use a name such as Asia/Seoul or UTC",
}


class TextLoader(yaml.SafeLoader):
    """Leaves scalars as text, so that an alias `no` or `010` stays as typed, and refuses a repeated key."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def __init__(self, text: str) -> None:
        # What is pasted from a chat or a web page often has no-break spaces.
        super().__init__(text.replace("\xa0", " "))

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem="this key stands twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def load_inventory(path: Path) -> Inventory:
    try:
        document = yaml.load(path.read_text(encoding="utf-8-sig"), TextLoader)
    except FileNotFoundError:
        problem = "no such file. Run `dosa init` to write one, or set DOSA_CONFIG to its path."
        raise ConfigError(where=path, problem=problem) from None
    except OSError as error:
        raise ConfigError(where=path, problem=f"cannot be read: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        # PyYAML's own message shows the line, which may hold a password.
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = re.sub(r"'[^']{3,}'", "'…'", str(error.problem))
        advice = "Indent with spaces, and put quotes around a value that holds ': ', '#' or '{'."
        raise ConfigError(where=f"{path}, line {line}", problem=f"{problem}. {advice}") from None
    except (UnicodeDecodeError, yaml.YAMLError):
        raise ConfigError(where=path, problem="the file is not UTF-8 text. Save it as UTF-8.") from None
    return parse_inventory(document or {}, path)


def parse_inventory(
    document: object, path: Path = Path("dosa.yaml"), environment: Mapping[str, str] = os.environ
) -> Inventory:
    """Check a document. Folders in it are taken as relative to `path`."""

    def expand(value: object, keys: tuple[object, ...]) -> object:
        if isinstance(value, dict):
            return {_composed(str(key)): expand(each, (*keys, key)) for key, each in value.items()}
        if isinstance(value, list):
            return [expand(each, keys) for each in value]
        if not isinstance(value, str):
            return value
        try:
            text = _substitute(_composed(value), environment)
        except KeyError as unset:
            problem = f"{unset.args[0]} is not set. Set it in the environment or in .env."
            raise ConfigError(where=_place(path, keys), problem=problem) from None
        is_folder = keys in (("perf", "reports"), ("knowledge", "path"))
        return path.parent / Path(text).expanduser() if is_folder else text

    if isinstance(document, dict) and isinstance(knowledge := document.get("knowledge") or {}, dict):
        document = document | {"knowledge": knowledge | {"path": knowledge.get("path") or "knowledge"}}
    try:
        return Inventory.model_validate(expand(document, ()))
    except ValidationError as error:
        # A mistyped key also shows as a missing one, and the first is the cause.
        worst = min(error.errors(include_input=False), key=lambda each: each["type"] != "extra_forbidden")
        raise ConfigError(where=_place(path, worst["loc"]), problem=f"{_problem(worst)}.") from None


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _substitute(text: str, environment: Mapping[str, str]) -> str:
    def value(variable: re.Match[str]) -> str:
        # A user or password inside a URL is given as it is, whatever characters it holds.
        is_login = "://" in text[: variable.start()] and "@" in text[variable.end() :]
        return quote(environment[variable[1]], safe="") if is_login else environment[variable[1]]

    return _VARIABLE.sub(value, text)


def _place(path: Path, keys: tuple[object, ...]) -> str:
    # `url:postgresql://…` without its space is read as one key, password and all.
    shown = [re.sub(r"[:=@].*", "…", str(key), flags=re.DOTALL) for key in keys if key != "[key]"]
    return f"{path}, {'.'.join(shown)}" if shown else str(path)


def _problem(error: ErrorDetails) -> str:
    if error["type"] == "extra_forbidden":
        near = difflib.get_close_matches(str(error["loc"][-1]), _KEYS, n=1)
        if near == [error["loc"][-1]]:
            return "this key belongs elsewhere; check its indentation"
        return f"unknown key; write `{near[0]}` if you meant that" if near else "unknown key; remove it"
    return _PROBLEMS.get(error["type"]) or error["msg"].removeprefix("Value error, ")
