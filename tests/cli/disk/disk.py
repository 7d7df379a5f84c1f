"""The directories that real brokers wrote, and copies of them to damage."""

import os
import shutil
import struct
from pathlib import Path

from command import CommandTest, objects

DIRECTORIES = Path(os.environ["KWIRE_DIRECTORIES"])
RELEASES = ("newest", "legacy")


def segment(base_offset, extension="log"):
    return f"{base_offset:020}.{extension}"


def last_log(partition):
    return max(partition.glob("*.log"))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def overwrite(path, position, data):
    with path.open("r+b") as file:
        file.seek(position)
        file.write(data)


def flip(path, position):
    overwrite(path, position, bytes([path.read_bytes()[position] ^ 1]))


def shorten(path, count):
    os.truncate(path, path.stat().st_size - count)


def string(text):
    return struct.pack(">h", len(text)) + text


def commit(group, offset, topic=b"codecs", partition=0):
    """The key and the value of a committed offset."""
    key = struct.pack(">h", 1) + string(group) + string(topic) + struct.pack(">i", partition)
    return key, struct.pack(">hqi", 3, offset, -1) + string(b"") + struct.pack(">q", 1000)


def copy_with_less_padding(source, target):
    """The indexes of the metadata log are megabytes of zeros, which take long to check."""
    with Path(source).open("rb") as file:
        Path(target).write_bytes(file.read(4800 if source.endswith("index") else -1))


class DiskTest(CommandTest):
    def copy(self, state="stopped", release="newest"):
        target = self.folder / f"copy{len(list(self.folder.iterdir()))}"
        return shutil.copytree(
            DIRECTORIES / release / state, target, copy_function=copy_with_less_padding
        )

    def dump(self, *arguments, only=None, **options):
        lines = objects(self.kwire("dump", "--json", *arguments, **options))
        return [line for line in lines if only in (None, line["type"])]

    def verify(self, *arguments, **options):
        """The faults and notes, as (type, file's name, position)."""
        *findings, _totals = objects(self.kwire("verify", "--json", *arguments, **options))
        return [(each["type"], Path(each["path"]).name, each.get("position")) for each in findings]

    def positions(self, log):
        return [line["position"] for line in self.dump(log, only="batch")]
