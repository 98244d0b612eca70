"""Joins standard input and output to a loopback port. It runs alone, so it imports none of ours."""

import os
import socket
import sys
import threading


def relay(address: str, token: str) -> None:
    host, _, port = address.rpartition(":")
    connection = socket.create_connection(("127.0.0.1" if host == "localhost" else host, int(port)))
    connection.sendall(f"{token}\n".encode())

    def forward() -> None:
        while request := os.read(0, 65536):
            connection.sendall(request)
        connection.shutdown(socket.SHUT_WR)

    threading.Thread(target=forward, daemon=True).start()
    while reply := connection.recv(65536):
        sys.stdout.buffer.write(reply)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    relay(sys.argv[1], sys.argv[2])
