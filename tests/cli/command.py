"""Runs the command that the variable KWIRE names, and builds frames for it."""

import base64
import json
import os
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

KWIRE = os.environ["KWIRE"]
ROOT = Path(__file__).resolve().parents[2]
# By default a sanitizer exits with 1, which would pass for bad data.
os.environ["ASAN_OPTIONS"] = os.environ["UBSAN_OPTIONS"] = "exitcode=99"


def frame(contents):
    return struct.pack(">i", len(contents)) + contents


def request(key, version, correlation_id, body=b"", client=b"test"):
    """For a flexible version, `body` starts with the header's tags."""
    return frame(struct.pack(">hhih", key, version, correlation_id, len(client)) + client + body)


def response(correlation_id, body):
    return frame(struct.pack(">i", correlation_id) + body)


def list_groups(correlation_id):
    """A small request and its response."""
    return request(16, 0, correlation_id), response(correlation_id, bytes(6))


def b64(data):
    return base64.b64encode(data).decode()


def objects(text):
    return [json.loads(line) for line in text.splitlines()]


def as_lines(values):
    return "".join(json.dumps(value) + "\n" for value in values).encode()


def outline(lines):
    """Such as ["ListGroups 1 request"]."""
    return [
        f"{line.get('bare', line['api'])} {line['correlationId']} "
        + ("request" if "request" in line else "response")
        for line in lines
    ]


class CommandTest(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def file(self, name, contents):
        (self.folder / name).write_bytes(contents)
        return self.folder / name

    def kwire(self, *arguments, stdin=b"", status=0):
        """Returns standard output, and keeps standard error in `self.errors`."""
        done = subprocess.run([KWIRE, *arguments], input=stdin, capture_output=True, timeout=300)
        self.errors = done.stderr.decode()
        self.assertEqual(done.returncode, status, self.errors)
        return done.stdout

    def decode(self, *arguments, **options):
        return objects(self.kwire("decode", *arguments, **options))

    def encode(self, lines, *arguments, **options):
        return self.kwire("encode", *arguments, stdin=as_lines(lines), **options)
