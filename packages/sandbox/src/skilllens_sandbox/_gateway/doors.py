"""Where a command meets the gateway: sockets inside its own network or, if it shares the host's, on loopback."""

import functools
import os
import socket
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import trio

from .._installation import installation_of
from .._launch import Wiring
from .._network import LOOPBACK, Address, Network

_FIRST_PROXY_PORT = 31280
_ANSWER_SECONDS = 2
_ATTEMPTS, _PAUSE_SECONDS = 20, 0.1
_LISTENING = "0A"


class SharedDoors:
    """For a command that is in the host's network. Only its dummy keys make the proxy worth more than a direct way."""

    def __init__(self, network: Network, *, is_open: bool) -> None:
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.proxy_port: int = self._listener.getsockname()[1]
        self.wiring = Wiring(
            shares_network=is_open, loopback_ports=(self.proxy_port, *_loopback_ports(network))
        )

    async def listeners(self) -> dict[int, trio.SocketListener]:
        return {self.proxy_port: trio.SocketListener(trio.socket.from_stdlib_socket(self._listener))}

    async def connect_inside(self, address: Address) -> trio.SocketStream | None:
        """There is no inside."""
        return None

    def close(self) -> None:
        self._listener.close()


class PrivateDoors:
    """For a command in a network of its own. Each port of the host that it may reach stands there too."""

    def __init__(self, network: Network) -> None:
        self._mirrored = self._to_mirror(network)
        self.proxy_port = _free_port(self._mirrored)
        self._asking = trio.Lock()
        self.wiring = self._wire(",".join(map(str, (self.proxy_port, *self._mirrored))))

    def _to_mirror(self, network: Network) -> set[int]:
        return _loopback_ports(network)

    def _wire(self, ports: str) -> Wiring:
        self._control, self._theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._control.setblocking(False)
        python, source, installation = _first_program()
        return Wiring(
            prelude=(python, "-I", "-S", "-c", source, str(self._theirs.fileno()), ports),
            readable=installation,
            descriptors=(self._theirs.fileno(),),
        )

    async def listeners(self) -> dict[int, trio.SocketListener]:
        """By port. Call it once the sandbox is started. Empty if that ended before its command began."""
        self._theirs.close()
        found = {}
        while received := await self._receive():
            port, made = received
            found[port] = trio.SocketListener(made)
        return found

    async def connect_inside(self, address: Address) -> trio.SocketStream | None:
        """A connection to a server that the command has started, or `None` if the host's may be meant.

        Raises `ConnectionRefusedError` if neither has one.
        """
        if address.port == self.proxy_port or address.port in self._mirrored:
            return None
        # The client cannot see our attempts fail, so it would not wait for a server that is just starting.
        for _ in range(_ATTEMPTS):
            if (server := await self._connect(address)) or address.port in _listening_ports():
                return server
            await trio.sleep(_PAUSE_SECONDS)
        raise ConnectionRefusedError

    async def _connect(self, address: Address) -> trio.SocketStream | None:
        port, number = address.port, address.host if address.host.startswith("127.") else "127.0.0.1"
        for family, host in ((socket.AF_INET, number), (socket.AF_INET6, "::1")):
            if made := await self._new_socket(family):
                try:
                    await made.connect((host, port))
                except (OSError, TypeError):
                    made.close()
                else:
                    return trio.SocketStream(made)
        return None

    def close(self) -> None:
        self._control.close()
        self._theirs.close()

    async def _new_socket(self, family: int) -> trio.socket.SocketType | None:
        """`None` if the command has killed their maker."""
        async with self._asking:
            with trio.move_on_after(_ANSWER_SECONDS), suppress(OSError, ValueError):
                self._control.send(b"%d" % family)
                received = await self._receive()
                return received[1] if received else None
        return None

    async def _receive(self) -> tuple[int, trio.socket.SocketType] | None:
        await trio.lowlevel.wait_readable(self._control)
        message, descriptors, _, _ = socket.recv_fds(self._control, 16, 1)
        if not descriptors:
            return None
        os.set_inheritable(descriptors[0], False)
        return int(message), trio.socket.from_stdlib_socket(socket.socket(fileno=descriptors[0]))


class ContainerDoors(PrivateDoors):
    """A descriptor cannot be passed through the engine, so the first program calls at a socket in `folder`."""

    def __init__(self, network: Network, folder: Path) -> None:
        self._folder = folder
        super().__init__(network)

    def _to_mirror(self, network: Network) -> set[int]:
        """Only ports that are named. The host's other servers must not take those of the container's own."""
        return _loopback_ports(replace(network, hosts=[str(each) for each in network.patterns if each.port]))

    def _wire(self, ports: str) -> Wiring:
        self._control = self._theirs = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        # The path of a socket must be short, and that of the temporary folder may not be.
        folder = os.open(self._folder, os.O_RDONLY)
        try:
            self._theirs.bind(f"/proc/self/fd/{folder}/door")
        finally:
            os.close(folder)
        self._theirs.listen()
        return Wiring(ports=ports)

    async def listeners(self) -> dict[int, trio.SocketListener]:
        await trio.lowlevel.wait_readable(self._theirs)
        self._control, _ = self._theirs.accept()
        self._control.setblocking(False)
        return await super().listeners()


@functools.cache
def _first_program() -> tuple[str, str, tuple[Path, ...]]:
    python = os.path.realpath(sys.executable)
    return python, Path(__file__).with_name("inside.py").read_text(), installation_of(python)


def _free_port(taken: Collection[int]) -> int:
    return next(port for port in range(_FIRST_PROXY_PORT, 65536) if port not in taken)


def _loopback_ports(network: Network) -> set[int]:
    """Those of the host that the command may reach, also with a program that knows nothing of proxies."""
    addresses = (*network.patterns, *(endpoint.address for endpoint in network.endpoints))
    ports = {each.port for each in addresses if each.covers(Address(LOOPBACK, each.port))}
    return (ports | set(_listening_ports()) if 0 in ports else ports) - {0}


def _listening_ports() -> Iterator[int]:
    for table in (Path("/proc/net/tcp"), Path("/proc/net/tcp6")):
        with suppress(FileNotFoundError):
            rows = [line.split() for line in table.read_text().splitlines()[1:]]
            yield from (int(row[1].rpartition(":")[2], 16) for row in rows if row[3] == _LISTENING)
