"""kwire-proxy between two sockets of the test's own, which plays both client and broker."""

import gzip
import socket
import struct
import unittest
import zlib

from clients import PATIENCE, Peer, array, framed, request, run, string
from running_proxy import PROXY, Proxy

PRODUCE, FETCH, METADATA, FIND_COORDINATOR, HEARTBEAT = 0, 1, 3, 10, 12
SASL_HANDSHAKE, API_VERSIONS, DESCRIBE_CLUSTER = 17, 18, 60
SHARE_FETCH, SHARE_ACKNOWLEDGE, UNKNOWN = 78, 79, 250


def response(body=b"", correlation_id=7):
    return struct.pack(">i", correlation_id) + body


def metadata(port, node=5, host="127.0.0.1"):
    """Version 0, with no topics."""
    return response(
        array(struct.pack(">i", node) + string(host) + struct.pack(">i", port)) + array()
    )


def offers(error, *ranges):
    return response(struct.pack(">h", error) + array(*(struct.pack(">hhh", *r) for r in ranges)))


def produce(records, acks=1):
    topic = string("t") + array(struct.pack(">i", 0) + framed(records))
    return request(PRODUCE, 2, struct.pack(">hi", acks, 1000) + array(topic))


def fetched(records):
    """Version 0."""
    return response(array(string("t") + array(struct.pack(">ihq", 0, 0, 9) + framed(records))))


def message(value, codec=0):
    """Magic 0, with no key."""
    body = struct.pack(">bbi", 0, codec, -1) + framed(value)
    return struct.pack(">q", 0) + framed(struct.pack(">I", zlib.crc32(body)) + body)


