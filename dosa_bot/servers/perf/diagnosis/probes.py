"""Runs the files in `sql/` under one deadline, and turns their rows into typed records."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from dosa_bot.language import Words
from dosa_bot.servers.perf.connections import Database, Rows
from dosa_bot.servers.perf.failures import DatabaseFailure, TimedOut
from dosa_bot.servers.perf.quoting import Value
from dosa_bot.servers.perf.reports.files import read_folder
from dosa_bot.servers.perf.reports.probing import PROBE_SECONDS, Probed, probe

FILES = read_folder(Path(__file__).parent / "sql")
_LEAST_SECONDS = 0.05

Record = TypeVar("Record")
Values = Mapping[str, Value]


class TooManyRows(DatabaseFailure):
    ko = "행이 너무 많아 처음 {count:,}개만 살펴봤습니다."
    en = "There were too many rows, and only the first {count:,} were examined."


class SwitchedOff(DatabaseFailure):
    ko = "{setting} 설정이 꺼져 있어 서버가 기록하지 않습니다."
    en = "{setting} is switched off, so the server keeps no record."
    fix = Words(ko="그 설정을 켜세요. 재시작은 필요 없습니다.", en="Switch it on, which takes no restart.")


@dataclass(frozen=True, slots=True)
class Blindness:
    what: Words
    failure: DatabaseFailure


@dataclass(slots=True)
class Sample:
    """The rows of some probes. A probe that failed has none, and is in `blind`."""

    rows: dict[str, Rows] = field(default_factory=dict)
    blind: dict[str, Blindness] = field(default_factory=dict)

    def records(self, name: str, kind: type[Record]) -> list[Record]:
        rows = self.rows.get(name, Rows())
        # A NULL leaves the field at its default.
        given = [
            {column: value for column, value in zip(rows.columns, row, strict=True) if value is not None}
            for row in rows.rows
        ]
        records: list[Record] = _adapter(kind).validate_python(given)  # type: ignore[arg-type]
        return records

    def record(self, name: str, kind: type[Record]) -> Record:
        return next(iter(self.records(name, kind)), kind())

    def pairs(self, name: str) -> dict[str, str]:
        return {(key or "").lower(): value or "" for key, value in self.rows.get(name, Rows()).rows}

    def mark_blind(self, name: str, failure: DatabaseFailure) -> None:
        self.blind[name] = Blindness(FILES[name].description, failure)

    def __or__(self, other: "Sample") -> "Sample":
        return Sample(self.rows | other.rows, self.blind | other.blind)


@cache
def _adapter(kind: type) -> TypeAdapter[list[Any]]:
    return TypeAdapter(list[kind])  # type: ignore[valid-type]


@dataclass(frozen=True, slots=True)
class Prober:
    database: Database
    deadline: float

    @classmethod
    def starting_now(cls, database: Database) -> "Prober":
        return cls(database, asyncio.get_running_loop().time() + PROBE_SECONDS)

    @property
    def seconds_left(self) -> float:
        return self.deadline - asyncio.get_running_loop().time()

    async def sample(
        self, names: Sequence[str], values: Values | None = None, *, is_urgent: bool = False
    ) -> Sample:
        """Never raises. A probe with no variant for this server does not apply to it, and is no gap."""
        try:
            release = await self.database.release()
            variants = {name: variant for name in names if (variant := FILES[name].variant_for(release))}
            names = list(variants)
            if self.seconds_left < _LEAST_SECONDS:
                raise TimedOut(seconds=PROBE_SECONDS)
            results = await probe(
                self.database, list(variants.values()), values, seconds=self.seconds_left, is_urgent=is_urgent
            )
        except DatabaseFailure as failure:
            results = [Probed(failures=[failure]) for _ in names]
        sample = Sample()
        for name, probed in zip(names, results, strict=True):
            if probed.rows is not None:
                sample.rows[name] = probed.rows
                if probed.rows.is_cut:
                    probed.failures.append(TooManyRows(count=len(probed.rows.rows)))
            if probed.failures:
                sample.mark_blind(name, probed.failures[0])
        return sample
