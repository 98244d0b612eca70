"""What a stand-in command runs. It runs alone, so it imports none of ours."""

import json
import os
import socket
import sys


def call(address: str, token: str, name: str, *arguments: str) -> int:
    host, _, port = address.rpartition(":")
    words = [os.fsencode(each).decode(errors="replace") for each in arguments]
    with socket.create_connection(("127.0.0.1" if host == "localhost" else host, int(port))) as connection:
        connection.sendall(json.dumps([token, name, words]).encode() + b"\n")
        stdout, stderr, code = json.load(connection.makefile("rb"))
    for stream, text in ((sys.stdout, stdout), (sys.stderr, stderr)):
        stream.buffer.write((text if text.endswith("\n") or not text else f"{text}\n").encode())
    return int(code)


if __name__ == "__main__":
    sys.exit(call(*sys.argv[1:]))
