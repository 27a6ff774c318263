"""The system prompt: `base.md`, then the categories that a question's words call for."""

import graphlib
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

import yaml
from pydantic import BaseModel, ConfigDict, PositiveFloat, StringConstraints, ValidationError

from dosa_bot.assistant.keywords import keywords
from dosa_bot.errors import ConfigError
from dosa_bot.language import Language

BASE = "base"
ENOUGH_WEIGHT = 3

_PACKAGE = Path(__file__).parent.parent
# The wheel has the folder inside the package. A checkout has it beside the package.
_BUILT_IN = _PACKAGE / "prompts" if (_PACKAGE / "prompts").is_dir() else _PACKAGE.parent / "prompts"
_HEADER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_HEADER_FORM = (
    "Between two `---` lines, write `needs: [db_perf]` and `keywords: {ko: {락: 3}, en: {lock: 3}}`."
)

_Keyword = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class _Header(BaseModel):
    model_config = ConfigDict(extra="forbid")

    needs: list[str] = []
    keywords: dict[Language, dict[_Keyword, PositiveFloat]] = {}


@dataclass(frozen=True, slots=True)
class _Category:
    path: Path
    text: str
    needs: list[str]
    weights: list[tuple[re.Pattern[str], float]]

    def is_called_for(self, words: str) -> bool:
        return sum(weight for keyword, weight in self.weights if keyword.search(words)) >= ENOUGH_WEIGHT


class Prompts:
    def __init__(self, categories: Mapping[str, _Category]) -> None:
        for category in categories.values():
            if missing := [name for name in category.needs if name not in categories]:
                problem = f"it needs '{missing[0]}', but the categories are {', '.join(sorted(categories))}."
                raise ConfigError(where=category.path, problem=problem)
        self._categories = categories
        # One order for every question, dependencies first, so that requests share a cached prefix.
        graph = {name: sorted(categories[name].needs) for name in sorted(categories)}
        try:
            self._order = [name for name in graphlib.TopologicalSorter(graph).static_order() if name != BASE]
        except graphlib.CycleError as error:
            circle = error.args[1]
            problem = f"`needs` goes round in a circle: {', '.join(circle)}. Remove one of them."
            raise ConfigError(where=categories[circle[0]].path, problem=problem) from None

    @classmethod
    def load(cls, overrides: Path | None = None) -> Self:
        folders = [_BUILT_IN]
        if overrides:
            folders.append(overrides.expanduser())
            if not folders[-1].is_dir():
                raise ConfigError(where="DOSA_PROMPTS", problem=f"{overrides} is not a folder.")
        categories: dict[str, _Category] = {}
        for path in (path for folder in folders for path in sorted(folder.iterdir())):
            name = unicodedata.normalize("NFC", path.stem).lower()
            if path.suffix.lower() == ".md" and not name.startswith(".") and name != "readme":
                categories[name] = _read(path, replaced=categories.get(name))
        return cls(categories)

    def categories_for(self, words: str) -> list[str]:
        wanted = [BASE, *(name for name, each in self._categories.items() if each.is_called_for(words))]
        for name in wanted:
            wanted += [need for need in self._categories[name].needs if need not in wanted]
        return [name for name in self._order if name in wanted]

    def system_prompt(self, words: str) -> list[str]:
        """In two parts, each cached: what every question gets, and what this one adds."""
        added = "\n\n".join(
            filter(None, (self._categories[name].text for name in self.categories_for(words)))
        )
        return [part for part in (self._categories[BASE].text, added) if part]


def _read(path: Path, replaced: _Category | None) -> _Category:
    try:
        text = unicodedata.normalize("NFC", path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise ConfigError(where=path, problem="the file is not UTF-8. Save it as UTF-8.") from None
    except OSError as error:
        raise ConfigError(where=path, problem=f"cannot be read: {error.strerror}.") from None
    found = _HEADER.match(text)
    if not found:
        if text.lstrip().startswith("---") or not (replaced or path.stem == BASE):
            raise ConfigError(where=path, problem=f"it has no whole header. {_HEADER_FORM}")
        return _Category(path, text.strip(), *((replaced.needs, replaced.weights) if replaced else ([], [])))
    try:
        # Every scalar stays text, so that a keyword `on` or `1205` is what was typed.
        header = _Header.model_validate(yaml.load(found[1], yaml.BaseLoader) or {})
    except yaml.YAMLError:
        raise ConfigError(where=path, problem=f"its header is not YAML. {_HEADER_FORM}") from None
    except ValidationError as error:
        first = error.errors()[0]
        where = f"{path}, {'.'.join(map(str, first['loc'])) or 'header'}"
        raise ConfigError(where=where, problem=f"{first['msg']}. {_HEADER_FORM}") from None
    weights = [
        (keywords([word]), weight) for each in header.keywords.values() for word, weight in each.items()
    ]
    return _Category(path, text[found.end() :].strip(), header.needs, weights)
