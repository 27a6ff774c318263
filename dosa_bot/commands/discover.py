"""`dosa discover`: inventory entries from an AWS account."""

import asyncio
import re
import sys

from dosa_bot.errors import ConfigError
from dosa_bot.language import Words
from dosa_bot.servers.aws.api import Account, Api
from dosa_bot.servers.aws.config_file import ConfigFile
from dosa_bot.servers.aws.discovery import SHARED_PASSWORD, plan
from dosa_bot.servers.aws.failures import Gaps
from dosa_bot.servers.aws.rds import list_databases
from dosa_bot.settings import Settings


async def run(settings: Settings, regions: list[str], role_arn: str | None, write: bool) -> int:
    """Entries go to stdout and all else to stderr. The status is 1 if a region could not be read."""
    if role_arn and not re.fullmatch(r"arn:[\w-]+:iam::\d{12}:role/[\w+=,.@/-]+", role_arn):
        raise ConfigError(where="--role-arn", problem="write it as arn:aws:iam::123456789012:role/NAME.")
    config = await asyncio.to_thread(ConfigFile.read, settings.dosa_config)
    existing, gaps = config.servers, Gaps()
    with Api() as api:
        regions = _regions(regions or [await api.default_region() or ""])
        listings = await asyncio.gather(
            *(
                gaps.attempt(Words.same(each), list_databases(api, Account(each, role_arn)))
                for each in regions
            )
        )
    made = plan([resource for listing in listings for resource in listing or ()], existing)
    lines = [line for entry in made.entries.values() for line in entry]
    if lines and write:
        await asyncio.to_thread(config.add, made.entries)
    elif lines:
        print("servers:", *(f"  {line}" for line in lines), sep="\n")

    notes = [*made.advice, *(f"Could not read {gap.what}: {gap.why} {gap.fix}" for gap in gaps.say("en"))]
    if read := [region for region, listing in zip(regions, listings, strict=True) if listing is not None]:
        notes.append(f"{', '.join(read)}: {len(made.entries)} new, {made.known} already in {config.path}.")
    if lines:
        notes.append(f"Added to {config.path}: {', '.join(made.entries)}." if write else "--write adds them.")
    if any(line.lstrip().startswith("# url:") for line in lines):
        notes.append(
            "A `url` stays commented out until its password is set. "
            f"With {SHARED_PASSWORD} set beforehand, every new entry uses that one."
        )
    print(*notes, sep="\n", file=sys.stderr)
    return 1 if gaps else 0


def _regions(given: list[str]) -> list[str]:
    regions = list(dict.fromkeys(re.findall(r"[^,\s]+", " ".join(given).lower())))
    if not regions or not all(re.fullmatch(r"[a-z]+(-[a-z]+)+-\d+", each) for each in regions):
        raise ConfigError(
            where="--region", problem="name a region, such as ap-northeast-2, or set AWS_REGION."
        )
    return regions
