"""decode on tcpdump's capture of kcat and Java's clients, talking to a real broker."""

import base64
import io
import os
import subprocess
import sys
import unittest

from command import ROOT, CommandTest
from recordings import LAST_CLIENT, recording, streams_of

CODECS = ["none", "gzip", "snappy", "lz4", "zstd"]


def find(value, key):
    """Every value of that key, at any depth."""
    if isinstance(value, dict):
        if key in value:
            yield value[key]
        value = list(value.values())
    if isinstance(value, list):
        for inner in value:
            yield from find(inner, key)


def values_by_codec(lines):
    return {
        (batch["compression"], base64.b64decode(record["value"]).decode())
        for batches in find(lines, "recordsExpanded")
        for batch in batches
        for record in batch["records"]
    }


class RealClients(CommandTest):
    broker = os.environ.get("KAFKA_BOOTSTRAP")

    def kcat(self, *arguments, text=""):
        command = ["kcat", "-b", self.broker, *arguments]
        subprocess.run(
            command, input=text.encode(), stdout=subprocess.DEVNULL, check=True, timeout=120
        )

    def talk(self):
        """Returns the codec and value of each record."""
        sent = {(codec, codec * 30_000) for codec in CODECS}
        for codec, value in sorted(sent):
            self.kcat("-P", "-t", "orders", "-z", codec, text=value)
        self.kcat("-P", "-t", "orders", "-X", "acks=0", text="unanswered")
        consumer = [
            ROOT / "tools/kafka/java",
            "newest",
            "org.apache.kafka.tools.consumer.ConsoleConsumer",
        ]
        consumer += ["--bootstrap-server", self.broker, "--topic", "orders", "--from-beginning"]
        consumer += ["--max-messages", str(len(sent) + 1), "--group", "readers"]
        subprocess.run(consumer, stdout=subprocess.DEVNULL, check=True, timeout=180)
        self.kcat("-L", "-X", f"client.id={LAST_CLIENT}")
        return sent | {("none", "unanswered")}

    def produce_and_fail(self):
        """Each record travels alone. Java names its topic by id, and kcat's is refused."""
        self.kcat("-P", "-t", "busy", "-X", "client.id=opener", text="first")
        java = [ROOT / "tools/kafka/java", "newest", "org.apache.kafka.tools.ProducerPerformance"]
        java += ["--topic", "busy", "--num-records", "300", "--record-size", "500"]
        java += ["--throughput", "-1", "--bootstrap-server", self.broker, "--command-property"]
        java += ["client.id=steady", "batch.size=1", "max.in.flight.requests.per.connection=1"]
        subprocess.run(java, stdout=subprocess.DEVNULL, check=True, timeout=180)
        with self.assertRaises(subprocess.CalledProcessError):
            settings = ["-X", "client.id=greedy", "-X", "message.max.bytes=3000000"]
            self.kcat("-P", "-t", "busy", *settings, text="x" * 2_000_000)
        self.kcat("-L", "-X", f"client.id={LAST_CLIENT}")

    def test_who_is_failing_in_a_whole_capture_and_in_a_cut_one(self):
        whole, cut = self.folder / "whole.pcap", self.folder / "cut.pcap"
        with recording(self.broker, whole), recording(self.broker, cut, snapshot=256):
            self.produce_and_fail()

        produced = []
        for capture, status in ((whole, 0), (cut, 1)):
            (failure,) = self.decode("--api", "Produce", "--errors", capture, status=status)
            told = [failure[key] for key in ("clientId", "errors", "topics")]
            self.assertEqual(told, ["greedy", ["MESSAGE_TOO_LARGE"], ["busy"]])

            rows = self.decode("--summary", "--json", "--client", "steady", capture, status=status)
            (row,) = (each for each in rows if each["type"] == "topic" and each["api"] == "Produce")
            self.assertEqual([row["topic"], row["requests"], row["responses"]], ["busy", 300, 300])
            self.assertGreater(row["recordBytes"], 300 * 500)

            lines = self.decode("--api", "Produce", capture, status=status)
            keys = "client", "clientId", "correlationId", "size", "topics", "errors"
            produced.append([[line.get(key) for key in keys] for line in lines])
        self.assertEqual(produced[0], produced[1])

    def test_capture(self):
        capture = self.folder / "clients.pcap"
        with recording(self.broker, capture):
            sent = self.talk()
        lines = self.decode("--expand", capture)
        self.assertEqual([line for line in lines if "bare" in line or "opaque" in line], [])
        self.assertEqual(list(find(lines, "error")), [])

        def of(api, side):
            return [line for line in lines if line["api"] == api and side in line]

        fetched = values_by_codec(of("Fetch", "response"))
        self.assertEqual({value for _, value in fetched}, {value for _, value in sent})
        self.assertEqual(values_by_codec(of("Produce", "request")), fetched)
        self.assertLessEqual({"none", "gzip", "snappy", "zstd"}, {codec for codec, _ in fetched})
        self.assertEqual(len(of("Produce", "response")), len(of("Produce", "request")) - 1)
        subscription = next(find(of("JoinGroup", "request"), "metadataExpanded"))
        self.assertEqual(subscription["value"]["topics"], ["orders"])
        assignment = next(find(of("SyncGroup", "response"), "assignmentExpanded"))
        self.assertEqual(assignment["value"]["assignedPartitions"][0]["topic"], "orders")

        streams, frames = streams_of(capture.read_bytes()), io.BytesIO(self.encode(lines))
        for line in lines:
            ports = [int(line[end].rpartition(":")[2]) for end in ("client", "server")]
            stream = streams[tuple(ports if "request" in line else reversed(ports))]
            size = frames.read(4)
            frame = size + frames.read(int.from_bytes(size))
            self.assertTrue(stream.read(len(frame)) == frame, line["api"])
        self.assertEqual([ports for ports, stream in streams.items() if stream.read(1)], [])
        print(f"{len(lines)} frames of {len({line['api'] for line in lines})} APIs")


if __name__ == "__main__":
    if RealClients.broker is None:
        broker = [ROOT / "tools/kafka/broker", "run", "--", sys.executable, "-B", *sys.argv]
        sys.exit(subprocess.call(broker))
    unittest.main()
