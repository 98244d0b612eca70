"""Connections from the gateway to the world, through the proxy that this machine names, if any."""

import ipaddress
import socket
import ssl
from base64 import b64encode
from pathlib import Path
from typing import NamedTuple
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import trio
from python_socks import ProxyError, ProxyType
from python_socks.async_.trio.v2 import Proxy

from .._network import LOOPBACK, Address
from .certificates import client_context

_CONNECT_SECONDS = 30
_DEFAULT_PORTS = {"http": 80, "https": 443}
_SOCKS_PORT = 1080


class Unreachable(Exception):
    """A server that is allowed could not be reached. The message says why."""


class Denied(Exception):
    """The policy does not let the command reach a server."""


class Route(NamedTuple):
    """An open connection for HTTP requests."""

    stream: trio.abc.Stream
    prefix: bytes = b""
    """What goes before each request's path. A proxy wants the whole URL."""
    headers: tuple[tuple[bytes, bytes], ...] = ()


class Upstream:
    """Its methods raise `Unreachable`, and under `only_remote` also `Denied`."""

    def __init__(self, trusted: tuple[Path, ...]) -> None:
        self._trusted = trusted

    async def open(
        self, address: Address, *, only_remote: bool = False, tls: bool = False
    ) -> trio.abc.Stream:
        try:
            with trio.fail_after(_CONNECT_SECONDS):
                proxy = _proxy_for(address, "https")
                stream = await (self._tunnel(proxy, address) if proxy else _direct(address, only_remote))
                return await self._secured(stream, address.host) if tls else stream
        except (OSError, ValueError, ProxyError, trio.BrokenResourceError, trio.TooSlowError) as error:
            raise Unreachable(f"{address} cannot be reached: {_reason(error)}") from error

    async def route(self, address: Address, *, only_remote: bool = False, tls: bool = False) -> Route:
        """Proxies seldom open a tunnel for plain HTTP, so they get the requests themselves."""
        proxy = None if tls else _proxy_for(address, "http")
        if proxy is None or proxy.scheme not in _DEFAULT_PORTS:
            return Route(await self.open(address, only_remote=only_remote, tls=tls))
        try:
            with trio.fail_after(_CONNECT_SECONDS):
                host = proxy.hostname or ""
                plain = await trio.open_tcp_stream(host, proxy.port or _DEFAULT_PORTS[proxy.scheme])
                stream = await self._secured(plain, host) if proxy.scheme == "https" else plain
        except (OSError, ValueError, trio.BrokenResourceError, trio.TooSlowError) as error:
            raise Unreachable(f"the proxy for {address} cannot be reached: {_reason(error)}") from error
        login = b64encode(unquote(f"{proxy.username}:{proxy.password or ''}").encode())
        headers = ((b"Proxy-Authorization", b"Basic " + login),) if proxy.username else ()
        return Route(stream, f"http://{address}".encode(), headers)

    async def _tunnel(self, url: SplitResult, address: Address) -> trio.abc.Stream:
        is_http = url.scheme in _DEFAULT_PORTS
        proxy = Proxy(
            ProxyType.HTTP if is_http else ProxyType.SOCKS5,
            url.hostname or "",
            url.port or _DEFAULT_PORTS.get(url.scheme, _SOCKS_PORT),
            unquote(url.username or ""),
            unquote(url.password or ""),
            rdns=True,
            proxy_ssl=await self._context() if url.scheme == "https" else None,
        )
        return (await proxy.connect(address.host, address.port)).trio_stream

    async def _secured(self, stream: trio.abc.Stream, host: str) -> trio.abc.Stream:
        secured = trio.SSLStream(stream, await self._context(), server_hostname=host, https_compatible=True)
        try:
            await secured.do_handshake()
        except BaseException:
            await trio.aclose_forcefully(stream)
            raise
        return secured

    async def _context(self) -> ssl.SSLContext:
        return await trio.to_thread.run_sync(client_context, self._trusted)


def _proxy_for(address: Address, scheme: str) -> SplitResult | None:
    proxies = getproxies()
    url = proxies.get(scheme) or proxies.get("all")
    if not url or address.host == LOOPBACK or proxy_bypass(str(address)):
        return None
    return urlsplit(url if "://" in url else f"http://{url}")


async def _direct(address: Address, only_remote: bool) -> trio.SocketStream:
    if not only_remote:
        return await trio.open_tcp_stream(address.host, address.port)
    # Whoever owns an allowed name can point it at this machine, or at a cloud's metadata service.
    found = await trio.socket.getaddrinfo(address.host, address.port, type=socket.SOCK_STREAM)
    *first, last = [str(each[4][0]) for each in found]
    if any(map(_is_local, (*first, last))):
        raise Denied
    for number in first:
        try:
            return await trio.open_tcp_stream(number, address.port)
        except OSError:
            continue
    return await trio.open_tcp_stream(last, address.port)


def _is_local(number: str) -> bool:
    address = ipaddress.ip_address(number)
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_link_local or address.is_unspecified


def _reason(error: BaseException) -> str:
    """trio wraps what the system or the TLS library said."""
    while cause := error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__:
        error = cause
    return "it did not answer in time" if isinstance(error, trio.Cancelled) else str(error)
