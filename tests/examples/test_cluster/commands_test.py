"""What each line does, as a client on a socket sees it."""

import signal
import struct
import subprocess
import tempfile
import time
import unittest

from clients import PATIENCE, Peer, array, request, run, string, wait_until
from running_cluster import PROGRAM, Cluster

LIST_OFFSETS, METADATA, API_VERSIONS = 2, 3, 18
UNKNOWN_TOPIC, NOT_LEADER, TIMED_OUT = 3, 6, 7
END_OF_T = struct.pack(">ib", -1, 0) + array(string("t") + array(struct.pack(">iq", 0, -1)))


def list_offsets(peer):
    """The throttle time, and the error code for partition 0 of `t`."""
    return struct.unpack_from(">i15xh", peer.call(LIST_OFFSETS, 2, END_OF_T))


def offered(peer):
    ranges = struct.iter_unpack(">hhh", peer.call(API_VERSIONS, 0)[6:])
    return {key: (low, high) for key, low, high in ranges}


class Faults(unittest.TestCase):
    def setUp(self):
        self.cluster = Cluster(self, "--session-timeout-ms", "300", "--partitions", "2")
        self.do = self.cluster.do
        self.do("create-topic t 1 retention.ms=-1")
        self.leader = self.do("leader t 0")

    def connect(self, broker=None):
        return self.enterContext(Peer.at(self.cluster.address(broker or self.leader)))

    def test_a_stopped_broker_refuses_connections_until_it_restarts(self):
        peer = self.connect()
        self.assertEqual(list_offsets(peer), (0, 0))
        self.do(f"stop {self.leader}")
        self.assertIsNone(peer.receive())
        self.assertRaises(ConnectionRefusedError, self.connect)
        self.assertNotIn(self.leader, self.do("isr t 0"))
        self.do(f"restart {self.leader}")
        self.assertEqual(list_offsets(self.connect()), (0, NOT_LEADER))
        wait_until(lambda: self.leader in self.do("isr t 0"))

    def test_a_crashed_leader_is_replaced_when_its_session_ends(self):
        start = time.monotonic()
        self.do(f"crash {self.leader}")
        self.assertRaises(ConnectionRefusedError, self.connect)
        wait_until(lambda: self.do("leader t 0") != self.leader)
        self.assertGreaterEqual(time.monotonic() - start, 0.3)
        self.do("heal")
        self.assertIn(METADATA, offered(self.connect()))

    def test_leaders_and_coordinators_move(self):
        successor = self.do("move-leader t 0")
        self.assertEqual(list_offsets(self.connect()), (0, NOT_LEADER))
        self.assertEqual(list_offsets(self.connect(successor)), (0, 0))
        for kind in ("group", "transaction"):
            for broker in "123":
                self.assertEqual(self.do(f'move-coordinator {kind} "my id" {broker}'), broker)
                self.assertEqual(self.do(f'coordinator {kind} "my id"'), broker)

    def test_links(self):
        peer = self.connect()
        self.do(f"delay clients {self.leader} 100")
        start = time.monotonic()
        list_offsets(peer)
        self.assertGreaterEqual(time.monotonic() - start, 0.2)
        self.do(f"cut clients {self.leader}")
        self.assertIsNone(peer.receive())
        self.do(f"restore clients {self.leader}")
        self.assertEqual(list_offsets(self.connect()), (0, 0))
        self.do(f"drop {self.leader} controller")
        wait_until(lambda: self.do("leader t 0") != self.leader)

    def test_edits_change_a_response_where_they_fit(self):
        peer = self.connect()
        self.do("inject ListOffsets set=/throttleTimeMs=9 set=/topics/0/partitions/0/errorCode=7")
        self.assertEqual(list_offsets(peer), (9, TIMED_OUT))
        self.do("inject ListOffsets remove=/topics/5 set=/colour=1 set=/throttleTimeMs=8")
        self.assertEqual(list_offsets(peer), (8, 0))

    def test_injected_faults_hit_the_requests_that_they_name(self):
        peer = self.connect()
        self.do("inject ListOffsets error=NOT_LEADER_OR_FOLLOWER client-id=other times=always")
        self.do(f"inject ListOffsets error=REQUEST_TIMED_OUT times=2 broker={self.leader}")
        self.do("inject ListOffsets throttle-ms=5 delay-ms=1")
        answers = [list_offsets(peer) for _ in range(4)]
        self.assertEqual(answers, [(0, TIMED_OUT), (0, TIMED_OUT), (5, 0), (0, 0)])
        self.assertEqual(self.do("pending"), "1")
        self.do("heal")
        self.do("inject Metadata response=disconnected carried-out=true")
        peer.send(request(METADATA, 1, array(string("made"))))
        self.assertIsNone(peer.receive())
        self.assertIn(self.do("leader made 1"), "123")

    def test_a_lost_response_never_comes(self):
        peer = self.connect()
        self.do("inject ApiVersions response=lost")
        peer.send(request(API_VERSIONS, 0))
        self.cluster.wait_for_faults_to_hit()
        self.do(f"stop {self.leader}")
        self.assertIsNone(peer.receive())

    def test_a_throttle_is_in_the_response(self):
        self.do(f"throttle {self.leader} 7")
        fetch = struct.pack(">iiiib", -1, 0, 0, 0, 0) + array()
        self.assertEqual(self.connect().call(1, 4, fetch)[:4], struct.pack(">i", 7))

    def test_versions_are_limited(self):
        peer = self.connect()
        whole = offered(peer)[METADATA]
        for words, expected in (("1 4", (1, 4)), ("none", None), ("all", whole)):
            self.do(f"limit-versions {self.leader} Metadata {words}")
            self.assertEqual(offered(peer).get(METADATA), expected)

    def test_topics_grow_and_go(self):
        self.do("add-partitions t 2")
        self.assertCountEqual(self.do("isr t 2").split(), "123")
        self.do("delete-topic t")
        self.assertEqual(list_offsets(self.connect()), (0, UNKNOWN_TOPIC))

    def test_a_bad_line_gets_its_cause_and_changes_nothing(self):
        for line, cause in {
            "explode 1": "'explode' is not a command",
            "stop": "the line ends before a broker from 1 to 3; usage: stop BROKER",
            "stop 4": "'4' is not a broker from 1 to 3",
            "stop 1 2": "'2' is a word too many",
            "cut 1 -3": "'-3' is not clients, controller, everyone or a broker",
            "delay 1 2 5s": "'5s' is not a number of milliseconds",
            "limit-versions 1 ApiVersions none": "version 0 of ApiVersions",
            "limit-versions 1 ApiVersions 90 99": "version 0 of ApiVersions",
            "limit-versions 1 Fetch 5 4": "'4' is not a version from 5",
            "inject Produse error=NONE": "'Produse' is not the name of an API",
            "inject Produce": "the line ends before NAME=VALUE",
            "inject Produce remove=responses": "'responses' is not a JSON pointer",
            "inject Produce error=OOPS": "'OOPS' is not the name of an error",
            "inject Produce times=2 colour=red": "'colour' is not error, response",
            "create-topic t 1": "TOPIC_ALREADY_EXISTS",
            "create-topic u 2000000000": "from 1 to 10000",
            "create-topic u 1 retention=1": "a topic has no setting retention",
            "move-leader t 9": "there is no t-9",
            "leader u 0": "there is no u-0",
            'coordinator group "open': "a quote is not closed",
            "s\0t\0o\0p\0": "UTF-16",
            "heal\rstop 1": "carriage return",
            "x" * 100_000: "longer than 65536 bytes",
        }.items():
            with self.subTest(line[:40]):
                reply = self.cluster.reply(line)
                self.assertTrue(reply.startswith("error: ") and cause in reply, reply)
        self.assertEqual(self.do("pending"), "0")
        self.assertCountEqual(self.do("isr t 0").split(), "123")

    def test_lines_as_people_save_them(self):
        for line in ("\ufeffleader t 0\r", " \tLEADER  t\t0 ", 'leader "t" 0  # Who leads?'):
            self.assertEqual(self.do(line), self.leader)
        self.assertEqual([self.cluster.reply(line) for line in ("", "# A note")], ["ok", "ok"])


