"""What all scripts share: a seed, names of their own, and a few topics."""

import random
import time
from collections.abc import Iterator
from typing import TypeVar

from pair import Batches, Pair
from record_batches import record
from wire import Json

T = TypeVar("T")

NOW = int(time.time() * 1000)
UNKNOWN_ID = "dW5rbm93bi10b3BpYy1pZA"
NONE, UNKNOWN_TOPIC_OR_PARTITION = 0, 3


def values_at(key: str, value: Json) -> Iterator[Json]:
    """At any depth."""
    if isinstance(value, dict):
        if key in value:
            yield value[key]
        value = list(value.values())
    if isinstance(value, list):
        for each in value:
            yield from values_at(key, each)


def has_no_error(response: Json) -> bool:
    return not any(values_at("errorCode", response))


class Script:
    """A subclass has `step`, which sends a request or a few."""

    def __init__(self, pair: Pair, versions: dict[str, range], prefix: str, seed: int) -> None:
        self.pair = pair
        self.versions = versions
        self.prefix = prefix
        self.random = random.Random(seed)
        self.topic_ids: dict[str, str] = {}
        self.set_up()

    def set_up(self) -> None:
        self.topics = [self.create("a", 2), self.create("b", 1)]

    def pick(self, *choices: T) -> T:
        return self.random.choice(choices)

    def mostly(self, usual: T, *odd: T) -> T:
        return usual if self.random.random() < 0.88 else self.pick(*odd)

    def few(self) -> range:
        return range(self.mostly(self.pick(1, 1, 2), 0, 3, 4))

    def version(self, api: str) -> int:
        return self.random.choice(self.versions[api])

    def ask(self, api: str, version: int | None = None, /, **body: Json) -> Json:
        return self.pair.ask(api, self.version(api) if version is None else version, body)

    def create(self, name: str, partitions: int, configs: dict[str, str] | None = None) -> str:
        name = self.prefix + name
        topic = {"name": name, "numPartitions": partitions, "replicationFactor": 1}
        topic["configs"] = [{"name": key, "value": text} for key, text in (configs or {}).items()]
        answer = self.ask("CreateTopics", 4, topics=[topic], timeoutMs=60_000, validateOnly=False)
        assert has_no_error(answer), answer
        self.wait_for_topic(name, partitions)
        return name

    def wait_for_topic(self, name: str, partitions: int) -> None:
        """Kafka's controller answers before the broker has heard of the change."""
        each = [{"partitionIndex": index, "timestamp": -1} for index in range(partitions)]
        ends = {"replicaId": -1, "topics": [{"name": name, "partitions": each}]}
        self.pair.wait_for("ListOffsets", 1, ends, has_no_error)
        described = self.ask("Metadata", 12, topics=[{"name": name}], allowAutoTopicCreation=False)
        self.topic_ids[name] = described["topics"][0]["topicId"]

    def topic(self) -> str:
        return self.mostly(self.pick(*self.topics), self.prefix + "none")

    def named(self, topic: str, key: str = "name") -> Json:
        """Each version keeps one of the two."""
        return {key: topic, "topicId": self.topic_ids.get(topic, UNKNOWN_ID)}

    def partition(self) -> int:
        return self.mostly(self.pick(0, 0, 0, 1), -1, 7)

    def batch(self, **shape: Json) -> Batches:
        count = self.pick(1, 1, 2, 3)
        fields = [(self.mostly(b"k", None), b"v" * self.pick(1, 30, 90)) for _ in range(count)]
        contents = b"".join(record(*each, delta=delta) for delta, each in enumerate(fields))
        return Batches(contents, NOW - self.random.randrange(10) * 1000, count, **shape)

    def produce(self, places: list[tuple[str, int, Json]], version: int, **more: Json) -> Json:
        topics = [
            self.named(topic) | {"partitionData": [{"index": index, "records": records}]}
            for topic, index, records in places
        ]
        return self.ask(
            "Produce", version, topicData=topics, **{"acks": -1, "timeoutMs": 60_000} | more
        )

    def fetch_all(self, topic: str, partition: int, offset: int = 0) -> None:
        wanted = {"partition": partition, "fetchOffset": offset, "partitionMaxBytes": 1 << 20}
        topics = [self.named(topic, "topic") | {"partitions": [wanted]}]
        self.ask("Fetch", isolationLevel=self.pick(0, 1), topics=topics)
