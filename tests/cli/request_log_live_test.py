"""What decode says of a capture is what the broker wrote in its request log meanwhile."""

import io
import json
import os
import socket
import subprocess
import time
import unittest
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from command import ROOT, CommandTest, request
from recordings import LAST_CLIENT, recording, streams_of

KAFKA = ROOT / "tools" / "kafka"
LOGS_REQUESTS = {"KAFKA_JVM_EXTRA": "-Dorg.slf4j.simpleLogger.log.kafka.request.logger=debug"}
TOPICS = ("orders", "strict", "doomed", "wide", "absent", "__consumer_offsets")
Json = dict[str, Any]


@dataclass
class Facts:
    errors: set[str] = field(default_factory=set)
    record_bytes: int = 0


def facts_of(body: Any, names: Json) -> dict[str | None, Facts]:
    """By topic, and None for the rest. It knows topics by their values, and not by any schema."""
    topics = names["topics"] | {name: name for name in TOPICS}
    found: dict[str | None, Facts] = defaultdict(Facts)

    def walk(value: Any, key: str, topic: str | None) -> None:
        if isinstance(value, dict):
            own = [topics[each] for each in value.values() if str(each) in topics]
            for name, inner in value.items():
                walk(inner, name, own[0] if own else topic)
        elif isinstance(value, list):
            for inner in value:
                walk(inner, key, topic)
        elif value in topics:
            found.setdefault(topics[value], Facts())
        elif key.lower().endswith("errorcode") and value != 0:
            found[topic].errors.add(names["errors"][str(value)])
        elif key == "recordsSizeInBytes":
            found[topic].record_bytes += value

    walk(body, "", None)
    return found


@dataclass
class Frame:
    """A request or a response, as the broker logged it."""

    side: str
    client: str
    header: Json
    facts: dict[str | None, Facts]

    def topics(self) -> list[str]:
        return sorted(topic for topic in self.facts if topic is not None)

    def errors(self, topic: str | None = None) -> list[str]:
        parts = (facts for name, facts in self.facts.items() if not topic or name in (topic, None))
        return sorted({error for facts in parts for error in facts.errors})

    def record_bytes(self, topic: str | None = None) -> int:
        return sum(
            facts.record_bytes for name, facts in self.facts.items() if topic in (name, None)
        )


def count_frames(stream: io.BytesIO) -> int:
    count = 0
    while size := stream.read(4):
        count += len(stream.read(int.from_bytes(size))) == int.from_bytes(size)
    return count


def logged_requests(log: Path, broker: str) -> list[Json]:
    lines = log.read_text().split("\n")[:-1]
    texts = (line.partition("Completed request:")[2] for line in lines)
    entries = (json.loads(text) for text in texts if text)
    return [entry for entry in entries if entry["connection"].startswith(broker + "-")]


def logged_frames(entries: list[Json], names: Json, answered: Counter[str]) -> Iterator[Frame]:
    """The log also has a response that a client did not wait for, so `answered` counts them."""
    for entry in entries:
        client, header = entry["connection"].split("-")[1], entry["requestHeader"]
        asked = facts_of(entry["request"], names)
        yield Frame("request", client, header, asked)
        if entry["response"] and answered[client] > 0:
            answered[client] -= 1
            told = {topic: Facts() for topic in asked} | facts_of(entry["response"], names)
            if header["requestApiKeyName"] == "API_VERSIONS" and entry["response"]["errorCode"]:
                header = header | {"requestApiVersion": 0}  # A refusal is sent in that version.
            yield Frame("response", client, header, told)


def summary_of(frames: list[Frame]) -> Counter[tuple[object, ...]]:
    counts: Counter[tuple[object, ...]] = Counter()
    for frame in frames:
        rows = [("api", None), ("client", frame.header["clientId"])]
        for kind, name in rows + [("topic", topic) for topic in frame.topics()]:
            row = (kind, name, frame.header["requestApiKey"])
            topic = name if kind == "topic" else None
            counts[(*row, frame.side + "s")] += 1
            counts[(*row, "recordBytes")] += frame.record_bytes(topic)
            if frame.side == "response":
                counts[(*row, "failed")] += bool(frame.errors(topic))
                counts.update((*row, error) for error in frame.errors(topic))
    return counts


