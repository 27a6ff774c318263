"""Who gets in: the holder of the token, or whom a trusted proxy names."""

import hmac
import re
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from urllib.parse import urlsplit

from starlette.requests import Request

from dosa_bot.errors import ConfigError
from dosa_bot.servers.knowledge.formats.text import clean, one_line
from dosa_bot.settings import Settings
from dosa_bot.web.console.refusals import NoName, OtherHost, OtherSite, SpentLink, WrongToken

SESSION_COOKIE = "dosa_session"
SESSION_SECONDS = 12 * 3600
# Another site's page cannot send a header of its own without our leave, which is never given.
OWN_PAGE_HEADER = "X-Dosa-Console"

_SHORTEST_TOKEN = 16
_LONGEST_NAME = 100
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


def check_console_settings(settings: Settings) -> None:
    token, header = _token(settings), settings.dosa_console_user_header
    if token is not None and len(token) < _SHORTEST_TOKEN:
        problem = f"use {_SHORTEST_TOKEN} characters or more, such as `openssl rand -hex 32` prints."
        raise ConfigError(where="DOSA_CONSOLE_TOKEN", problem=problem)
    if header and not re.fullmatch(r"[\w-]+", header.strip(), re.ASCII):
        problem = "give only the header's name, such as X-Forwarded-Email."
        raise ConfigError(where="DOSA_CONSOLE_USER_HEADER", problem=problem)
    together = {
        "DOSA_CONSOLE_USER_HEADER": header,
        "DOSA_CONSOLE_PROXIES": _proxies(settings),
        "DOSA_CONSOLE_URL": _public_host(settings),
    }
    missing = [name for name, value in together.items() if not value]
    if missing and (header or settings.dosa_console_proxies):
        problem = f"it is not set. Signing in through a proxy needs all of {', '.join(together)}."
        raise ConfigError(where=missing[0], problem=problem)


class Door:
    def __init__(
        self, settings: Settings, is_on_loopback: bool, clock: Callable[[], float] = time.time
    ) -> None:
        check_console_settings(settings)
        self._header = (settings.dosa_console_user_header or "").strip()
        self._proxies, self._public_host = _proxies(settings), _public_host(settings)
        self._is_on_loopback, self._clock = is_on_loopback, clock
        self.made_token = None if _token(settings) or self._header else secrets.token_urlsafe(24)
        self._token = _token(settings) or self.made_token
        # A link stays in the browser's history, so it holds something that works only once.
        self.ticket = secrets.token_urlsafe(16) if self._token else None

    @property
    def takes_token(self) -> bool:
        return self._token is not None

    def check(self, request: Request) -> None:
        """Refuse what a page from elsewhere made a browser send."""
        own_names = (self._public_host, *_LOOPBACK_NAMES, (request.scope.get("server") or ("",))[0])
        if self._is_on_loopback and _host(request) not in own_names:
            raise OtherHost
        is_own = request.headers.get("sec-fetch-site", "same-origin") == "same-origin"
        if request.method == "POST" and not (is_own and OWN_PAGE_HEADER in request.headers):
            raise OtherSite

    def who(self, request: Request) -> str | None:
        return self.named_by_proxy(request) or self._named_by_session(request.cookies.get(SESSION_COOKIE, ""))

    def named_by_proxy(self, request: Request) -> str | None:
        # Without the Host, a page whose name was rebound to this address could speak from the proxy's.
        if not self._header or not request.client or _host(request) != self._public_host:
            return None
        peer, names = ip_address(request.client.host), request.headers.getlist(self._header)
        # Two values mean that the proxy added its own to the visitor's.
        if len(names) != 1 or not any(peer in network for network in self._proxies):
            return None
        return _name(names[0].encode("latin-1").decode(errors="replace")) or None

    def sign_in(self, name: str, token: str, ticket: str) -> str:
        """The session's cookie. Any replica with the same token honours it."""
        if not (name := _name(name)):
            raise NoName
        if ticket:
            if not _is_same(ticket, self.ticket):
                raise SpentLink
            self.ticket = None
        elif not _is_same(token.strip(), self._token):
            raise WrongToken
        claim = f"{int(self._clock()) + SESSION_SECONDS}.{name.encode().hex()}"
        return f"{claim}.{self._signature(claim)}"

    def _named_by_session(self, cookie: str) -> str | None:
        claim, _, signature = cookie.rpartition(".")
        if not self._token or not _is_same(signature, self._signature(claim)):
            return None
        until, name = claim.split(".")
        return bytes.fromhex(name).decode() if self._clock() < int(until) else None

    def _signature(self, claim: str) -> str:
        return hmac.new((self._token or "").encode(), f"session 1 {claim}".encode(), "sha256").hexdigest()


def _is_same(given: str, secret: str | None) -> bool:
    return secret is not None and hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def _name(typed: str) -> str:
    name = one_line(clean(typed), _LONGEST_NAME)
    return name if re.search(r"\w", name) else ""


def _host(request: Request) -> str:
    with suppress(ValueError):
        return urlsplit(f"//{request.headers.get('host', '')}").hostname or ""
    return ""


def _token(settings: Settings) -> str | None:
    # A mounted secret often ends in a newline.
    return settings.dosa_console_token.get_secret_value().strip() if settings.dosa_console_token else None


def _public_host(settings: Settings) -> str | None:
    if not settings.dosa_console_url:
        return None
    with suppress(ValueError):
        url = urlsplit(settings.dosa_console_url.strip())
        if url.scheme in ("http", "https") and url.hostname and url.path in ("", "/"):
            return url.hostname
    raise ConfigError(where="DOSA_CONSOLE_URL", problem="write it as https://dosa.example.com, with no path.")


def _proxies(settings: Settings) -> list[IPv4Network | IPv6Network]:
    listed = (settings.dosa_console_proxies or "").replace(",", " ").split()
    try:
        networks = [ip_network(each, strict=False) for each in listed]
    except ValueError:
        problem = "list addresses or networks, such as 127.0.0.1,10.0.8.0/24."
        raise ConfigError(where="DOSA_CONSOLE_PROXIES", problem=problem) from None
    if any(network.prefixlen == 0 for network in networks):
        problem = "this trusts every address, so anyone could sign in as anyone. List only the proxy's."
        raise ConfigError(where="DOSA_CONSOLE_PROXIES", problem=problem)
    return networks
