"""Metadata, FindCoordinator, DescribeCluster, the administration of topics, and their settings."""

from pair import ZERO_ID
from script import NONE, UNKNOWN_ID, UNKNOWN_TOPIC_OR_PARTITION, Script
from wire import Json

TOPIC, BROKER = 2, 4

CONFIGS = {
    "cleanup.policy": ["compact", "compact, delete", "", "Compact", "compact,", "none"],
    "compression.type": ["zstd", "uncompressed", "none", "GZIP"],
    "compression.gzip.level": ["-1", "0", "9", "10"],
    "compression.lz4.level": ["0", "17", "18"],
    "compression.zstd.level": ["-5", "22", "23"],
    "max.compaction.lag.ms": ["0", "5"],
    "min.compaction.lag.ms": ["-1", "10"],
    "max.message.bytes": ["0", "-1", "2147483648", "1k"],
    "message.timestamp.type": ["LogAppendTime", "logappendtime"],
    "min.cleanable.dirty.ratio": ["0.25", "1.0", "1.5", "-0.1", "1.2.3", "e", "1.0E-4"],
    "min.insync.replicas": ["0", "3"],
    "preallocate": ["true", "TRUE", "yes"],
    "remote.storage.enable": ["true", "false"],
    "retention.ms": ["-1", "-2", "99999999999", "9223372036854775808", "", None],
    "segment.bytes": ["1048575", "1048576"],
    "segment.index.bytes": ["3", "1024"],
    "no.such.setting": ["1"],
}


class AdminScript(Script):
    def set_up(self) -> None:
        self.topics = [self.create("a", 2), self.create("b.c", 1)]
        self.topics += [self.prefix + name for name in ("d", "e", "f")]

    def step(self) -> None:
        changes = [self.create_topics] * 4 + [self.create_partitions, self.delete_topics] * 2
        reads = [self.metadata, self.describe_configs] * 2 + [self.find, self.describe_cluster]
        self.pick(*changes, *reads)()

    def name(self) -> str:
        odd = ["", ".", "a b", "é", "x" * 250, self.prefix + "b_c", "__cluster_metadata"]
        return self.mostly(self.pick(*self.topics), *odd)

    def brokers(self) -> Json:
        return {"brokerIds": self.mostly([1], [], [1, 1], [2], [-1])}

    def new_topic(self) -> Json:
        names = self.random.sample(sorted(CONFIGS), self.pick(0, 1, 1, 2))
        topic = {"name": self.name()}
        topic["configs"] = [{"name": name, "value": self.pick(*CONFIGS[name])} for name in names]
        if self.pick(True, True, False):
            topic["numPartitions"] = self.mostly(self.pick(-1, 1, 2), 0, -2, 10_001)
            return topic | {"replicationFactor": self.mostly(self.pick(-1, 1), 0, -2, 2)}
        indexes = self.mostly([0, 1], [1], [0, 0], [1, 0], [-1])
        topic["assignments"] = [{"partitionIndex": index} | self.brokers() for index in indexes]
        return topic | {
            "numPartitions": self.mostly(-1, 2),
            "replicationFactor": self.mostly(-1, 1),
        }

    def create_topics(self) -> None:
        topics = [self.new_topic() for _ in self.few()]
        is_trial = self.pick(False, True)
        answer = self.ask("CreateTopics", topics=topics, timeoutMs=60_000, validateOnly=is_trial)
        for result in answer["topics"]:
            if result["errorCode"] == NONE and not is_trial:
                self.wait_for_topic(result["name"], 1)

    def create_partitions(self) -> None:
        topics = [
            {
                "name": self.name(),
                "count": self.mostly(self.pick(2, 3, 4), 0, -1, 10_005),
                "assignments": self.pick(None, [self.brokers() for _ in self.few()]),
            }
            for _ in self.few()
        ]
        is_trial = self.pick(False, False, True)
        answer = self.ask(
            "CreatePartitions", topics=topics, timeoutMs=60_000, validateOnly=is_trial
        )
        counts = {topic["name"]: topic["count"] for topic in topics}
        for result in answer["results"]:
            if result["errorCode"] == NONE and not is_trial:
                self.wait_for_topic(result["name"], counts[result["name"]])

    def by_name_or_id(self) -> Json:
        both = self.named(self.name())
        by_name, by_id = both | {"topicId": ZERO_ID}, both | {"name": None}
        return self.mostly(self.pick(by_name, by_id), both, {"name": None, "topicId": ZERO_ID})

    def delete_topics(self) -> None:
        answer = self.ask(
            "DeleteTopics",
            topicNames=[self.name() for _ in self.few()],
            topics=[self.by_name_or_id() for _ in self.few()],
            timeoutMs=60_000,
        )
        for result in answer["responses"]:
            if result["errorCode"] == NONE:
                self.pair.wait_for(
                    "Metadata",
                    4,
                    {"topics": [{"name": result["name"]}], "allowAutoTopicCreation": False},
                    lambda seen: seen["topics"][0]["errorCode"] == UNKNOWN_TOPIC_OR_PARTITION,
                )

    def metadata(self) -> None:
        version = self.version("Metadata")
        # Before v4 a name creates its topic, and in v0 an empty list asks for those of all scripts.
        if version < 4:
            topics = [{"name": "a b"}, {"name": "__consumer_offsets"}]
        else:
            names = [{"name": self.name()} for _ in self.few()]
            ids = [{"name": None, "topicId": self.topic_ids.get(self.name(), UNKNOWN_ID)}] * 2
            topics = names + (self.pick([], ids) if version >= 10 else [])
        self.ask(
            "Metadata",
            version,
            topics=topics,
            allowAutoTopicCreation=False,
            includeClusterAuthorizedOperations=self.pick(False, True),
            includeTopicAuthorizedOperations=self.pick(False, True),
        )

    def describe_configs(self) -> None:
        some = ["retention.ms", "cleanup.policy", "no.such.setting"]
        topic = {"resourceType": TOPIC, "resourceName": self.name()}
        topic["configurationKeys"] = self.pick(None, [], some)
        broker = {"resourceType": BROKER, "resourceName": self.pick("1", "1", "2", "x", "")}
        broker["configurationKeys"] = ["node.id", "num.partitions", "auto.create.topics.enable"]
        resources = [self.pick(topic, topic, broker) for _ in self.few()]
        self.ask("DescribeConfigs", resources=resources, includeSynonyms=self.pick(False, True))

    def find(self) -> None:
        keys = [self.pick("", "a", "b") for _ in self.few()]
        kind = self.pick(0, 0, 1, 1, 2, 9)
        self.ask("FindCoordinator", key=self.pick("", "a"), keyType=kind, coordinatorKeys=keys)

    def describe_cluster(self) -> None:
        self.ask(
            "DescribeCluster",
            includeClusterAuthorizedOperations=self.pick(False, True),
            endpointType=self.pick(1, 1, 2, 3),
            includeFencedBrokers=self.pick(False, True),
        )
