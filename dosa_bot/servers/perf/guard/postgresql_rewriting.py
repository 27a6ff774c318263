"""Writes the masks into a PostgreSQL statement. It goes by the parser's tokens, so no comment can mislead it."""

from dosa_bot.servers.perf import postgresql_parser as parser
from dosa_bot.servers.perf.guard.policy import SECRET_SETTING, Relation, check_copies, splice
from dosa_bot.servers.perf.quoting import literal


def with_masks(sql: str, copies: list[tuple[Relation, str]], settings_by_column: list[int]) -> str:
    if not (copies or settings_by_column):
        return sql
    check_copies(len(settings_by_column))
    text, tokens = sql.encode(), [*parser.tokens(sql), parser.Token(b"", 0, 0)]
    places = {token.start: place for place, token in enumerate(tokens[:-1])}

    def end_of_name(start: int) -> int:
        place = places[start]
        while tokens[place + 1].text == b".":
            place += 2
        return tokens[place].end

    edits = []
    for relation, copy in copies:
        first = places[relation.start]
        if tokens[first - 1].text == b"only":
            first -= 1
        if tokens[first - 1].text == b"table":  # `TABLE x` takes only a name.
            first, copy = first - 1, f"SELECT * FROM {copy}"
        edits.append((tokens[first].start, end_of_name(relation.start), copy.encode()))
    for start in settings_by_column:
        end = end_of_name(start)
        name = f'({text[start:end].decode()})::pg_catalog.text COLLATE "C"'
        unless_secret = f" CASE WHEN {name} !~* {literal(SECRET_SETTING, 'postgresql')} THEN {name} END "
        edits.append((start, end, unless_secret.encode()))
    return splice(text, edits).decode()
