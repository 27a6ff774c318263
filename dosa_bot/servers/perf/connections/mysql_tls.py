"""The TLS options of a mysql:// URL, with the meanings that the mysql client gives them."""

import ssl
from collections.abc import Mapping
from dataclasses import dataclass

from dosa_bot.servers.perf.failures import BadOption

_OPTIONS = {"sslmode": "mode", "sslca": "ca", "sslrootcert": "ca", "sslcert": "cert", "sslkey": "key"}
_MODES = ("DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY")
_LIBPQ_MODES = {
    "DISABLE": "DISABLED",
    "PREFER": "PREFERRED",
    "REQUIRE": "REQUIRED",
    "VERIFY_FULL": "VERIFY_IDENTITY",
}


@dataclass(frozen=True, slots=True)
class Tls:
    context: ssl.SSLContext | None
    is_optional: bool


def read_tls_options(options: Mapping[str, str]) -> Tls:
    """Reads certificate files, so call it off the event loop."""
    given = {}
    for name, value in options.items():
        key = name.lower().replace("-", "").replace("_", "")
        if key in _OPTIONS:
            given[_OPTIONS[key]] = value
        elif key != "charset":  # Dosa always speaks utf8mb4.
            # Ignoring one could leave a connection in the clear that its owner takes for encrypted.
            raise BadOption(reason=f"'{name}' is not one of ssl-mode, ssl-ca, ssl-cert and ssl-key.")
    mode = given.get("mode", "VERIFY_CA" if "ca" in given else "PREFERRED").upper().replace("-", "_")
    mode = _LIBPQ_MODES.get(mode, mode)
    if mode not in _MODES:
        raise BadOption(reason=f"ssl-mode is one of {', '.join(_MODES)}.")
    if mode == "DISABLED":
        return Tls(None, is_optional=True)

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = mode == "VERIFY_IDENTITY"
    try:
        if "ca" in given:
            context.load_verify_locations(given["ca"])
        elif mode.startswith("VERIFY"):
            context.load_default_certs()
        else:
            context.verify_mode = ssl.CERT_NONE
        if "cert" in given:
            context.load_cert_chain(given["cert"], given.get("key"))
    except OSError as error:
        raise BadOption(reason=f"a certificate or key file cannot be read ({error.strerror}).") from None
    return Tls(context, is_optional=mode == "PREFERRED")
