"""The command's tests take batches from here, and the frames that carry them."""

import struct
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "support"))

from command import frame, request
from record_batches import batch, crc32c, record, sealed

__all__ = ["batch", "crc32c", "join_group", "produce", "record", "sealed"]


def produce(correlation_id, records=b"", acks=1):
    body = struct.pack(">hhiih", -1, acks, 0, 1, 1) + b"t" + struct.pack(">ii", 1, 0)
    return request(0, 3, correlation_id, body + frame(records))


def join_group(protocol_type, metadata):
    body = b"\0\1g" + bytes(6) + struct.pack(">h", len(protocol_type)) + protocol_type
    return request(11, 0, 1, body + b"\0\0\0\1\0\1p" + frame(metadata))