class Frames(unittest.TestCase):
    def listen(self):
        server = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        server.settimeout(PATIENCE)
        return server

    def start(self, *flags):
        self.server = self.listen()
        self.proxy = Proxy(self, f"127.0.0.1:{self.server.getsockname()[1]}", *flags)
        return self.connect()

    def connect(self, address=None, server=None):
        client = self.enterContext(Peer.at(address or self.proxy.address))
        return client, self.enterContext(Peer((server or self.server).accept()[0]))

    def through(self, sender, receiver, frame):
        sender.send(frame)
        return receiver.receive()

    def assert_untouched(self, sender, receiver, frame):
        self.assertEqual(self.through(sender, receiver, frame), frame)

    def assert_closed(self, client, broker, reason):
        self.assertIsNone(client.receive())
        self.assertIsNone(broker.receive())
        self.assertIn(reason, self.proxy.complaints())

    def mapped_port(self, client, broker, port, host="127.0.0.1", node=5):
        self.assert_untouched(client, broker, request(METADATA, 0, array()))
        answer = self.through(broker, client, metadata(port, node))
        (mapped,) = struct.unpack(">i", answer[-8:-4])
        self.assertEqual(answer, metadata(mapped, node, host))
        self.assertNotEqual(mapped, port)
        return mapped

    def test_wrong_usage(self):
        self.assertEqual(run(PROXY).returncode, 2)
        taken = self.listen().getsockname()[1]
        own = [PROXY, "--broker", f"127.0.0.1:{taken}"]
        self.assertEqual(run(*own, "--advertise", "0.0.0.0").returncode, 2)
        clash = run(*own, "--port", taken)
        self.assertEqual(clash.returncode, 1)
        self.assertIn(f"cannot listen on 127.0.0.1:{taken}", clash.stderr)

    def test_unknown_apis_and_versions_pass_untouched(self):
        client, broker = self.start("--stamp=x", "--redact=y")
        for key, version in [(UNKNOWN, 3), (HEARTBEAT, 99), (HEARTBEAT, 0)]:
            self.assert_untouched(client, broker, request(key, version, b"\xff anything"))
            self.assert_untouched(broker, client, response(b"\xfe at all"))

    def test_each_broker_has_a_port_that_follows_it(self):
        client, broker = self.start()
        ports = set()
        for server in [self.listen(), self.listen()]:
            port = self.mapped_port(client, broker, server.getsockname()[1])
            self.assert_untouched(*self.connect(f"127.0.0.1:{port}", server), request(HEARTBEAT, 0))
            ports.add(port)
        self.assertEqual(len(ports), 1)
        self.assertNotIn(self.mapped_port(client, broker, server.getsockname()[1], node=6), ports)

    def test_fixed_ports_and_an_advertised_host(self):
        reserved = [self.enterContext(socket.socket()) for _ in range(2)]
        for each in reserved:  # The proxy can bind these too, but no other program is given them.
            each.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            each.bind(("127.0.0.1", 0))
        low, high = sorted(each.getsockname()[1] for each in reserved)
        self.server = self.listen()
        real = self.server.getsockname()[1]
        self.proxy = Proxy(self, f"127.0.0.1:{real}", f"--port={low}", "--advertise=proxy.test")
        self.assertEqual(self.proxy.address, f"proxy.test:{low}")
        client, broker = self.connect(f"127.0.0.1:{low}")
        self.assertEqual(self.mapped_port(client, broker, real, "proxy.test", high - low - 1), high)

        self.assert_untouched(client, broker, request(METADATA, 0, array()))
        broker.send(metadata(real, node=2**31 - 1))
        self.assert_closed(client, broker, "needs a lower --port")

    def test_the_addresses_in_other_responses_are_mapped(self):
        def endpoints(port):
            return (
                b"\2" + struct.pack(">i", 5) + b"\x0a127.0.0.1" + struct.pack(">i", port) + b"\0\0"
            )

        def tagged(port):
            return b"\1\0" + framed(endpoints(port))[3:]

        client, broker = self.start()
        real = self.server.getsockname()[1]
        mapped = self.mapped_port(client, broker, real)
        for key, version, body in [
            (FIND_COORDINATOR, 3, lambda port: bytes(7) + endpoints(port)[1:-1]),
            (
                DESCRIBE_CLUSTER,
                0,
                lambda port: bytes(7) + b"\1" + bytes(4) + endpoints(port) + bytes(5),
            ),
            (PRODUCE, 10, lambda port: b"\1" + bytes(4) + tagged(port)),
            (FETCH, 16, lambda port: bytes(10) + b"\1" + tagged(port)),
            (SHARE_FETCH, 1, lambda port: bytes(11) + b"\1" + endpoints(port) + b"\0"),
            (SHARE_ACKNOWLEDGE, 1, lambda port: bytes(7) + b"\1" + endpoints(port) + b"\0"),
        ]:
            self.assert_untouched(client, broker, request(key, version, b"\0\0\0\1"))
            answer = self.through(broker, client, response(b"\0" + body(real)))
            self.assertEqual(answer, response(b"\0" + body(mapped)))

    def test_offers_are_narrowed(self):
        client, broker = self.start()
        self.assert_untouched(client, broker, request(API_VERSIONS, 0))
        others = [(HEARTBEAT, 0, 99), (UNKNOWN, 1, 2), (FETCH, 4, 11)]
        theirs = offers(0, (METADATA, 2, 99), (SHARE_FETCH, 50, 60), *others)
        self.assertEqual(
            self.through(broker, client, theirs), offers(0, (METADATA, 2, 13), *others)
        )

        client.send(request(METADATA, 14, b"\0"))
        self.assert_closed(client, broker, "version 14 of API 3 is not offered")

    def test_a_newer_api_versions_is_refused_in_turn(self):
        client, broker = self.start()
        asked = self.through(client, broker, request(API_VERSIONS, 40, b"\0body"))
        self.assertEqual(asked, request(API_VERSIONS, 32767, b"\0body"))
        refusal = self.through(broker, client, offers(35, (API_VERSIONS, 0, 40)))
        self.assertEqual(refusal, offers(35, (API_VERSIONS, 0, 5)))

    def test_no_coordinator_gets_no_port(self):
        client, broker = self.start()
        self.assert_untouched(client, broker, request(FIND_COORDINATOR, 0, string("g")))
        nobody = struct.pack(">hi", 15, -1) + string("") + struct.pack(">i", -1)
        self.assert_untouched(broker, client, response(nobody))

    def test_acks_0_awaits_nothing_and_outlives_its_client(self):
        client, broker = self.start()
        unanswered = produce(message(b"v" * 1000), acks=0)
        self.assert_untouched(client, broker, unanswered)
        self.mapped_port(client, broker, self.server.getsockname()[1])
        with client:
            client.socket.sendall(framed(unanswered) * 50)
        self.assertEqual(list(iter(broker.receive, None)), [unanswered] * 50)

    def test_bare_sasl_tokens(self):
        plain = [(b"\0ann\0secret", b"")]
        scram = [(b"n,,n=ann,r=1", b"r=12,s=3,i=4096"), (b"c=biws,r=12,p=5", b"v=6")]
        kerberos = [(b"\x60one", b"\x60two"), (b"", b"\x05\x04three"), (b"\x05\x04four", None)]
        self.start()
        for exchanges in [plain, scram, kerberos]:
            client, broker = self.connect()
            self.assert_untouched(client, broker, request(SASL_HANDSHAKE, 0, string("M")))
            self.assert_untouched(broker, client, response(b"\0\0" + array(string("M"))))
            for token, answer in exchanges:
                self.assert_untouched(client, broker, token)
                if answer is not None:
                    self.assert_untouched(broker, client, answer)
            self.mapped_port(client, broker, self.server.getsockname()[1])

    def test_no_token_follows_a_refused_handshake(self):
        client, broker = self.start()
        self.assert_untouched(client, broker, request(SASL_HANDSHAKE, 0, string("M")))
        self.assert_untouched(broker, client, response(struct.pack(">h", 34) + array()))
        self.mapped_port(client, broker, self.server.getsockname()[1])

    def test_redaction_leaves_out_a_batch_that_is_cut_off(self):
        client, broker = self.start("--redact=pin")
        self.assert_untouched(client, broker, request(FETCH, 0))
        records = message(b"pinpin, spin") + message(b"a pin here")[:-2]
        answer = self.through(broker, client, fetched(records))
        self.assertEqual(answer, fetched(message(b"******, s***")))

    def test_redaction_leaves_much_decompression_to_the_next_fetch(self):
        client, broker = self.start("--redact=pin")
        self.assert_untouched(client, broker, request(FETCH, 0))
        zeros = message(gzip.compress(message(bytes(65 << 20)), 1), codec=1)
        answer = self.through(broker, client, fetched(zeros * 4))
        self.assertTrue(answer == fetched(zeros * 2))

    def test_a_bad_frame_closes_its_connection_alone(self):
        bystander = self.start("--max-frame-size=1000", "--stamp=x")
        for stream, reason in [
            (struct.pack(">i", -2), "is negative"),
            (struct.pack(">i", 1001), "is over the 1000 bytes"),
            (framed(b"\0\3\0"), "header.version"),
            (framed(produce(b"")[:-1]), "topic_data[0]"),
            (framed(produce(message(b"value")[:-1])), "batch is cut off"),
            (framed(produce(message(b"value")[:-1] + b"!")), "CRC"),
            (framed(produce(message(b"value"))), "magic 0 cannot carry"),
        ]:
            client, broker = self.connect()
            client.socket.sendall(stream)
            self.assert_closed(client, broker, reason)
        for frame, reason in [(response(b"", 8), "correlation_id"), (metadata(1)[:-9], "brokers")]:
            client, broker = self.connect()
            self.assert_untouched(client, broker, request(METADATA, 0, array()))
            broker.send(frame)
            self.assert_closed(client, broker, reason)
        self.assert_untouched(*bystander, request(HEARTBEAT, 0))

    def test_a_slow_receiver_holds_the_sender_back(self):
        client, broker = self.start()
        frame = framed(request(UNKNOWN, 0, bytes(1 << 20)))
        client.socket.settimeout(0.5)
        with self.assertRaises(TimeoutError):
            for sent in range(256):  # noqa: B007 (It counts the frames that went whole.)
                client.socket.sendall(frame)
        self.assert_untouched(*self.connect(), request(HEARTBEAT, 0))
        for _ in range(sent):
            self.assertEqual(broker.receive(), frame[4:])

    def test_connections_are_limited(self):
        client, broker = self.start("--max-connections=1")
        with Peer.at(self.proxy.address) as extra:
            self.assertIsNone(extra.receive())
        self.assertIn("too many connections", self.proxy.complaints())
        with broker:
            self.assert_untouched(client, broker, request(HEARTBEAT, 0))
        self.assertIsNone(client.receive())
        self.assert_untouched(*self.connect(), request(HEARTBEAT, 0))

    def test_a_broker_that_is_down(self):
        deaf = self.enterContext(socket.socket())
        deaf.bind(("127.0.0.1", 0))
        down = f"127.0.0.1:{deaf.getsockname()[1]}"
        self.server = self.listen()
        self.proxy = Proxy(self, f"{down},127.0.0.1:{self.server.getsockname()[1]}")
        self.assert_untouched(*self.connect(), request(HEARTBEAT, 0))
        alone = Proxy(self, down)
        with Peer.at(alone.address) as client:
            self.assertIsNone(client.receive())
        self.assertIn(f"no broker could be reached; {down}", alone.complaints())


if __name__ == "__main__":
    unittest.main()
