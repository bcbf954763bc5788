"""How to reach a URL: directly, or through the proxy that the environment names.

httpx would set up every proxy and every entry of NO_PROXY at once, and fail on one that is never used.
"""

import re
import ssl
from collections.abc import Callable
from urllib.request import getproxies

import httpx

from ...errors import UsageError, needs_extra

_LOCAL = ("localhost", "127.0.0.1", "::1")
_HOST = re.compile(rb"[\w.:-]+")
_PORTS = {"http": 80, "https": 443}
# Each follower holds a connection, so under a limit an append would wait for one of theirs.
_LIMITS = httpx.Limits(max_connections=None, max_keepalive_connections=20)


def transport_to(
    url: httpx.URL, trust: Callable[[], ssl.SSLContext] = ssl.create_default_context
) -> httpx.BaseTransport:
    """Its failures to connect are httpx's errors. No proxy sees local use."""
    # Loading the authorities takes longer than a request, and plain HTTP needs none.
    trusted = trust() if url.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    settings = getproxies()
    kind = url.scheme if settings.get(url.scheme) else "all"
    if not settings.get(kind) or url.host in _LOCAL or _is_excepted(url, settings.get("no", "")):
        return httpx.HTTPTransport(verify=trusted, limits=_LIMITS)
    proxy = _proxy(settings[kind], f"{kind.upper()}_PROXY")
    if not proxy.url.scheme.startswith("socks"):
        return httpx.HTTPTransport(verify=trusted, proxy=proxy, limits=_LIMITS)
    with needs_extra("client", "A SOCKS proxy"):
        from socksio import SOCKSError

    class ThroughSocks(httpx.HTTPTransport):
        def handle_request(self, request: httpx.Request) -> httpx.Response:
            try:
                return super().handle_request(request)
            except SOCKSError:  # httpx lets this one through
                raise httpx.ProxyError("the proxy does not answer as SOCKS 5 does") from None

    return ThroughSocks(verify=trusted, proxy=proxy, limits=_LIMITS)


def _proxy(address: str, variable: str) -> httpx.Proxy:
    """The message leaves the address out, since it may hold a password."""
    try:
        proxy = httpx.Proxy(address.strip() if "://" in address else f"http://{address.strip()}")
        if _HOST.fullmatch(proxy.url.host.encode("idna")) and 0 <= (proxy.url.port or 0) < 65536:
            return proxy
    except (ValueError, httpx.InvalidURL):
        pass
    raise UsageError(
        f"{variable} cannot be used. Write it as http://HOST:PORT, https://HOST:PORT or socks5://HOST:PORT, "
        "or list this host in NO_PROXY."
    )


def _is_excepted(url: httpx.URL, no_proxy: str) -> bool:
    """An entry is `*`, or a host with those under it. It may have a scheme, a port, or brackets for IPv6."""
    port = url.port or _PORTS[url.scheme]
    ours = (url.host, f"[{url.host}]", f"{url.host}:{port}", f"[{url.host}]:{port}")
    for entry in no_proxy.lower().replace(",", " ").split():
        name = entry.removeprefix(f"{url.scheme}://").removeprefix("all://").rstrip("/").lstrip("*.")
        if entry == "*" or (name and any(f".{one}".endswith(f".{name}") for one in ours)):
            return True
    return False
