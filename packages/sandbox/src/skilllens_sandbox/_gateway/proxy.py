"""Deciding where each of a command's connections and requests may go."""

import ipaddress
import re
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from urllib.parse import urlsplit

import h11
import trio

from .._network import ANY_HOST, LOOPBACK, Address, Endpoint, Key, Network, Traffic
from .certificates import server_context
from .http import Peer, splice
from .relay import Relay
from .upstream import Denied, Route, Unreachable, Upstream

ConnectInside = Callable[[Address], Awaitable[trio.SocketStream | None]]

_MOST_RECORDED = 100
_LOOPBACK_NAME = re.compile(r"(.+\.)?localhost|127(\.\d{1,3}){3}")


class Proxy:
    """Serves one command. Its methods raise what `HANG_UPS` lists."""

    def __init__(self, network: Network, upstream: Upstream, inside: ConnectInside, traffic: Traffic) -> None:
        self._network, self._upstream, self._inside, self._traffic = network, upstream, inside, traffic

    async def serve(self, stream: trio.abc.Stream) -> None:
        """A connection to the proxy's own port."""
        await self._answer(Peer(h11.SERVER, stream), None)

    async def serve_mirror(self, stream: trio.abc.Stream, port: int) -> None:
        """A connection to the sandbox's copy of a port of the host."""
        address = Address(LOOPBACK, port)
        if self._endpoints(address):
            return await self._stand_in(stream, address)
        with suppress(Unreachable):
            async with await self._upstream.open(address) as server:
                await splice(stream, server)
        return None

    async def _stand_in(self, stream: trio.abc.Stream, address: Address) -> None:
        """Answer as the endpoint, so that its requests can be read."""
        if self._uses_tls(address):
            stream = trio.SSLStream(
                stream, server_context(address.host), server_side=True, https_compatible=True
            )
        await self._answer(Peer(h11.SERVER, stream), address)

    async def _answer(self, client: Peer, endpoint: Address | None) -> None:
        try:
            await self._requests(client, endpoint)
        except _Refusal as refusal:
            await client.refuse(refusal.status, refusal.reason)

    async def _requests(self, client: Peer, endpoint: Address | None) -> None:
        relay: Relay | None = None
        destination: tuple[Address, bool] | None = None
        try:
            while isinstance(request := await client.receive(), h11.Request):
                if request.method == b"CONNECT" and endpoint is None:
                    return await self._tunnel(client, _address(request.target.decode(), 443))
                address, tls = endpoint or _origin(request), bool(endpoint and self._uses_tls(endpoint))
                request = _without_origin(request)
                with self._recording(address):
                    keys = self._keys_for(address, request, tls)
                    if relay is None or destination != (address, tls) or await relay.server.has_hung_up():
                        await _close(relay)
                        relay, destination = Relay(await self._route(address, tls)), (address, tls)
                await relay.exchange(client, request, self._host_header(address, request, tls), keys)
                if not (client.begin_next() and relay.server.begin_next()):
                    break
        finally:
            await _close(relay)
        return None

    async def _tunnel(self, client: Peer, address: Address) -> None:
        await client.receive()  # The end of its empty body.
        established = h11.Response(status_code=200, reason="Connection established", headers=[])
        if self._endpoints(address):
            await client.send(established)
            return await self._stand_in(client.raw(), address)
        with self._recording(address):
            server = await self._own_server(address) or await self._upstream.open(
                address, only_remote=self._must_be_remote(address)
            )
        async with server:
            await client.send(established)
            return await splice(client.raw(), server)

    async def _route(self, address: Address, tls: bool) -> Route:
        if self._endpoints(address):
            return await self._upstream.route(address, tls=tls)
        if server := await self._own_server(address):
            return Route(server)
        return await self._upstream.route(address, only_remote=self._must_be_remote(address))

    async def _own_server(self, address: Address) -> trio.SocketStream | None:
        """Inside, `localhost` is first of all the sandbox."""
        server = await self._inside(address) if _LOOPBACK_NAME.fullmatch(address.host) else None
        if server and str(address) in self._traffic.denied:
            self._traffic.denied.remove(str(address))  # It had only been asked too early.
        return server

    def _must_be_remote(self, address: Address) -> bool:
        """Raises `Denied` unless `address` is allowed. A name is no leave to reach this machine."""
        allowing = [pattern.host for pattern in self._network.patterns if pattern.covers(address)]
        if not allowing:
            raise Denied
        return not (ANY_HOST in allowing or address.host == LOOPBACK or _is_number(address.host))

    def _keys_for(self, address: Address, request: h11.Request, tls: bool) -> list[Key]:
        """Raises `Denied` for a request to an endpoint's server that is not for the endpoint."""
        endpoints, path = self._endpoints(address), request.target.decode()
        # The answer to TRACE is the request.
        serving = [each for each in endpoints if each.uses_tls == tls and each.holds(path)]
        if endpoints and (not serving or request.method.upper() in (b"TRACE", b"CONNECT")):
            if not self._network.allows(str(address)):
                raise Denied
            return []
        return [key for each in serving for key in each.keys]

    def _host_header(self, address: Address, request: h11.Request, tls: bool) -> bytes:
        if endpoints := self._endpoints(address):
            return urlsplit(endpoints[0].url).netloc.rpartition("@")[2].encode()
        given = dict(request.headers).get(b"host", b"")
        with suppress(ValueError):
            if Address.parse(given.decode(), 80) == address:
                return given
        return str(address).encode()

    def _endpoints(self, address: Address) -> list[Endpoint]:
        return [each for each in self._network.endpoints if each.address == address]

    def _uses_tls(self, address: Address) -> bool:
        return any(each.uses_tls for each in self._endpoints(address))

    @contextmanager
    def _recording(self, address: Address) -> Iterator[None]:
        """Note why `address` was not reached, and tell the client."""
        try:
            yield
        except (Denied, Unreachable) as error:
            if isinstance(error, Denied):
                _note(self._traffic.denied, str(address))
                refusal = _Refusal(HTTPStatus.FORBIDDEN, f"the sandbox allows no connection to {address}")
            else:
                if self._endpoints(address):
                    _note(self._traffic.failures, str(error))
                refusal = _Refusal(HTTPStatus.BAD_GATEWAY, str(error))
            if address.host == LOOPBACK and not self._endpoints(address):
                # To a script that waits for its own server, any answer would mean that it is up.
                raise ConnectionRefusedError from error
            raise refusal from error


