"""Runs the recipes of docs/command.md as they are printed."""

import os
import re
import subprocess
import unittest
from pathlib import Path

from batches import batch, produce
from captures import Connection, pcap
from command import KWIRE, ROOT, CommandTest, b64, list_groups, response

MANUAL = (ROOT / "docs" / "command.md").read_text()
RECIPES = re.findall(r"```sh\n(.*?)```", MANUAL, re.DOTALL)
# The last but one is spelled "null" in base64.
VALUES = [b"text", None, b"", b"\xff\xfe\x80", b"a\n\n", b"\0-\\n", b"\x9e\xe9e", bytes(range(256))]


class Recipes(CommandTest):
    def setUp(self):
        super().setUp()
        self.asked, self.answer = list_groups(1)
        self.file("requests.bin", self.asked)
        self.file("responses.bin", self.answer)
        self.file("replies.bin", response(1, b"\0" + bytes(10) + b"\1\0"))
        self.file("produce.bin", produce(1, batch(0, [(b"k", b"old"), (None, b"\xff\xfe\x80")])))
        link = Connection()
        self.file("capture.pcap", pcap(link.open() + link.ask(self.asked)))
        orders = batch(0, [(b"customer-7", value) for value in VALUES], timestamp=2 * 10**12)
        self.file("copy.log", orders)
        for name, log in (("orders-0", orders), ("__consumer_offsets-12", b"")):
            (self.folder / "data" / name).mkdir(parents=True)
            self.file(f"data/{name}/{0:020}.log", log)
        self.file("data/replication-offset-checkpoint", b"0\n1\norders 0 %d\n" % len(VALUES))

    def follow(self, recipe):
        path = f"{Path(KWIRE).parent}:{os.environ['PATH']}"
        done = subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", recipe],
            cwd=self.folder,
            env=os.environ | {"PATH": path},
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        self.assertEqual((done.returncode, done.stderr), (0, b""), recipe)

    def follow_the_one_with(self, words):
        (recipe,) = (each for each in RECIPES if words in each)
        self.follow(recipe)

    def test_each_that_needs_no_network_and_installs_nothing(self):
        recipes = [each for each in RECIPES if each.startswith("kwire ")]
        self.assertEqual(len(recipes), len(RECIPES) - 2)
        for recipe in recipes:
            self.follow(recipe)
        self.assertEqual((self.folder / "same.bin").read_bytes(), self.asked)
        self.assertEqual((self.folder / "requests2.bin").read_bytes(), self.asked)
        self.assertEqual((self.folder / "responses2.bin").read_bytes(), self.answer)

    def test_saving_values_keeps_every_byte(self):
        self.assertIn("null", map(b64, filter(None, VALUES)))
        self.follow_the_one_with(".tombstone")
        saved = {path.name: path.read_bytes() for path in self.folder.glob("[0-9]*")}
        expected = {
            f"{offset}.{'tombstone' if value is None else 'value'}": value or b""
            for offset, value in enumerate(VALUES)
        }
        self.assertEqual(saved, expected)

    def test_editing_a_record_changes_nothing_else(self):
        self.follow_the_one_with("edited.bin")
        expected = produce(1, batch(0, [(b"k", b"new"), (None, b"\xff\xfe\x80")]))
        self.assertEqual((self.folder / "edited.bin").read_bytes(), expected)

    def test_the_help_does_not_have_jq_decode_bytes(self):
        self.assertNotIn(b"@base64d", self.kwire("dump", "--help"))


if __name__ == "__main__":
    unittest.main()