class RequestLog(CommandTest):
    def record(self, release: str, capture: Path) -> list[Frame]:
        cluster = self.folder / "cluster"
        start = [KAFKA / "broker", "start", cluster, f"--release={release}"]
        start += ["--set=auto.create.topics.enable=false"]
        subprocess.run(start, check=True, stdout=subprocess.DEVNULL, env=os.environ | LOGS_REQUESTS)
        self.addCleanup(subprocess.run, [KAFKA / "broker", "stop", cluster, "--kill"], check=True)
        broker = json.loads((cluster / "plan.json").read_text())["variables"]["KAFKA_BOOTSTRAP"]
        host, port = broker.split(":")
        with recording(broker, capture):
            java = [KAFKA / "java", "newest", Path(__file__).with_name("Traffic.java"), broker]
            names = json.loads(subprocess.check_output(java, timeout=600))
            with socket.create_connection((host, int(port))) as last:
                last.sendall(request(18, 0, 1, client=LAST_CLIENT.encode()))
                last.recv(1 << 16)

        asked, answered = 0, Counter[str]()
        for (source, target), stream in streams_of(capture.read_bytes()).items():
            if source == int(port):
                answered[f"{host}:{target}"] = count_frames(stream)
            else:
                asked += count_frames(stream)
        deadline = time.monotonic() + 60
        while len(entries := logged_requests(cluster / "node-1.log", broker)) < asked:
            self.assertLess(time.monotonic(), deadline, f"{len(entries)} of {asked} were logged")
            time.sleep(0.1)
        return list(logged_frames(entries, names, answered))

    def assert_same_lines(self, capture: Path, frames: list[Frame]) -> None:
        keys = "client", "correlationId", "apiKey", "version", "clientId", "topics"
        printed = [
            [*(line[key] for key in keys), sorted(line["errors"]) if "response" in line else None]
            for line in self.decode(capture)
        ]
        keys_in_log = "correlationId", "requestApiKey", "requestApiVersion", "clientId"
        logged = [
            [frame.client, *(frame.header[key] for key in keys_in_log), frame.topics()]
            + [frame.errors() if frame.side == "response" else None]
            for frame in frames
        ]
        self.assertCountEqual(map(json.dumps, printed), map(json.dumps, logged))

    def assert_same_summary(self, capture: Path, frames: list[Frame]) -> None:
        counts: Counter[tuple[object, ...]] = Counter()
        for line in self.decode("--summary", "--json", capture):
            row = (line["type"], line.get("clientId", line.get("topic")), line["apiKey"])
            numbers = {key: line[key] for key in ("requests", "responses", "failed", "recordBytes")}
            counts.update({(*row, key): n for key, n in (numbers | line["errors"]).items()})
        self.assertCountEqual((+counts).items(), (+summary_of(frames)).items())

    def check(self, release: str) -> None:
        capture = self.folder / "traffic.pcap"
        frames = self.record(release, capture)
        errors = {error for frame in frames for error in frame.errors()}
        expected = {"TOPIC_ALREADY_EXISTS", "MESSAGE_TOO_LARGE", "OFFSET_OUT_OF_RANGE"}
        expected |= {"UNKNOWN_TOPIC_OR_PARTITION", "UNKNOWN_TOPIC_ID", "MEMBER_ID_REQUIRED"}
        self.assertLessEqual(expected, errors)
        with self.subTest("lines"):
            self.assert_same_lines(capture, frames)
        with self.subTest("summary"):
            self.assert_same_summary(capture, frames)
        apis = {frame.header["requestApiKey"] for frame in frames}
        print(f"{release}: {len(frames)} frames of {len(apis)} APIs, with {len(errors)} errors")

    def test_the_newest_release(self) -> None:
        self.check("newest")

    def test_the_legacy_release(self) -> None:
        self.check("legacy")


if __name__ == "__main__":
    unittest.main()
