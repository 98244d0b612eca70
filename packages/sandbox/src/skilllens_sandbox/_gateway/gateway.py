"""A gateway's life: made before its command starts, and serving until that has ended."""

from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path

import trio

from .._network import ANY_HOST, LOOPBACK, Network, Traffic
from .._workspace import Workspace
from .certificates import BUNDLE_VARIABLES, bundle, trusted_files
from .doors import ContainerDoors, PrivateDoors, SharedDoors
from .http import HANG_UPS
from .proxy import Proxy
from .upstream import Upstream

# Each takes two descriptors of the caller's. More wait their turn.
_MOST_CONNECTIONS = 100
_PAUSE_SECONDS = 0.1
_BUNDLE = "authorities.pem"


class Gateway(ExitStack):
    """Start the command with `wiring`, then enter `serving`."""

    def __init__(
        self,
        network: Network,
        traffic: Traffic,
        *,
        has_namespaces: bool,
        shared: tuple[Path, Path] | None = None,
    ) -> None:
        """`shared` is for a container: a folder that it can read, by its path here and there."""
        super().__init__()
        is_open = _is_open(network, has_namespaces)
        self._doors: PrivateDoors | SharedDoors
        if shared:
            self._doors = ContainerDoors(network, shared[0])
        elif has_namespaces and not is_open:
            self._doors = PrivateDoors(network)
        else:
            self._doors = SharedDoors(network, is_open=is_open)
        self.callback(self._doors.close)
        trusted = trusted_files(network.certificates)
        self._proxy = Proxy(network, Upstream(trusted), self._doors.connect_inside, traffic)
        self._room = trio.Semaphore(_MOST_CONNECTIONS)
        here, there = shared or (self.enter_context(Workspace.temporary(prefix="gateway-")).root,) * 2
        has_tls = any(each.uses_tls for each in network.endpoints)
        (here / _BUNDLE).write_bytes(bundle(trusted, with_our_authority=has_tls))
        file = there / _BUNDLE
        variables = _proxy_variables(self._doors.proxy_port) | dict.fromkeys(BUNDLE_VARIABLES, str(file))
        self.wiring = replace(
            self._doors.wiring, readable=(*self._doors.wiring.readable, file), env=variables
        )

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._open, nursery)
                yield
                nursery.cancel_scope.cancel()
        except BaseExceptionGroup as group:
            # The caller asked for no nursery, and expects its own error back.
            error, *others = group.exceptions
            if others:
                raise
            raise error from error.__cause__

    async def _open(self, nursery: trio.Nursery) -> None:
        for port, listener in (await self._doors.listeners()).items():
            self.callback(listener.socket.close)
            nursery.start_soon(self._accept, listener, port, nursery)

    async def _accept(self, listener: trio.SocketListener, port: int, nursery: trio.Nursery) -> None:
        while True:
            await trio.lowlevel.wait_readable(listener.socket)
            await self._room.acquire()
            try:
                nursery.start_soon(self._serve, await listener.accept(), port)
            except OSError:
                # The process is out of descriptors, until a connection ends.
                self._room.release()
                await trio.sleep(_PAUSE_SECONDS)

    async def _serve(self, stream: trio.SocketStream, port: int) -> None:
        try:
            with suppress(*HANG_UPS):
                is_proxy = port == self._doors.proxy_port
                await (self._proxy.serve(stream) if is_proxy else self._proxy.serve_mirror(stream, port))
        finally:
            stream.socket.close()
            self._room.release()


def _is_open(network: Network, has_namespaces: bool) -> bool:
    """With every host allowed, the command shares the host's network, so that any program works.

    Not if a key must be added on the way to a port of the host: programs take `localhost` to need no proxy.
    """
    keyed_here = any(each.keys and each.address.host == LOOPBACK for each in network.endpoints)
    return ANY_HOST in network.hosts and not (keyed_here and has_namespaces)


def _proxy_variables(port: int) -> dict[str, str]:
    url = f"http://127.0.0.1:{port}"
    upper = {"HTTP_PROXY": url, "HTTPS_PROXY": url, "ALL_PROXY": url, "NO_PROXY": ""}
    return upper | {name.lower(): value for name, value in upper.items()} | {"NODE_USE_ENV_PROXY": "1"}
