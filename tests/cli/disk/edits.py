"""Edits of a log directory that a 4.4 broker left cleanly, and what a broker does after each.

edits_test.py holds `kwire verify` to this table, and starts_test.py holds a real broker to it.
"""

import json
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass

from command import objects
from disk import DiskTest, copy_with_less_padding, flip, last_log, segment, shorten

STOPS, LESS, ALL = "doesNotStart", "servesLess", "sound"
METADATA = "__cluster_metadata-0"
WATERMARKS = "replication-offset-checkpoint"
RECOVERY = "recovery-point-offset-checkpoint"
STARTS = "log-start-offset-checkpoint"
CLEANER = "cleaner-offset-checkpoint"
PROPERTIES = "meta.properties"
EPOCHS = "codecs-0/leader-epoch-checkpoint"
TOPIC_ID = "codecs-0/partition.metadata"
QUORUM = f"{METADATA}/quorum-state"
BOM = "\ufeff"
OTHER_ID = "b3RoZXItaWQtMTIzNDU2Nw"
HEX = "0123456789abcdef" * 2


@dataclass
class Edit:
    name: str
    steps: list[Callable]
    verdict: str
    names: str = ""  # What the path of a finding with that effect holds.
    is_mended: bool = False  # After `repair`, a broker serves all.
    is_note: bool = False  # A partial copy looks the same, so the exit status is 0.
    deleted_records: int = 0  # At the start of `codecs`, as by DeleteRecords.


def write(name, text=""):
    def step(data):
        (data / name).parent.mkdir(exist_ok=True)
        (data / name).write_bytes(text.encode())

    return step


def change(name, rewrite):
    return lambda data: write(name, rewrite((data / name).read_bytes().decode()))(data)


def replace(name, pattern, text):
    return change(name, lambda old: re.sub(pattern, text, old, count=1))


def append(name, text):
    return change(name, lambda old: old + text)


def mkdir(name):
    return lambda data: (data / name).mkdir()


def remove(pattern):
    def step(data):
        paths = list(data.glob(pattern))
        assert paths, pattern
        for path in paths:
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    return step


def move(name, to):
    return lambda data: (data / name).rename(data / to)


def copy(name, to):
    def step(data):
        (shutil.copytree if (data / name).is_dir() else shutil.copy)(data / name, data / to)

    return step


def resize(name, by):
    return lambda data: shorten(data / name, -by)


def second_disk(**ids):
    """Formats a log directory beside the first, with the same ids but for its own and `ids`."""

    def step(data):
        lines = (data / PROPERTIES).read_text().splitlines()
        values = dict(line.split("=") for line in lines if not line.startswith("#"))
        values |= {"directory.id": OTHER_ID} | {f"{name}.id": ids[name] for name in ids}
        write(f"../disk-2/{PROPERTIES}", "".join(f"{k}={v}\n" for k, v in values.items()))(data)

    return step


def crash(data):
    (data / ".kafka_cleanshutdown").unlink()


