"""Asks the brokers of KAFKA_BOOTSTRAP about transactions, with no help from kwire."""

import os
import socket
import struct
from typing import NamedTuple

SERVERS = os.environ["KAFKA_BOOTSTRAP"]
UPDATE_FEATURES, DESCRIBE_TRANSACTIONS = 57, 65


class Transaction(NamedTuple):
    coordinator: int
    state: str
    epoch: int


def compact(text: str) -> bytes:
    return bytes([len(text) + 1]) + text.encode()


def ask(server: str, api: int, body: bytes) -> bytes:
    """Sends v0 of a flexible API, and returns what follows the response's throttle time."""
    host, port = server.split(":")
    request = struct.pack(">hhihb", api, 0, 1, -1, 0) + body
    with socket.create_connection((host, int(port)), timeout=60) as connection:
        connection.sendall(struct.pack(">i", len(request)) + request)
        with connection.makefile("rb") as stream:
            size = int.from_bytes(stream.read(4), "big")
            return stream.read(size)[9:]


def raise_transaction_version(level: int) -> None:
    update = compact("transaction.version") + struct.pack(">h?b", level, False, 0)
    body = struct.pack(">i", 60_000) + b"\x02" + update + b"\x00"
    answer = ask(SERVERS.split(",")[0], UPDATE_FEATURES, body)
    if answer[:2] != b"\0\0":
        raise RuntimeError(f"UpdateFeatures failed: {answer!r}")


def describe(transactional_id: str) -> Transaction | None:
    """Nothing while no broker knows the id."""
    for node, server in enumerate(SERVERS.split(","), start=1):
        try:
            answer = ask(server, DESCRIBE_TRANSACTIONS, b"\x02" + compact(transactional_id) + b"\0")
        except OSError:
            continue
        if answer[1:3] != b"\0\0":
            continue
        rest = answer[3 + len(compact(transactional_id)) :]
        state, numbers = rest[1 : rest[0]], rest[rest[0] :]
        return Transaction(node, state.decode(), struct.unpack_from(">iqqh", numbers)[3])
    return None
