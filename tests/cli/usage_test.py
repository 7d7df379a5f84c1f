"""What all subcommands share, and describe."""

import contextlib
import fcntl
import os
import pty
import re
import subprocess
import unittest
from pathlib import Path

from command import KWIRE, CommandTest, list_groups, objects, request


class Usage(CommandTest):
    def test_help_and_version(self):
        self.assertRegex(self.kwire("--version"), rb"^kwire \d+\.\d+\.\d+\n$")
        for command in ([], ["decode"], ["encode"], ["describe"]):
            self.assertIn(b"Examples:", self.kwire(*command, "--help"))

    def test_wrong_usage(self):
        for arguments in [
            "",
            "nonsense",
            "decode --nonsense",
            "decode - -",
            "decode a b --response Fetch:1",
            "decode --response Fetch",
            "decode --response Nope:1",
            "decode --response Fetch:x",
            "decode --max-frame-size=-1",
            "decode --max-frame-size lots",
            "dump . --topic bogus",
            "describe Fetch:99",
            "describe 999",
            "describe --error 999",
        ]:
            with self.subTest(arguments):
                self.assertEqual(self.kwire(*arguments.split(), status=2), b"")
                self.assertNotEqual(self.errors, "")

    def test_an_empty_value_is_not_taken_for_none(self):
        for flag in ("--topic", "--from-offset", "--to-time"):
            self.kwire("dump", self.folder, flag, "", status=2)
        self.kwire("encode", "--responses", "", status=2)

    def test_unreadable_input(self):
        self.kwire("decode", self.folder, status=1)
        self.kwire("decode", "no\x1b[2Jfile", status=1)
        self.assertEqual(self.errors, "kwire: no\\u001b[2Jfile: No such file or directory\n")

    def test_contents_are_never_control_sequences(self):
        line = self.kwire("decode", stdin=request(16, 0, 1, client="\x1b\x7f\x9b\u202e".encode()))
        self.assertIn(rb'"\u001b\u007f\u009b\u202e"', line)

    def test_a_closed_pipe_is_quiet_and_a_full_disk_is_not(self):
        command = [KWIRE, "decode", self.file("in", list_groups(1)[0])]
        reader, writer = os.pipe()
        os.close(reader)
        done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
        os.close(writer)
        self.assertEqual((done.returncode, done.stderr), (0, b""))
        for arguments in (command, [KWIRE, "--version"], [KWIRE, "dump", "--help"]):
            with Path("/dev/full").open("wb") as full:
                done = subprocess.run(arguments, stdout=full, stderr=subprocess.PIPE)
            self.assertEqual(done.returncode, 1)
            self.assertIn(b"No space left", done.stderr)

    def test_long_output_gets_a_wider_pipe(self):
        reader, writer = os.pipe()
        usual = fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)
        with contextlib.suppress(PermissionError):  # The system may allow no more.
            fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 1 << 20)
        wide = fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)
        os.close(reader)
        os.close(writer)
        for count, size in ((1, usual), (5000, wide)):
            command = [KWIRE, "decode", self.file("in", list_groups(1)[0] * count)]
            with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
                self.assertEqual(len(process.stdout.readlines()), count)
                self.assertEqual(fcntl.fcntl(process.stdout, fcntl.F_GETPIPE_SZ), size)

    def test_input_that_does_not_block_is_waited_for(self):
        reader, writer = os.pipe()
        os.set_blocking(reader, False)
        with subprocess.Popen([KWIRE, "decode"], stdin=reader, stdout=subprocess.PIPE) as process:
            for _ in range(20):
                os.write(writer, list_groups(1)[0])
                process.stdout.readline()
            os.close(writer)
        os.close(reader)
        self.assertEqual(process.returncode, 0)

    def test_a_line_appears_before_the_input_ends(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([KWIRE, "decode"], bufsize=0, **pipes) as process:
            process.stdin.write(list_groups(1)[0])
            self.assertIn(b"ListGroups", process.stdout.readline())

    def test_encode_keeps_binary_off_a_terminal(self):
        screen, terminal = pty.openpty()
        done = subprocess.run([KWIRE, "encode"], input=b"", stdout=terminal, stderr=subprocess.PIPE)
        os.close(terminal)
        os.close(screen)
        self.assertEqual(done.returncode, 2)


class Describe(CommandTest):
    def test_an_api(self):
        text = self.kwire("describe", "fetch").decode()
        self.assertRegex(text, r"\n  clusterId +string +12\+ +nullable 12\+, tag 0, default null")
        self.assertRegex(text, r"\n    topic +string +0-12 ")
        self.assertNotIn(b"clusterId", self.kwire("describe", "1:11"))
        (api,) = objects(self.kwire("describe", "--json", "Heartbeat:0"))
        self.assertEqual([field["name"] for field in api["response"]], ["errorCode"])

    def test_what_a_field_means(self):
        (api,) = objects(self.kwire("describe", "--json", "ListOffsets"))
        fields = {field["name"]: field for field in api["request"]}
        self.assertIn("`isolation_level` is ignored", fields["replicaId"]["description"])
        self.assertIn("read_committed = 1", fields["isolationLevel"]["description"])
        self.assertNotIn("description", fields["topics"])

        text = self.kwire("describe", "ListOffsets").decode()
        self.assertLessEqual(max(map(len, text.splitlines())), 100)
        unwrapped = re.sub(r"\n +# ", " ", text)
        timestamp = fields["topics"]["fields"][1]["fields"][2]
        for field in (fields["replicaId"], timestamp):
            self.assertRegex(
                unwrapped, rf"\n +{field['name']} .* {re.escape(field['description'])}\n"
            )

    def test_an_error_code(self):
        for arguments in (["not_leader_or_follower"], ["--error", "6"]):
            words = self.kwire("describe", *arguments).split()
            self.assertEqual(words, [b"6", b"NOT_LEADER_OR_FOLLOWER", b"retriable"])
        self.assertIn(b"UNKNOWN_SERVER_ERROR", self.kwire("describe", "--error", "-1"))


if __name__ == "__main__":
    unittest.main()
