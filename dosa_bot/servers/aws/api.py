"""Calls to AWS. The SDK blocks, so it is imported, set up and called on threads of its own."""

import asyncio
import os
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, partial
from types import SimpleNamespace
from typing import Any, Self

from dosa_bot.language import Words
from dosa_bot.servers.aws.failures import Unseen

Record = dict[str, Any]

CALL_SECONDS = 8.0
MOST_PAGES = 50
_THREADS = 48
_IAM_PREFIXES = {"opensearch": "es"}
_PAGE_TOKENS = ("NextToken", "nextToken", "Marker")

_TOO_MANY = Words(ko="{operation} 결과가 너무 많습니다.", en="{operation} has too many results.")
_NARROW = Words(ko="기간을 좁혀 주세요.", en="Narrow the time window.")


@dataclass(frozen=True, slots=True)
class Account:
    """One region, as seen with Dosa's own credentials or through a role."""

    region: str
    role_arn: str | None = None

    @property
    def home(self) -> "Account":
        """Where the partition keeps Health and Support."""
        if self.region.startswith("cn-"):
            return Account("cn-north-1", self.role_arn)
        return Account("us-gov-west-1" if self.region.startswith("us-gov-") else "us-east-1", self.role_arn)


class Api:
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(_THREADS, thread_name_prefix="dosa-aws")
        self._building = threading.Lock()  # A session is not safe to share; its clients are.
        self._turns = asyncio.Semaphore(_THREADS)  # A call's time does not run while it queues.
        self._built: dict[object, asyncio.Future[Any]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def warm_up(self, account: Account, *services: str) -> None:
        """Loading a service's model takes longer than calling it. A failure shows at the first call."""
        for service in services:
            with suppress(Exception):
                await self._client(account, service)

    async def default_region(self) -> str | None:
        def read() -> str | None:
            from botocore.exceptions import BotoCoreError

            try:
                region: str | None = _plain_session().get_config_variable("region")
            except BotoCoreError as error:
                raise _unseen(error, "") from error
            return region

        return os.environ.get("AWS_REGION") or await asyncio.to_thread(read)

    async def call(self, account: Account, service: str, operation: str, /, **parameters: Any) -> Record:
        """`operation` is AWS's name for it, such as `DescribeEvents`. Raises `Unseen`."""
        action = f"{_IAM_PREFIXES.get(service, service)}:{operation}"
        try:
            async with self._turns, asyncio.timeout(CALL_SECONDS):
                client = await self._client(account, service)
                method = next(
                    name for name, each in client.meta.method_to_api_mapping.items() if each == operation
                )
                send: Callable[[], Record] = partial(getattr(client, method), **parameters)
                return await asyncio.get_running_loop().run_in_executor(self._threads, send)
        except TimeoutError:
            raise Unseen.from_code("Timeout", action) from None
        except Exception as error:
            if not type(error).__module__.startswith("botocore"):
                raise
            failure = _unseen(error, action)
            if failure.needs_new_credentials:
                self._built.clear()  # The next call reads them afresh, as after `aws sso login`.
            raise failure from error

    async def pages(
        self, account: Account, service: str, operation: str, /, **parameters: Any
    ) -> AsyncIterator[Record]:
        """Only a missing token ends a listing: an empty page may still have more behind it."""
        for _ in range(MOST_PAGES):
            page = await self.call(account, service, operation, **parameters)
            yield page
            token = next((name for name in _PAGE_TOKENS if page.get(name)), None)
            if token is None:
                return
            parameters[token] = page[token]
        raise Unseen(_TOO_MANY.fill(operation=operation), _NARROW)

    async def items(
        self, account: Account, service: str, operation: str, key: str, /, **parameters: Any
    ) -> list[Record]:
        pages = self.pages(account, service, operation, **parameters)
        return [item async for page in pages for item in page.get(key, ())]

    async def _client(self, account: Account, service: str) -> Any:
        session = await self._once(None, _own_session)
        if role := account.role_arn:
            own = session
            session = await self._once(account, lambda: _role_session(own, role, account.region))
        return await self._once((account, service), lambda: _new_client(session, service, account.region))

    async def _once(self, key: object, build: Callable[[], Any]) -> Any:
        """Callers at the same time share one attempt. A failed one is not kept."""

        def locked() -> Any:
            with self._building:
                return build()

        def forget_failure(done: asyncio.Future[Any]) -> None:
            # Reading the error here also keeps asyncio from logging it when every waiter has left.
            if (done.cancelled() or done.exception()) and self._built.get(key) is done:
                del self._built[key]

        attempt = self._built.get(key)
        if attempt is None:
            attempt = self._built[key] = asyncio.get_running_loop().run_in_executor(self._threads, locked)
            attempt.add_done_callback(forget_failure)
        return await asyncio.shield(attempt)


@cache
def _models() -> Any:
    """One copy for all sessions, since each service's takes a tenth of a second to load."""
    from botocore.loaders import create_loader

    return create_loader()


def _plain_session() -> Any:
    import botocore.session

    session: Any = botocore.session.get_session()
    session.register_component("data_loader", _models())
    session.get_component("response_parser_factory").set_parser_defaults(timestamp_parser=_read_time)
    return session


def _own_session() -> Any:
    from botocore.exceptions import NoCredentialsError

    session = _plain_session()
    if session.get_credentials() is None:
        raise NoCredentialsError
    return session


def _role_session(own: Any, role_arn: str, region: str) -> Any:
    from botocore.credentials import DeferredRefreshableCredentials

    sts = _new_client(own, "sts", region)

    def assume() -> Record:
        given = sts.assume_role(RoleArn=role_arn, RoleSessionName="db-dosa")["Credentials"]
        return {
            "access_key": given["AccessKeyId"],
            "secret_key": given["SecretAccessKey"],
            "token": given["SessionToken"],
            "expiry_time": given["Expiration"].isoformat(),
        }

    credentials = DeferredRefreshableCredentials(assume, "assume-role")
    session = _plain_session()
    session.register_component("credential_provider", SimpleNamespace(load_credentials=lambda: credentials))
    return session


def _new_client(session: Any, service: str, region: str) -> Any:
    from botocore.config import Config

    config = Config(
        connect_timeout=2,
        read_timeout=CALL_SECONDS,
        retries={"mode": "standard", "total_max_attempts": 3},
        max_pool_connections=_THREADS,
        user_agent_extra="db-dosa",
    )
    return session.create_client(service, region_name=region, config=config)


def _read_time(value: str | float) -> datetime:
    """In UTC. The SDK's own parser gives the machine's zone, whose times are slow to make and compare."""
    if isinstance(value, str):
        return datetime.fromisoformat(value).astimezone(UTC)
    return datetime.fromtimestamp(value, UTC)


def _unseen(error: Exception, action: str) -> Unseen:
    code = (getattr(error, "response", None) or {}).get("Error", {}).get("Code") or type(error).__name__
    is_role = getattr(error, "operation_name", None) == "AssumeRole"
    return Unseen.from_code(code, "sts:AssumeRole" if is_role else action)