class _Refusal(Exception):
    def __init__(self, status: HTTPStatus, reason: str) -> None:
        self.status, self.reason = status, reason


def _address(authority: str, default_port: int) -> Address:
    with suppress(ValueError):
        if "*" not in authority:
            return Address.parse(authority, default_port)
    raise _Refusal(HTTPStatus.BAD_REQUEST, "the request names no valid host")


def _origin(request: h11.Request) -> Address:
    scheme, _, rest = request.target.decode().partition("://")
    if scheme.lower() != "http":
        raise _Refusal(HTTPStatus.BAD_REQUEST, "ask this proxy for an http:// URL, or use CONNECT")
    return _address(rest.partition("/")[0].partition("?")[0], 80)


def _without_origin(request: h11.Request) -> h11.Request:
    if request.target.startswith(b"/"):
        return request
    _, _, path = request.target.partition(b"://")[2].partition(b"/")
    headers = request.headers.raw_items()
    return h11.Request(
        method=request.method, target=b"/" + path, headers=headers, http_version=request.http_version
    )


def _is_number(host: str) -> bool:
    with suppress(ValueError):
        return bool(ipaddress.ip_address(host))
    return False


def _note(entries: list[str], entry: str) -> None:
    if entry not in entries and len(entries) < _MOST_RECORDED:
        entries.append(entry)


async def _close(relay: Relay | None) -> None:
    if relay:
        await trio.aclose_forcefully(relay.server.stream)
