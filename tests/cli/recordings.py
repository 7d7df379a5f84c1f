"""Has tcpdump record what a test's broker is sent, and reads such a capture without kwire."""

import contextlib
import io
import os
import shutil
import struct
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from captures import SYN

LAST_CLIENT = "the-last-client"


@contextlib.contextmanager
def recording(broker: str, capture: Path, snapshot: int = 262144) -> Iterator[None]:
    """It ends once the capture has a request of `LAST_CLIENT`."""
    port = broker.rpartition(":")[2]
    command = [shutil.which("tcpdump") or "/usr/sbin/tcpdump", "-i", "lo", "-p", "-U"]
    command += ["-s", str(snapshot), "-B", "32768", "-w", "-"]
    command += [f"tcp port {port} and host 127.0.0.1"]
    if os.geteuid() != 0:
        command = ["sudo", "-n", *command]
    with (
        capture.open("wb") as out,
        subprocess.Popen(command, stdout=out, stderr=subprocess.PIPE) as tcpdump,
    ):
        try:
            assert tcpdump.stderr is not None
            greeting = tcpdump.stderr.readline()
            assert b"listening on lo" in greeting, greeting
            yield
            deadline = time.monotonic() + 30
            while LAST_CLIENT.encode() not in capture.read_bytes():
                assert time.monotonic() < deadline, "tcpdump wrote too little"
                time.sleep(0.1)
        finally:
            tcpdump.terminate()


def streams_of(capture: bytes) -> dict[tuple[int, ...], io.BytesIO]:
    """The bytes from each port to each other, in a capture of whole connections over IPv4."""
    streams, origins, packets = {}, {}, io.BytesIO(capture[24:])
    while header := packets.read(16):
        tcp = packets.read(struct.unpack("=4I", header)[2])[34:]
        *ports, sequence, _, words, flags = struct.unpack_from(">HHIIBB", tcp)
        ports, payload = tuple(ports), tcp[words // 16 * 4 :]
        if flags & SYN:
            origins[ports] = sequence + 1
        elif payload:
            stream = streams.setdefault(ports, io.BytesIO())
            stream.seek((sequence - origins[ports]) % 2**32)
            stream.write(payload)
            stream.seek(0)
    return streams
