"""Runs each recipe of docs/recipes.md as it is printed, and checks its answer."""

import os
import re
import signal
import struct
import subprocess
import unittest
from pathlib import Path

from batches import batch
from captures import Connection, pcap
from command import KWIRE, ROOT, frame, request, response
from disk import DiskTest, segment, string

PAGE = (ROOT / "docs" / "recipes.md").read_text()
RECIPES = dict(re.findall(r"^### ([^\n]*).*?```sh\n(.*?)```", PAGE, re.DOTALL | re.MULTILINE))
ANSWERS = {
    "Who is slow or failing?": r"\nshop +127.0.0.1 +Produce +1 +1 +1 .* 9.0 ms +MESSAGE_TOO_LARGE",
    "Which errors does each client get, and on which topics?": (
        r'^{"clientId":"shop","api":"Produce","topics":\["orders"\],"errors":\["MESSAGE_TOO_L.*\n$'
    ),
    "Which were the slowest writes to a topic?": r"^9000 shop 127.0.0.1:2\n500 till \S+\n$",
    "Who writes the most?": r"^700 shop 127.0.0.1\n80 till 127.0.0.1\n$",
    "Which versions do the clients speak?": r"^shop Produce v3\ntill Produce v3\n$",
    "What do these bytes from a log line say?": r'"errorCode":15(.|\n)*COORDINATOR_NOT_AVAILABLE',
    "Which topics exist, and who leads them?": r"\ncompacted +0 +1 ",
    "How far behind is a group?": r"\ntransactional +\S+ +0 +4 +200 +196 ",
    "Why do read_committed consumers stand still?": r"\ntransactions +0 .* 96 .*payments",
    "Will a broker start on this directory?": r"faults=0 .*sound",
    "What does a consumer get from this partition?": r"^0 customer-7 a\n1 \S+ \n2 other b\n$",
    "What happened to one key?": r"^0 \d+ 1\n1 \d+ -1\n$",
    "What is being written right now?": r"^2 b\n$",
    "How do I keep a script that calls kafka-dump-log?": r"key: other payload: b\n",
}


def produced(port, client, size, error_code):
    link, topic = Connection(port), struct.pack(">i", 1) + string(b"orders")
    body = struct.pack(">hhi", -1, 1, 0) + topic + struct.pack(">ii", 1, 0) + frame(bytes(size))
    answer = topic + struct.pack(">iihqqi", 1, 0, error_code, 0, -1, 0)
    return link.ask(request(0, 3, 1, body, client)) + link.answer(response(1, answer))


class Recipes(DiskTest):
    def add_orders(self):
        partition = self.folder / "data" / "orders-0"
        partition.mkdir()
        records = [(b"customer-7", b"a"), (b"customer-7", None), (b"other", b"b")]
        (partition / segment(0)).write_bytes(batch(0, records))
        (self.folder / "data" / "replication-offset-checkpoint").write_text("0\n1\norders 0 3\n")

    def follow(self, recipe):
        with subprocess.Popen(
            ["bash", "-e", "-o", "pipefail", "-c", recipe],
            cwd=self.folder,
            env=os.environ | {"PATH": f"{Path(KWIRE).parent}:{os.environ['PATH']}"},
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        ) as shell:
            if "--follow" in recipe:
                first_line = shell.stdout.readline()
                os.killpg(shell.pid, signal.SIGTERM)
                return first_line
            answer = shell.communicate()[0]
        self.assertEqual(shell.returncode, 0)
        return answer

    def test_each_answers_its_question(self):
        self.assertEqual(list(RECIPES), list(ANSWERS))
        packets = produced(1, b"till", 80, 0) + produced(2, b"shop", 700, 10)
        self.file("capture.pcap", pcap(packets, times=[0, 500, 1000, 10000]))
        self.copy("live").rename(self.folder / "data")
        for question, recipe in RECIPES.items():
            if "orders-0" in recipe and not (self.folder / "data" / "orders-0").exists():
                self.add_orders()
            with self.subTest(question):
                self.assertRegex(self.follow(recipe), ANSWERS[question])


if __name__ == "__main__":
    unittest.main()
