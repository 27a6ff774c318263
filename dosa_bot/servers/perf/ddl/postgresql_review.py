"""One PostgreSQL statement under review: the means that its rules share."""

from dataclasses import dataclass, field

from dosa_bot.language import Words
from dosa_bot.servers.perf import postgresql_parser as parser
from dosa_bot.servers.perf.ddl import changes
from dosa_bot.servers.perf.ddl.changes import Change, Hold
from dosa_bot.servers.perf.ddl.postgresql_facts import Facts, Relation
from dosa_bot.servers.perf.ddl.postgresql_locks import MODES, blocked_by
from dosa_bot.servers.perf.postgresql_parser import Node
from dosa_bot.servers.perf.quoting import identifier
from dosa_bot.servers.perf.tuning.catalogue import Name


class UnknownRelation(Exception):
    def __init__(self, name: Name) -> None:
        self.words = changes.NO_TABLE.fill(name=".".join(filter(None, name)))


@dataclass(slots=True)
class Review:
    facts: Facts
    node: Node  # A rule may change it into its safer form.
    change: Change
    before: list[str] = field(default_factory=list)  # The safer form's other statements
    after: list[str] = field(default_factory=list)
    is_reshaped: bool = False
    is_concurrent: bool = False  # It cannot run in a transaction.

    def find(self, name: Name) -> Relation:
        if name not in self.facts.relations:
            raise UnknownRelation(name)
        return self.facts.relations[name]

    def lock(self, relation: Relation, mode: str, waits_like: str = "") -> None:
        """Keeps the strongest for each table."""
        holds, new = self.change.holds, Hold(relation.target, mode, blocked_by(mode), waits_like)
        for place, old in enumerate(holds):
            if old.target is relation.target:
                holds[place] = max(old, new, key=lambda each: MODES.index(each.lock))
                return
        holds.append(new)

    def lock_oid(self, oid: str | None, mode: str) -> None:
        if relation := self.facts.by_oid.get(oid or ""):
            self.lock(relation, mode)

    def read_oids(self, *oids: str) -> None:
        self.change.also_reads += [self.facts.by_oid[oid].target for oid in oids if oid in self.facts.by_oid]

    def does_not_know(self, what: str) -> None:
        self.change.unknowns.append(changes.UNKNOWN_FORM.fill(what=what))

    def suggest(self, advice: Words, before: tuple[str, ...] = (), after: tuple[str, ...] = ()) -> None:
        """With the statement as the rule has left `node`, these make its safer form."""
        self.change.safer.append(advice)
        self.before += before
        self.after += after
        self.is_reshaped = True

    def safer_form(self) -> list[str]:
        return [*self.before, parser.deparse(self.node), *self.after] if self.is_reshaped else []


def quoted(*parts: str | None) -> str:
    return ".".join(identifier(part, "postgresql") for part in parts if part)


def made_up_name(*parts: str) -> str:
    """For a constraint that the safer form has to name."""
    return "_".join(parts[:-1]).encode()[:50].decode(errors="ignore") + f"_{parts[-1]}"


def enum_name(node: Node, attribute: str) -> str:
    """Such as `AT_AddColumn`."""
    values = node.DESCRIPTOR.fields_by_name[attribute].enum_type.values_by_number
    return str(values[getattr(node, attribute)].name)
