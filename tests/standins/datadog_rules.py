"""What Datadog takes: bodies by the official client's models, scopes and queries by its docs."""

import copy
import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from importlib import import_module

_TAG = r"[\w./-]+:[\w.:/*-]+"
_VALUES = r"[\w./-]+:\([\w.:/*-]+(?: OR [\w.:/*-]+)*\)"
_EITHER = rf"{_TAG}(?: OR {_TAG})*"
# Commas may not be mixed with AND and OR.
_FILTER = rf"\*|{_TAG}(?:,{_TAG})*|{_EITHER}|(?:{_TAG}|\({_EITHER}\))(?: AND (?:{_TAG}|\({_EITHER}\)))*"
_TERM = re.compile(
    rf"(?:(avg|sum|min|max):)?([\w.]+)\{{({_FILTER})\}}(?: by \{{([\w,]+)\}})?"
    r"(?:\.rollup\((avg|sum|min|max)(?:, ?(\d+))?\))?(?:,(?!$)|$)"
)


class Refusal(Exception):
    """Becomes a 400."""


@dataclass
class Term:
    across: str
    metric: str
    filter: str
    by: list
    rollup: str
    step: int


def parse_queries(text):
    """None where Datadog would not parse it. Arithmetic and functions are beyond the stand-in."""
    terms, at = [], 0
    while at < len(text):
        match = _TERM.match(text, at)
        if not match:
            return None
        across, metric, chosen, by, rollup, step = match.groups()
        terms.append(Term(across, metric, chosen, by.split(",") if by else [], rollup, int(step or 0)))
        at = match.end()
    return terms


def matches(scope, tags):
    """Whether a query's filter or a downtime's scope takes in something so tagged."""

    def holds(term):
        key, _, values = term.partition(":(")
        choices = (
            [f"{key}:{each}" for each in values.rstrip(")").split(" OR ")]
            if values
            else term.strip("()").split(" OR ")
        )
        return any(fnmatchcase(tag, choice) for tag in tags for choice in choices)

    return scope == "*" or all(map(holds, re.split(",| AND ", scope)))


def check_scope(scope):
    term = f"-?(?:{_TAG}|{_VALUES})"
    if not re.fullmatch(rf"\*|{term}(?: AND {term})*", scope):
        raise Refusal(f"invalid scope {scope!r}: a tag needs a key, and there is no OR between keys")
    return scope


def check_model(version, name, body):
    """The client keeps unknown keys and unparsable parts without a word, so both are looked for."""
    from datadog_api_client import Configuration
    from datadog_api_client.exceptions import OpenApiException
    from datadog_api_client.model_utils import validate_and_convert_types

    module = re.sub("(?<!^)([A-Z])", r"_\1", name).lower()
    model = getattr(import_module(f"datadog_api_client.{version}.model.{module}"), name)
    try:
        parsed = validate_and_convert_types(
            copy.deepcopy(body), (model,), [name], True, True, Configuration()
        )
    except (OpenApiException, TypeError, ValueError) as error:
        raise Refusal(f"{name}: {error}") from error
    _check_known(parsed, name)
    return body


def _check_known(node, where):
    from datadog_api_client.model_utils import ModelComposed, ModelNormal, OpenApiModel, UnparsedObject

    if isinstance(node, UnparsedObject) or (isinstance(node, OpenApiModel) and node._unparsed):
        raise Refusal(f"{where} does not fit its model")
    if isinstance(node, ModelComposed):
        _check_known(node.get_oneof_instance(), where)
    elif isinstance(node, list):
        for each in node:
            _check_known(each, where)
    elif isinstance(node, ModelNormal):
        for key, value in node._data_store.items():
            if key not in node.openapi_types:
                raise Refusal(f"{where} has no field {key}")
            _check_known(value, f"{where}.{key}")
