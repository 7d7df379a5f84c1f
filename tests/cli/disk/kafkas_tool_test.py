"""`kwire dump-log` beside Kafka's own tool: the same output, errors and exit status."""

import base64
import itertools
import random
import re
import struct
import subprocess
import unittest
from collections.abc import Iterator
from pathlib import Path

from command import KWIRE, ROOT
from disk import RELEASES, DiskTest, segment
from stored_batches import CONTROL, batch, gzip_message, marker, message, plain

DECODERS = [
    f"--{name}-decoder"
    for name in (
        "offsets",
        "transaction-log",
        "cluster-metadata",
        "remote-log-metadata",
        "share-group-state",
    )
]
CLASSES = "org.apache.kafka.tools.api."
LOG_FLAGS = [
    "",
    "--deep-iteration",
    "--print-data-log",
    "--deep-iteration --skip-record-metadata",
    "--print-data-log --skip-record-metadata",
    "--max-bytes 700",
    "--max-bytes=0",
    "--value-decoder-class",
    f"--key-decoder-class {CLASSES}IntegerDecoder",
    f"--value-decoder-class={CLASSES}LongDecoder --key-decoder-class={CLASSES}StringDecoder",
    *DECODERS,
    " ".join(reversed(DECODERS)),
]
INDEX_FLAGS = ["", "--verify-index-only", "--index-sanity-check", "--max-message-size 150"]
# The differences that the manual lists: causes that are in kwire's own words.
OWN_WORDS = re.compile(
    rb"(buffer due to: |schema validation: (?!Snapshot)|skipping\. (?=.*version 0[. ](?!for|from))"
    rb"|valueSize: -1 .* payload: Error at offset).*"
)
TEXT = 'é😀 "q" \\u0008 \b\f\n\t\r\x1b\x7f\x85\u2028 {"base64":"AA=="}'.encode()
NOT_TEXT = b"a\xff\xc3(\xe2\x82\n\xed\xa0\x80\xf0\x9f\x98\x01\xc0\xaf\xf4\x90"

Run = list[str]


def runs_of(files: list[Path], flag_lists: list[str]) -> list[Run]:
    return [["--files", ",".join(map(str, files)), *flags.split()] for flags in flag_lists]


def compact(data: bytes) -> bytes:
    return bytes([len(data) + 1]) + data


def metadata_records() -> Iterator[tuple[None, bytes]]:
    for text in (TEXT, NOT_TEXT):
        yield None, b"\1\4\0\2" + compact(text) + compact(b"name") + compact(text) + b"\0"
    for number in (0, -0.0, 1, 12.5, 1e7, 9999999, 1024**3, 1e-3, 1.5e-4, 1e300, "nan", "-inf"):
        yield None, b"\1\x0e\0\1" + compact(b"rate") + struct.pack(">d", float(number)) + b"\0\0"
    yield None, b"\1\x14\0\1\7\2hi"  # An unknown tag is all that it has.
    yield None, b"\1\x09\0" + bytes(16) + b"\1\7\2hi"
    for value in (b"\1\x63\0\0", b"\1\x14\0\0spare", b"\1\2\0\5a", b"\2\x14\0\0"):
        yield None, value


def coordinator_records() -> Iterator[tuple[bytes, bytes | None]]:
    group = b"\0\2" + struct.pack(">h", len(TEXT)) + TEXT
    for value in (None, b"", b"\0\x63", b"\0\0\0"):
        yield group, value
    for key in (b"", b"\0\x63", b"\0\2\0\5a"):
        yield key, b"\0\0"
    member = b"\0\1m\0\1c\0\1h" + bytes(4) + b"\0\0\0\3bad" + bytes(4)
    for kind in (b"\0\x08consumer", b"\0\x07connect"):
        yield group, b"\0\0" + kind + bytes(4) + b"\xff" * 4 + b"\0\0\0\1" + member
    for status in range(-1, 9):
        yield b"\0\0\0\1t", bytes(16) + struct.pack(">bi", status, -1) + bytes(16)


