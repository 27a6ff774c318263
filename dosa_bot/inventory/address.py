"""A database URL, taken apart once so that no driver ever quotes it in an error."""

from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import parse_qsl, unquote, urlsplit

Engine = Literal["postgresql", "mysql"]

_ENGINES: dict[str, Engine] = {
    "postgresql": "postgresql",
    "postgres": "postgresql",
    "mysql": "mysql",
    "mariadb": "mysql",
}
_PORTS = {"postgresql": 5432, "mysql": 3306}
_FORM = (
    "write it as postgresql://user:password@host:5432/database or mysql://user:password@host:3306/database"
)
_ENCODE = "if the password holds / ? # [ or ], percent-encode it or write it as ${NAME}"


@dataclass(frozen=True, slots=True)
class Address:
    engine: Engine
    host: str
    port: int
    user: str | None
    password: str | None = field(repr=False)
    database: str | None
    options: dict[str, str] = field(repr=False)

    @classmethod
    def parse(cls, url: str) -> "Address":
        """Raises `ValueError` with a message that repeats nothing of the URL."""
        try:
            parts = urlsplit(url.strip())
            port = parts.port
        except ValueError:
            raise ValueError(f"the host or port cannot be read; {_ENCODE}") from None
        engine = _ENGINES.get(parts.scheme.partition("+")[0])
        if engine is None:
            raise ValueError(_FORM)
        if "@" in parts.path + parts.fragment or ("@" in parts.query and "@" not in parts.netloc):
            raise ValueError(f"the host cannot be told from the password; {_ENCODE}")
        options = dict(parse_qsl(parts.query.replace("+", "%2B")))
        host = options.pop("host", None) or unquote(parts.hostname or "")
        if not host:
            raise ValueError(f"it names no host; {_FORM}")
        return cls(
            engine=engine,
            host=host,
            port=port or _PORTS[engine],
            user=options.pop("user", None) or unquote(parts.username or "") or None,
            password=options.pop("password", None) or unquote(parts.password or "") or None,
            database=unquote(parts.path.strip("/")) or None,
            options=options,
        )
