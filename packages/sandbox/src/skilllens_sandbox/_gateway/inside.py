"""The first program in a sandbox. It hands sockets of the sandbox's own network to the gateway, then becomes the command.

usage: python -I -S -c SOURCE CONTROL_FD PORTS COMMAND...

It imports only modules that are written in C, since every trial waits for it.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import os
import sys

_CANNOT_RUN = 127


def hand_out(control: _socket.socket, port: int, made: _socket.socket) -> None:
    descriptor = made.fileno().to_bytes(4, sys.byteorder)
    control.sendmsg([b"%d" % port], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, descriptor)])
    made.close()


def hand_out_listeners(control: _socket.socket, ports: str) -> None:
    for port in map(int, ports.split(",")):
        listener = _socket.socket()
        # In a container, an earlier command has had this port.
        listener.setsockopt(_socket.SOL_SOCKET, _socket.SO_REUSEADDR, 1)
        try:
            listener.bind(("127.0.0.1", port))
        except PermissionError:
            continue  # A port below 1024 is reached through the proxy.
        listener.listen(128)
        hand_out(control, port, listener)
    control.send(b"ready")


def leave_a_socket_maker(control: _socket.socket) -> None:
    """With its sockets the gateway reaches the servers that the command starts. It is no child of the command."""
    if child := os.fork():
        os.waitpid(child, 0)
        return
    try:
        if not os.fork():
            os.closerange(0, 3)
            while family := control.recv(8):
                hand_out(control, 0, _socket.socket(int(family)))
    finally:
        os._exit(0)


def become(command: list[str]) -> None:
    """Python has changed two signals, and perhaps the locale's variable."""
    for number in (_signal.SIGPIPE, _signal.SIGXFSZ):
        _signal.signal(number, _signal.SIG_DFL)
    with open("/proc/self/environ", "rb") as file:  # noqa: PTH123
        variables = [entry.partition(b"=") for entry in file.read().split(b"\0") if entry]
    try:
        os.execve(command[0], command, {name: value for name, _, value in variables})
    except OSError as error:
        print(f"cannot start {command[0]}: {error.strerror}", file=sys.stderr)
        sys.exit(_CANNOT_RUN)


if __name__ == "__main__":
    control = _socket.socket(fileno=int(sys.argv[1]))
    hand_out_listeners(control, sys.argv[2])
    leave_a_socket_maker(control)
    control.close()
    become(sys.argv[3:])