class KafkasTool(DiskTest):
    def assert_same_lines(self, *texts: bytes) -> None:
        lines = (OWN_WORDS.sub(rb"\1", text).split(b"\n") for text in texts)
        for ours, theirs in itertools.zip_longest(*lines):
            if ours != theirs:
                self.fail(f"\nkwire: {ours}\nKafka: {theirs}")

    def compare(self, runs: list[Run]) -> None:
        ours = [
            subprocess.run([KWIRE, "dump-log", *run], capture_output=True, cwd=self.folder)
            for run in runs
        ]
        theirs = subprocess.check_output(
            [ROOT / "tools/kafka/java", "newest", Path(__file__).with_name("DumpLogs.java")],
            input="".join("\t".join(run) + "\n" for run in runs),
            cwd=self.folder,
            text=True,
        )
        for run, done, line in zip(runs, ours, theirs.splitlines(), strict=True):
            status, *streams = line.split(" ")
            out, errors = map(base64.b64decode, streams)
            with self.subTest(" ".join(run)[-300:]):
                self.assert_same_lines(done.stdout, out)
                self.assertEqual(done.returncode, int(status), done.stderr)
                if done.returncode == 0:
                    our_errors = re.sub(rb"(?m)^kwire: .*\n", b"", done.stderr)
                    self.assert_same_lines(our_errors, errors)
        print(f"{len(runs)} runs, of which {sum(done.returncode for done in ours)} fail")

    def on_what_brokers_wrote(self) -> Iterator[Run]:
        for release in RELEASES:
            stopped, live = self.copy("stopped", release), self.copy("live", release)
            everything = sorted(path for path in stopped.rglob("*") if path.is_file())
            yield from runs_of(everything, ["--print-data-log"])
            for pattern in ("*/*.log", "**/*.checkpoint"):
                yield from runs_of(sorted(stopped.glob(pattern)), LOG_FLAGS[:10])
            for log in (*stopped.glob("__*/*.log"), *stopped.glob("**/*.checkpoint")):
                yield from runs_of([log], DECODERS)
            for folder in (stopped, live):
                for partition in sorted(folder.glob("*-0")):
                    for pattern in ("*.index", "*.timeindex"):
                        yield from runs_of(sorted(partition.glob(pattern)), INDEX_FLAGS)
            for partition in sorted(live.glob("*-0")):
                yield from runs_of(sorted(partition.glob("*.log")), ["--print-data-log"])

    def on_unusual_records(self) -> Iterator[Run]:
        remote = (ROOT / "tests/state/remote_log_metadata.txt").read_text().split()
        legacy = [message(0, 0, b"old"), message(1, 1, None), message(2, 1, b"stamped", 8)]
        legacy += [gzip_message(3, 0), gzip_message(6, 1), gzip_message(9, 1, 8)]
        texts = [(TEXT, NOT_TEXT, TEXT, None, NOT_TEXT, b"x"), (b"", b""), (None, None)]
        unordered = b"".join(plain(offset) for offset in (5, 9, 5, 7, 2, 9, 3))
        controls = batch(0, [(b"\0\0\0\x63", b"")], CONTROL) + marker(1, 7, False)
        logs = [
            (b"".join(legacy), LOG_FLAGS[:10]),
            (batch(0, texts, producer=3) + unordered, LOG_FLAGS[:10]),
            (controls + batch(2, [(b"\0\0\0\1", b"\0")], CONTROL), LOG_FLAGS[:5]),
            (batch(0, [(None, bytes.fromhex(each)) for each in remote]), [DECODERS[3]]),
            (batch(0, list(metadata_records())), [DECODERS[2]]),
            (batch(0, list(coordinator_records())), [DECODERS[0], DECODERS[1], DECODERS[4]]),
            (batch(0, [(b"k", b"v")], attributes=6), [""]),
        ]
        for number, (contents, flag_lists) in enumerate(logs):
            yield from runs_of([self.file(segment(number + 100), contents)], flag_lists)

    def on_damage(self) -> Iterator[Run]:
        chance = random.Random(1)
        partition = self.copy() / "transactions-0"
        files = {path.name: path.read_bytes() for path in sorted(partition.glob("0*"))}
        for number, name in enumerate(list(files) * 12):
            contents = bytearray(files[name])
            if not contents:
                continue
            place = chance.randrange(len(contents))
            if number % 5 == 0:
                del contents[place:]
            else:
                contents[place] ^= 1 << chance.randrange(8)
            (self.folder / str(number)).mkdir()
            for each, data in (files | {name: contents}).items():
                self.file(f"{number}/{each}", data)
            flags = ["", "--index-sanity-check"] if name.endswith("index") else ["--print-data-log"]
            yield from runs_of([Path(str(number), name)], flags)

    def on_usage(self) -> Iterator[Run]:
        self.file(segment(0), plain(0))
        self.file("copy.log", plain(0))
        self.file("bootstrap.checkpoint", plain(0))
        names = ["copy.log", "bootstrap.checkpoint", "7.log", "7.txnindex", "7.snapshot", "7.index"]
        names += ["x.checkpoint", "x.y", "x", f".//{segment(0)}/,,{segment(0)},,"]
        yield from (["--files", name] for name in names)
        flag_lists = ["--nonsense", "--max-bytes x", "--max-bytes -1", "--max-bytes 070", "spare"]
        flag_lists += ["--value-decoder-class Mine", "--files again", "--deep", "--max-bytes"]
        yield from runs_of([Path(segment(0))], [*flag_lists, "--deep-iteration --deep-iteration"])
        yield ["--print-data-log"]

    def test_every_kind_of_file_and_every_flag(self) -> None:
        kinds = (self.on_what_brokers_wrote, self.on_unusual_records, self.on_damage, self.on_usage)
        self.compare([run for kind in kinds for run in kind()])


if __name__ == "__main__":
    unittest.main()