class Process(unittest.TestCase):
    def test_it_serves_after_its_input_has_ended(self):
        script = self.enterContext(tempfile.TemporaryFile())
        script.write(b"create-topic t 1")
        script.seek(0)
        cluster = Cluster(self, "--brokers", "1", stdin=script)
        self.assertEqual(cluster.process.stdout.readline(), "ok\n")
        self.assertEqual(list_offsets(self.enterContext(Peer.at(cluster.servers))), (0, 0))

    def test_sigint_ends_it(self):
        cluster = Cluster(self, "--brokers", "5", stdin=subprocess.DEVNULL)
        self.assertRegex(cluster.servers, r"^(127\.0\.0\.1:\d+,){4}127\.0\.0\.1:\d+$")
        cluster.process.send_signal(signal.SIGINT)
        self.assertEqual(cluster.process.wait(PATIENCE), 0)

    def test_quit_ends_it(self):
        done = run(PROGRAM, lines=["pending", "quit", "pending"])
        self.assertEqual((done.returncode, done.stdout.splitlines()[1:]), (0, ["ok 0", "ok"]))

    def test_it_says_why_it_cannot_start(self):
        taken = Cluster(self, "--brokers", "1").servers.split(":")[1]
        for flags, status, cause in (
            (["--brokers", "0"], 2, "--brokers"),
            (["--port", "65535"], 2, "above 65535"),
            (["--brokers", "1", "--port", taken], 1, f"port {taken}: Address already in use"),
        ):
            done = run(PROGRAM, *flags)
            self.assertEqual(done.returncode, status)
            self.assertIn(cause, done.stderr)
