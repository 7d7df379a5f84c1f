"""Requests and responses as JSON, through the `kwire` command."""

import functools
import json
import os
import socket
import struct
import subprocess
from typing import Any

KWIRE = os.environ["KWIRE"]
PATIENCE_SECONDS = 120

Json = Any


@functools.cache
def api_names() -> dict[int, str]:
    lines = subprocess.check_output([KWIRE, "describe", "--json"]).splitlines()
    return {each["apiKey"]: each["api"] for each in map(json.loads, lines) if "api" in each}


@functools.cache
def fields_of(api: str) -> list[Json]:
    return json.loads(subprocess.check_output([KWIRE, "describe", api, "--json"]))["request"]


def covers(versions: str, version: int) -> bool:
    """For a range as the schemas spell it: `3`, `3+`, `3-5` or `none`."""
    if versions == "none":
        return False
    first, _, last = versions.replace("+", "-32767").partition("-")
    return int(first) <= version <= int(last or first)


def pruned(value: Json, fields: list[Json], version: int) -> Json:
    """Without what this version cannot carry, so that one body serves for every version."""
    if isinstance(value, list):
        return [pruned(each, fields, version) for each in value]
    if not isinstance(value, dict):
        return value
    by_name = {field["name"]: field for field in fields}
    kept = {}
    for name, member in value.items():
        field = by_name[name]
        if covers(field["nullableVersions" if member is None else "versions"], version):
            kept[name] = pruned(member, field.get("fields", []), version)
    return kept


def read_frame(stream: Any) -> bytes | None:
    prefix = stream.read(4)
    return prefix + stream.read(struct.unpack(">i", prefix)[0]) if prefix else None


class Codec:
    """One process for each direction, since starting them costs more than all else."""

    def __init__(self) -> None:
        pipe = subprocess.PIPE
        self.encoder = subprocess.Popen([KWIRE, "encode"], stdin=pipe, stdout=pipe)
        ends, inputs = zip(os.pipe(), os.pipe(), strict=True)
        paths = [f"/dev/fd/{end}" for end in ends]
        self.decoder = subprocess.Popen([KWIRE, "decode", *paths], pass_fds=ends, stdout=pipe)
        for end in ends:
            os.close(end)
        self.inputs = [os.fdopen(each, "wb") for each in inputs]

    def close(self) -> None:
        for each in self.inputs:
            each.close()
        self.encoder.communicate()
        self.decoder.communicate()

    def encode(self, api: str, version: int, body: Json) -> bytes:
        line = {"api": api, "version": version, "clientId": "script", "request": body}
        self.encoder.stdin.write(json.dumps(line).encode() + b"\n")
        self.encoder.stdin.flush()
        frame = read_frame(self.encoder.stdout)
        assert frame, f"cannot encode {line}"
        return frame

    def decode(self, request: bytes, response: bytes) -> Json:
        for stream, frame in zip(self.inputs, (request, response), strict=True):
            stream.write(frame)
            stream.flush()
        self.decoder.stdout.readline()
        return json.loads(self.decoder.stdout.readline())["response"]


class Connection:
    """Connects again after the broker has hung up."""

    def __init__(self, address: str) -> None:
        self.host, _, self.port = address.rpartition(":")
        self.stream = None

    def close(self) -> None:
        if self.stream:
            self.stream.close()
        self.stream = None

    def exchange(self, frames: bytes) -> bytes | None:
        """The next response, or None if the broker closes the connection."""
        if not self.stream:
            with socket.create_connection((self.host, int(self.port)), PATIENCE_SECONDS) as line:
                self.stream = line.makefile("rwb")
        try:
            self.stream.write(frames)
            self.stream.flush()
            response = read_frame(self.stream)
        except ConnectionError:
            response = None
        if response is None:
            self.close()
        return response
