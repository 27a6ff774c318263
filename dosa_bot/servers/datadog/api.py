"""Datadog's HTTP API. A read is tried again; a write is sent again only after Datadog turned it away."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from typing import Any, TypeVar

import httpx2
from pydantic import TypeAdapter, ValidationError
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, stop_after_attempt

from dosa_bot.errors import ConfigError, DosaError
from dosa_bot.servers.writes import Unconfirmed
from dosa_bot.settings import Settings

T = TypeVar("T")

_TIMEOUT = httpx2.Timeout(15, connect=5)
_ATTEMPTS = 3
_LONGEST_WAIT_SECONDS = 5
_MAX_PAGES = 40
_PAGES_AHEAD = 5


class DatadogError(DosaError):
    """Datadog did not do what was asked."""


class Unreachable(DatadogError):
    ko = "Datadog({host})에 연결하지 못했습니다. DD_SITE와 네트워크를 확인해 주세요."
    en = "Could not connect to Datadog at {host}. Check DD_SITE and the network."


class NoAnswer(DatadogError):
    ko = "Datadog이 제대로 응답하지 않았습니다({why}). 잠시 뒤에 다시 확인해 주세요."
    en = "Datadog gave no proper answer ({why}). Check again in a moment."


class Forbidden(DatadogError):
    ko = (
        "Datadog이 키를 거부했습니다({status}). "
        "DD_API_KEY, DD_APP_KEY, DD_SITE와 앱 키의 {permission} 권한을 확인해 주세요."
    )
    en = (
        "Datadog refused the keys ({status}). Check DD_API_KEY, DD_APP_KEY and DD_SITE, "
        "and that the application key has {permission}."
    )


class RateLimited(DatadogError):
    ko = "Datadog 호출 한도에 걸렸습니다. {seconds}초 뒤에 다시 시도해 주세요."
    en = "Datadog's rate limit was reached. Try again in {seconds}s."


class NotFound(DatadogError):
    ko = "Datadog에서 찾지 못했습니다: {what}. 목록에서 id를 확인해 주세요."
    en = "Datadog has no {what}. Take the id from the list."


class Rejected(DatadogError):
    ko = "Datadog이 요청을 거절했습니다: {why}"
    en = "Datadog rejected the request: {why}"


class TooMany(DatadogError):
    ko = "Datadog 목록이 {count:,}건을 넘어 끝까지 읽지 못했습니다. Datadog에서 직접 확인해 주세요."
    en = "Datadog's list goes on past {count:,} entries, which is too many to read. Look in Datadog itself."


_PERMISSIONS = {
    "query": ("timeseries_query", ""),
    "monitor": ("monitors_read", "monitors_write"),
    "downtime": ("monitors_downtime", "monitors_downtime"),
    "dashboard": ("dashboards_read", "dashboards_write"),
}


class Api:
    def __init__(self, http: httpx2.AsyncClient, site: str) -> None:
        self._http = http
        self._app = f"https://{'app.' if site.count('.') == 1 else ''}{site}"

    def link(self, path: str) -> str:
        return self._app + path

    async def get(self, path: str, shape: TypeAdapter[T], params: Mapping[str, str | int] | None = None) -> T:
        response = await self._send("GET", path, (Unreachable, NoAnswer), params=params)
        # Thousands of monitors with their groups are megabytes.
        return await asyncio.to_thread(_parsed, response, shape)

    async def get_pages(
        self,
        path: str,
        shape: TypeAdapter[list[T]],
        size: int,
        params: Callable[[int], Mapping[str, str | int]],
    ) -> list[T]:
        """`params` takes the page's number, from 0."""
        found: list[T] = []
        # Most lists fit on one page. Datadog does not say how long the others are, so read ahead.
        for numbers in ([0], *(range(at, at + _PAGES_AHEAD) for at in range(1, _MAX_PAGES, _PAGES_AHEAD))):
            for page in await asyncio.gather(*(self.get(path, shape, params(each)) for each in numbers)):
                found += page
                if len(page) < size:
                    return found
        raise TooMany(count=len(found))

    async def write(self, method: str, path: str, shape: TypeAdapter[T], body: object = None) -> T:
        """Raises `Unconfirmed` where Datadog may have done it, and a `DatadogError` where it has not."""
        try:
            return _parsed(await self._send(method, path, (Unreachable,), json=body), shape)
        except NoAnswer as error:
            raise Unconfirmed(why=error.words) from error

    async def _send(
        self, method: str, path: str, passing: tuple[type[DatadogError], ...], **content: Any
    ) -> httpx2.Response:
        def will_pass(error: BaseException) -> bool:
            is_brief = isinstance(error, RateLimited) and _asked_wait(error) <= _LONGEST_WAIT_SECONDS
            return is_brief or isinstance(error, passing)

        retrying = AsyncRetrying(
            retry=retry_if_exception(will_pass), stop=stop_after_attempt(_ATTEMPTS), wait=_pause, reraise=True
        )
        return await retrying(self._send_once, method, path, content)

    async def _send_once(self, method: str, path: str, content: dict[str, Any]) -> httpx2.Response:
        try:
            response = await self._http.request(method, path, **content)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout) as error:
            raise Unreachable(host=self._http.base_url.host) from error
        except httpx2.RequestError as error:
            raise NoAnswer(why=type(error).__name__) from error
        status = response.status_code
        if response.is_success:
            return response
        _, _, _, noun, *rest = path.split("/")
        if status in (401, 403):
            raise Forbidden(status=status, permission=_PERMISSIONS[noun][method != "GET"])
        if status == 404 and rest:
            raise NotFound(what=f"{noun} {rest[0]}")
        if status == 429:
            reset = response.headers.get("x-ratelimit-reset", "")
            raise RateLimited(seconds=int(reset) if reset.isdecimal() else 60)
        if status >= 500 or status == 408:
            raise NoAnswer(why=f"HTTP {status}")
        raise Rejected(why=_complaint(response))