def damage_latest_snapshot(data):
    snapshot = max(data.glob(f"{METADATA}/*.checkpoint"))
    snapshot.chmod(0o600)
    flip(snapshot, snapshot.stat().st_size // 2)


def drop_start_of_metadata(data):
    """As the log is once a snapshot has replaced its first segment."""
    snapshot = max(data.glob(f"{METADATA}/*.checkpoint"))
    start = int(snapshot.name[:20])
    log = (data / METADATA / segment(0)).read_bytes()
    while log and int.from_bytes(log[:8], "big") < start:
        log = log[12 + int.from_bytes(log[8:12], "big") :]
    remove(f"{METADATA}/{segment(0, '*')}")(data)
    (data / METADATA / segment(start)).write_bytes(log)


def tear(data):
    shorten(last_log(data / "codecs-0"), 7)


def stops(name, names, *steps, **more):
    return Edit(name, list(steps), STOPS, names, **more)


def hides(name, names, *steps, **more):
    return Edit(name, list(steps), LESS, names, **more)


def harmless(name, *steps, **more):
    return Edit(name, list(steps), ALL, **more)


def in_codecs(base, extension="log"):
    return f"codecs-0/{segment(base, extension)}"


def indent(text):
    return json.dumps(json.loads(text), indent=2)


MENDED = {"is_mended": True}
DELETED = f"old-0.{HEX}-delete"
CACHE = "remote-log-index-cache"

EDITS = [
    # Folders.
    stops("lost+found", "lost+found", mkdir("lost+found")),
    stops("a folder backup", "backup", mkdir("backup")),
    stops("a hidden folder", ".snapshot", mkdir(".snapshot")),
    stops("a partition's copy", "codecs-0.bak", copy("codecs-0", "codecs-0.bak")),
    stops("a deletion with no id", "codecs-0-delete", move("codecs-0", "codecs-0-delete")),
    stops("a partition twice", "codecs-00", copy("codecs-0", "codecs-00")),
    stops("a file for a partition", "codecs-0", remove("codecs-0"), write("codecs-0")),
    stops("damage in a deleted partition", DELETED, write(f"{DELETED}/partition.metadata")),
    hides("a partition is gone", "codecs-0", remove("codecs-0"), is_note=True),
    hides("a renamed partition", "other-0", move("codecs-0", "other-0")),
    hides("a renumbered partition", "codecs-7", move("codecs-0", "codecs-7")),
    harmless("an empty folder like a partition", mkdir("backup-2024")),
    harmless("a copy under another topic", copy("codecs-0", "saved-0")),
    harmless("partitions in such a folder", mkdir("old-1"), copy("codecs-0", "old-1/codecs-0")),
    harmless("a move that was not finished", move("codecs-0", f"codecs-0.{HEX}-future")),
    harmless("a stray", copy("codecs-0", f"codecs-0.{HEX}-stray")),
    harmless("the cache of remote indexes", write(f"{CACHE}/0_{OTHER_ID}.index")),
    harmless("other files", write("notes.log"), write("codecs-0/notes.txt"), mkdir("codecs-0/old")),
    # Names in a partition.
    stops("a text log", "gc.log", write("codecs-0/gc.log", "text")),
    stops("a file manager's copy", "copy", copy(in_codecs(50), f"codecs-0/{50:020} copy.log")),
    stops("a Mac's attributes", "._", write(f"codecs-0/._{segment(50, 'index')}")),
    stops("a foreign snapshot", "old.snapshot", write("codecs-0/old.snapshot")),
    stops("a foreign checkpoint", "old.checkpoint", write(f"{METADATA}/old.checkpoint")),
    hides("a segment without its zeros", "50.log", move(in_codecs(50), "codecs-0/50.log")),
    harmless("a segment's copy", copy(in_codecs(50), in_codecs(50, "log.bak"))),
    # Checkpoints.
    stops("an empty line after the watermarks", WATERMARKS, append(WATERMARKS, "\n"), **MENDED),
    stops("a marked recovery point", RECOVERY, replace(RECOVERY, "^", BOM), **MENDED),
    stops("a wrong count", RECOVERY, replace(RECOVERY, r"codecs 0 \d+\n", ""), **MENDED),
    stops("zeros for the watermarks", WATERMARKS, write(WATERMARKS, "\0" * 99), **MENDED),
    stops("an indented start", STARTS, replace(STARTS, "trimmed", " trimmed"), **MENDED),
    stops("junk for the starts", STARTS, write(STARTS, "junk")),
    stops("a blank after a version", CLEANER, replace(CLEANER, "0", "0 "), **MENDED),
    hides("a word for a watermark", WATERMARKS, replace(WATERMARKS, " 200", " x"), **MENDED),
    hides("a start past the end", STARTS, replace(STARTS, "trimmed 0 3", "trimmed 0 99")),
    harmless("no checkpoints", remove("*-offset-checkpoint")),
    harmless("an empty checkpoint", write(WATERMARKS)),
    harmless(
        "CRLF and tabs", change(WATERMARKS, lambda t: t.replace("\n", "\r\n").replace(" ", "\t"))
    ),
    harmless("a blank after an entry", replace(WATERMARKS, " 200", " 200 ")),
    stops("an empty line after the epochs", EPOCHS, append(EPOCHS, "\n"), **MENDED),
    stops("junk for the epochs", EPOCHS, write(EPOCHS, "junk"), **MENDED),
    stops("a negative epoch", EPOCHS, write(EPOCHS, "0\n1\n-1 0\n")),
    harmless("no epochs", remove(EPOCHS)),
    harmless("junk for the clean stop", write(".kafka_cleanshutdown", "junk")),
    harmless("a crash", crash, write(".lock")),
    # meta.properties.
    stops("empty properties", PROPERTIES, write(PROPERTIES)),
    stops("no properties", PROPERTIES, remove(PROPERTIES)),
    stops("no cluster id", PROPERTIES, replace(PROPERTIES, "cluster.id", "#")),
    stops("another node id", PROPERTIES, replace(PROPERTIES, "node.id=1", "node.id=2")),
    stops(
        "a blank after the node id", PROPERTIES, replace(PROPERTIES, "e.id=1", "e.id=1 "), **MENDED
    ),
    stops(
        "a reserved directory id", PROPERTIES, replace(PROPERTIES, "y.id=.*", "y.id=" + "A" * 22)
    ),
    stops(
        "a voter's other directory id",
        PROPERTIES,
        replace(PROPERTIES, "y.id=.*", f"y.id={OTHER_ID}"),
    ),
    harmless("another cluster id", replace(PROPERTIES, "r.id=.*", f"r.id={OTHER_ID}")),
    harmless("a mark before a comment", replace(PROPERTIES, "^", BOM)),
    harmless("a blank after the version", replace(PROPERTIES, "version=1", "version=1 ")),
    harmless(
        "version 0",
        replace(PROPERTIES, "version=1", ""),
        replace(PROPERTIES, "node.id", "broker.id"),
    ),
    # partition.metadata.
    hides("no topic id", TOPIC_ID, remove(TOPIC_ID), **MENDED),
    hides("an unknown topic id", TOPIC_ID, replace(TOPIC_ID, "id: .*", f"id: {OTHER_ID}")),
    hides("another topic's id", TOPIC_ID, copy("stamped-0/partition.metadata", TOPIC_ID)),
    stops("an empty topic id file", TOPIC_ID, write(TOPIC_ID), **MENDED),
    stops("no blank after a colon", TOPIC_ID, replace(TOPIC_ID, ": ", ":"), **MENDED),
    stops("a blank after the topic id", TOPIC_ID, append(TOPIC_ID, " "), **MENDED),
    harmless(
        "an editor's topic id file", replace(TOPIC_ID, "^", BOM), append(TOPIC_ID, "\r\n\r\n")
    ),
    harmless("no topic id and no records", remove("empty-0/partition.metadata")),
    # Segments.
    hides("a middle segment is gone", segment(100), remove(in_codecs(50, "*"))),
    hides("the first segment is gone", segment(50), remove(in_codecs(0, "*"))),
    hides("the last segment is gone", RECOVERY, remove(in_codecs(150, "*"))),
    hides("every segment is gone", RECOVERY, remove("codecs-0/0*")),
    hides("an emptied segment", segment(100), remove(in_codecs(50, "*")), write(in_codecs(50))),
    hides("a flipped bit", segment(50), lambda data: flip(data / in_codecs(50), 65)),
    hides("a torn tail", segment(150), tear),
    stops("zeros after the last segment", segment(150), resize(in_codecs(150), 500), **MENDED),
    hides("zeros after a middle segment", segment(50), resize(in_codecs(50), 500), **MENDED),
    harmless("a swap that was not finished", move(in_codecs(150), in_codecs(150, "log.swap"))),
    hides("middle zeros after a crash", segment(50), resize(in_codecs(50), 500), crash, **MENDED),
    harmless("zeros at the end after a crash", resize(in_codecs(150), 500), crash),
    harmless("no indexes", remove("codecs-0/*index")),
    harmless("no producer snapshots", remove("codecs-0/*.snapshot")),
    harmless(
        "a gap below the start",
        remove(in_codecs(50, "*")),
        write(STARTS, "0\n2\ntrimmed 0 3\ncodecs 0 100\n"),
        deleted_records=100,
    ),
    # The metadata log.
    stops("an empty quorum state", QUORUM, write(QUORUM)),
    stops("an indented quorum state", QUORUM, change(QUORUM, indent), **MENDED),
    stops(
        "a topic's id for the metadata", METADATA, copy(TOPIC_ID, f"{METADATA}/partition.metadata")
    ),
    stops("a damaged snapshot", ".checkpoint", damage_latest_snapshot),
    stops("no snapshot", METADATA, drop_start_of_metadata, remove(f"{METADATA}/*.checkpoint")),
    stops("an empty bootstrap.checkpoint", "bootstrap", write("bootstrap.checkpoint")),
    hides("no metadata", METADATA, remove(f"{METADATA}/0*")),
    harmless("no quorum state", remove(QUORUM)),
    harmless("a snapshot for the first records", drop_start_of_metadata),
    harmless("the log for the snapshots", remove(f"{METADATA}/*-0000000001.checkpoint")),
    # Two log directories.
    stops(
        "a partition on both disks", "disk-2", second_disk(), copy("codecs-0", "../disk-2/codecs-0")
    ),
    stops(
        "metadata on both disks", "disk-2", second_disk(), copy(METADATA, f"../disk-2/{METADATA}")
    ),
    stops("a disk of another cluster", "disk-2", second_disk(cluster=OTHER_ID)),
    stops("a disk of another node", "disk-2", second_disk(node=2)),
    stops("a cloned disk", "disk-2", second_disk(), copy(PROPERTIES, f"../disk-2/{PROPERTIES}")),
    harmless("a new disk", second_disk()),
    harmless("a partition moved by hand", second_disk(), move("codecs-0", "../disk-2/codecs-0")),
]


class EditTest(DiskTest):
    def edited(self, original, edit):
        """The log directories of a broker, after the edit of a copy of `original`."""
        disks = self.folder / f"edit-{len(list(self.folder.iterdir()))}"
        data = disks / "disk-1"
        shutil.copytree(original, data, copy_function=copy_with_less_padding)
        for step in edit.steps:
            step(data)
        return sorted(disks.iterdir())

    def assert_verdict(self, disks, edit):
        status = 0 if edit.verdict == ALL or edit.is_note else 1
        *findings, totals = objects(self.kwire("verify", "--json", *disks, status=status))
        self.assertEqual(totals["verdict"], edit.verdict, findings)
        if edit.verdict != ALL:
            paths = [each["path"] for each in findings if each.get("effect") == edit.verdict]
            self.assertIn(edit.names, " ".join(paths))
