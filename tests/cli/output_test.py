"""Output leaves in small pieces, and a command whose output is lost does not pass for done."""

import json
import os
import socket
import subprocess
import unittest
from pathlib import Path

from batches import batch, produce
from command import KWIRE, CommandTest, as_lines, b64, list_groups, objects, request

LONG = 300_001
VALUES = {
    b"\0" * LONG: "\\u0000" * LONG,
    b"a" * LONG: "a" * LONG,
    b"x" + "é€\U0001f600".encode() * (LONG // 9): "x" + "é€\U0001f600" * (LONG // 9),
    "é".encode() * LONG + b"\xff": "\\xc3\\xa9" * LONG + "\\xff",
}


class Streaming(CommandTest):
    def streamed(self, *arguments):
        """The output. The command writes all that it holds at once, so a write shows how much."""
        most = 160 << 10
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with ours, theirs, subprocess.Popen([KWIRE, *arguments], stdout=theirs) as process:
            theirs.close()
            writes = list(iter(lambda: ours.recv(most), b""))
        self.assertEqual(process.returncode, 0)
        self.assertLess(max(map(len, writes)), most)
        return b"".join(writes)

    def test_long_values_as_text(self):
        for value, text in VALUES.items():
            log = self.file("in.log", batch(0, [(None, value)], compressed=True))
            self.assertTrue(self.streamed("dump", log).decode().endswith(f' value="{text}"\n'))

    def test_long_keys_values_and_headers_as_json(self):
        for value in VALUES:
            data = batch(0, [(value,) * 4], compressed=True)
            header = {"key": value.decode(errors="replace"), "value": b64(value)}
            if value.endswith(b"\xff"):
                header |= {"key": "\ufffd" * len(value), "keyBytes": b64(value)}
            expected = {"key": b64(value), "value": b64(value), "headers": [header]}
            dumped = objects(self.streamed("dump", "--json", self.file("in.log", data)))[-1]
            self.assertTrue(dumped == dumped | expected)

        line = json.loads(self.streamed("decode", "--expand", self.file("in", produce(1, data))))
        (expanded,) = line["request"]["topicData"][0]["partitionData"][0]["recordsExpanded"]
        self.assertTrue(expanded["records"] == [expanded["records"][0] | expected])

    def test_many_headers(self):
        count = 30_000
        log = self.file("in.log", batch(0, [(None, None, *[b"", None] * count)], compressed=True))
        self.assertEqual(self.streamed("dump", log).count(b'header="":null'), count)
        self.assertEqual(len(objects(self.streamed("dump", "--json", log))[-1]["headers"]), count)

    def test_an_internal_record_of_many_members(self):
        count = 10_000
        group = b"\0\0" + bytes(10) + count.to_bytes(4) + bytes(18) * count
        log = self.file("in.log", batch(0, [(b"\0\2\0\1g", group)], compressed=True))
        text = self.streamed("dump", "--topic=__consumer_offsets", log)
        self.assertEqual(text.count(b"memberId"), count)

    def test_a_long_frame_of_an_unknown_api(self):
        line = json.loads(self.streamed("decode", self.file("in", request(999, 0, 1, bytes(LONG)))))
        self.assertTrue(line["request"] == b64(bytes(LONG)))


class LostOutput(CommandTest):
    def partition(self, number=0, tail=b""):
        """It has no indexes, so that there is something to repair."""
        (self.folder / f"t-{number}").mkdir()
        return self.file(f"t-{number}/{0:020}.log", batch(0, [(b"k", b"v")]) + tail).parent

    def unread(self, *arguments):
        reader, writer = os.pipe()
        os.close(reader)
        done = subprocess.run([KWIRE, *arguments], stdout=writer, stderr=subprocess.PIPE)
        os.close(writer)
        return done.returncode

    def test_every_subcommand_fails_on_a_full_disk_or_a_closed_stream(self):
        frames = self.file("in", list_groups(1)[0])
        lines = self.file("lines", self.kwire("decode", frames))
        partition = self.partition()
        for arguments in [
            ("decode", frames),
            ("encode", lines),
            ("describe",),
            ("dump", partition),
            ("verify", partition),
            ("repair", partition),
        ]:
            for redirection in (">/dev/full", ">&-"):
                command = ["sh", "-c", f'"$@" {redirection}', "sh", KWIRE, *arguments]
                done = subprocess.run(command, stderr=subprocess.PIPE)
                self.assertEqual(done.returncode, 1, arguments)
                self.assertIn(b"standard output: ", done.stderr)

    def test_a_closed_stream_does_not_lead_into_the_responses(self):
        asked, answer = list_groups(1)
        self.file("lines", self.kwire("decode", self.file("in", asked), self.file("out", answer)))
        command = ["sh", "-c", '"$@" <lines >&-', "sh", KWIRE, "encode", "--responses", "again"]
        done = subprocess.run(command, cwd=self.folder, stderr=subprocess.PIPE)
        self.assertEqual(done.returncode, 1)
        self.assertNotIn(asked, (self.folder / "again").read_bytes())

    def test_responses_are_finished_or_the_command_fails(self):
        asked = {"apiKey": 999, "version": 0, "request": b64(bytes(100_000))}
        answer = {"api": "ListGroups", "version": 0, "correlationId": 1, "response": {}}
        lines, again = self.file("lines", as_lines([asked, answer])), self.folder / "again"
        self.assertEqual(self.unread("encode", lines, "--responses", again), 0)
        self.assertEqual(again.read_bytes(), list_groups(1)[1])
        self.kwire("encode", lines, "--responses", Path("/dev/full"), status=1)

    def test_a_closed_pipe_does_not_cut_a_verdict_short(self):
        noted = [self.partition()] * 500  # The notes on its indexes fill the command's buffer.
        self.assertGreater(len(self.kwire("verify", *noted)), 64 << 10)
        torn = self.partition(1, tail=batch(1, [(b"k", b"v")])[:-1])
        self.assertEqual(self.unread("verify", *noted), 0)
        self.assertEqual(self.unread("verify", *noted, torn), 1)


if __name__ == "__main__":
    unittest.main()