def _asked_wait(error: RateLimited) -> int:
    return int(str(error.values["seconds"]))


def _pause(state: RetryCallState) -> float:
    error = state.outcome and state.outcome.exception()
    return _asked_wait(error) if isinstance(error, RateLimited) else 0.3 * (state.attempt_number - 1)


def _parsed(response: httpx2.Response, shape: TypeAdapter[T]) -> T:
    try:
        return shape.validate_json(response.content or b"null")
    except ValidationError as error:
        raise NoAnswer(why=f"HTTP {response.status_code}, unreadable body") from error


def _complaint(response: httpx2.Response) -> str:
    try:
        errors = response.json()["errors"]
        return "; ".join(str(each.get("detail") if isinstance(each, dict) else each) for each in errors)[:300]
    except (ValueError, KeyError, TypeError):
        return f"HTTP {response.status_code}"


@asynccontextmanager
async def open_api(settings: Settings) -> AsyncIterator[Api]:
    headers = {}
    for name, header, secret in (
        ("DD_API_KEY", "DD-API-KEY", settings.dd_api_key),
        ("DD_APP_KEY", "DD-APPLICATION-KEY", settings.dd_app_key),
    ):
        headers[header] = secret.get_secret_value().strip() if secret else ""
        if not re.fullmatch("[!-~]+", headers[header]):
            raise ConfigError(where=name, problem="the Datadog server needs this key, with no spaces in it.")
    # People paste the site from the browser's address bar.
    site = re.sub(r"^(https?://)?((app|api)\.)?|/.*$", "", settings.dd_site.strip().lower())
    if not re.fullmatch(r"[a-z0-9-]+(\.[a-z0-9-]+)+", site):
        raise ConfigError(where="DD_SITE", problem="write a site such as datadoghq.eu or us5.datadoghq.com.")
    host = (settings.dd_host or f"https://api.{site}").strip()
    if not re.fullmatch(r"https?://[\w.:\[\]-]+(/\S*)?", host):
        raise ConfigError(where="DD_HOST", problem="write a whole URL such as https://api.datadoghq.eu.")
    async with httpx2.AsyncClient(base_url=host, headers=headers, timeout=_TIMEOUT) as http:
        yield Api(http, site)
