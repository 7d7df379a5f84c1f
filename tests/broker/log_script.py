"""Produce, Fetch and its sessions, ListOffsets, OffsetForLeaderEpoch and DeleteRecords."""

from script import NOW, Script, values_at
from wire import Json

TRANSACTIONAL, CONTROL = 0x10, 0x20


class LogScript(Script):
    def set_up(self) -> None:
        special = self.pick(
            {"cleanup.policy": "compact"},
            {"cleanup.policy": "compact,delete"},
            {"max.message.bytes": "150"},
            {"message.timestamp.before.max.ms": "3600000"},
            {"min.insync.replicas": "2"},
        )
        self.topics = [self.create("a", 2), self.create("b", 1, special)]
        self.producer = self.ask("InitProducerId", transactionalId=None)["producerId"]
        self.sequence = 0
        self.deletes = self.pick(False, True)
        self.session = (0, 0)
        self.fetch_version = self.version("Fetch")

    def step(self) -> None:
        writes = [self.write, self.write, self.write_idempotently, self.write]
        writes += [self.delete_records] if self.deletes else []
        reads = [self.fetch, self.fetch, self.fetch, self.list_offsets, self.end_of_epoch]
        self.pick(*writes, *reads, self.list_offsets)()

    def records(self) -> Json:
        batch = self.batch(attributes=self.mostly(0, 0, CONTROL))
        batch.timestamp = self.mostly(batch.timestamp, NOW - 7_200_000, NOW + 7_200_000)
        batch.count = self.mostly(batch.count, batch.count, batch.count + 1)
        batch.damage = self.mostly(
            bytes,
            lambda data: data * 2,
            lambda data: data[:-1],
            lambda data: data[:-1] + b"\xff",
            lambda data: b"",
        )
        return batch

    def write(self) -> None:
        acks = self.mostly(self.pick(-1, 1), 0, 2)
        records = self.batch if acks == 2 else self.records
        # Of a partition that is named twice, Kafka's answer depends on which records are faulty.
        places = {(self.topic(), self.partition()): records() for _ in self.few()}
        self.produce(
            [(*place, sent) for place, sent in places.items()], self.version("Produce"), acks=acks
        )

    def write_idempotently(self) -> None:
        sequence = self.mostly(self.sequence, 0, self.sequence + 1, max(self.sequence - 1, 0))
        producer = (self.producer, self.mostly(1, 1, 0, 2), sequence)
        batch = self.batch(producer=producer, attributes=self.mostly(0, 0, TRANSACTIONAL))
        places = [(self.topics[0], 0, batch), (self.topics[0], 1, self.batch())]
        for _ in range(self.pick(1, 1, 2)):
            answer = self.produce(places, self.version("Produce"))
        if next(values_at("errorCode", answer)) == 0:
            self.sequence = sequence + batch.count

    def epoch(self) -> int:
        return self.mostly(self.pick(-1, 0), 1, -2)

    def offset(self) -> int:
        return self.mostly(self.pick(0, 1, 2, 4), -1, -2, 1000)

    def fetched_partition(self) -> Json:
        return {
            "partition": self.partition(),
            "currentLeaderEpoch": self.epoch(),
            "fetchOffset": self.offset(),
            "lastFetchedEpoch": self.mostly(-1, 0, 0, 1),
            "partitionMaxBytes": self.mostly(1 << 20, 0, 1, 200),
        }

    def fetch(self) -> None:
        session, epoch = self.mostly(self.session, (0, -1), (0, 0), (self.session[0], -1), (77, 1))
        epoch = self.mostly(epoch, epoch, epoch + 1)
        version = self.mostly(self.fetch_version, self.version("Fetch"))
        topics = [
            self.named(self.topic(), "topic") | {"partitions": [self.fetched_partition()]}
            for _ in self.few()
        ]
        named_places = [(each["topic"], each["partitions"][0]["partition"]) for each in topics]
        forgotten = [self.named(self.topic(), "topic") | {"partitions": [self.partition()]}]
        if (forgotten[0]["topic"], *forgotten[0]["partitions"]) in named_places:
            forgotten = []
        answer = self.ask(
            "Fetch",
            version,
            maxBytes=self.mostly(1 << 20, 0, 1),
            isolationLevel=self.pick(0, 1),
            sessionId=session,
            sessionEpoch=epoch,
            topics=topics,
            forgottenTopicsData=self.pick([], [], forgotten),
        )
        if version >= 7:
            has_session = answer["sessionId"] != 0
            self.session = (answer["sessionId"], epoch + 1) if has_session else (0, 0)

    def listed_partition(self) -> Json:
        time = NOW - self.random.randrange(-1, 11) * 1000
        # For the greatest timestamp, Kafka may name a record that has been deleted.
        greatest = time if self.deletes else -3
        return {
            "partitionIndex": self.partition(),
            "currentLeaderEpoch": self.epoch(),
            "timestamp": self.mostly(self.pick(-1, -2, greatest, time, time), -4, -5, -6, -7, 0),
        }

    def list_offsets(self) -> None:
        topics = [
            {"name": self.topic(), "partitions": [self.listed_partition() for _ in self.few()]}
            for _ in self.few()
        ]
        replica = self.mostly(-1, -2, 0)
        self.ask("ListOffsets", replicaId=replica, isolationLevel=self.pick(0, 1), topics=topics)

    def end_of_epoch(self) -> None:
        partitions = [
            {
                "partition": self.partition(),
                "currentLeaderEpoch": self.epoch(),
                "leaderEpoch": self.pick(0, 0, -1, 1),
            }
            for _ in self.few()
        ]
        self.ask("OffsetForLeaderEpoch", topics=[{"topic": self.topic(), "partitions": partitions}])

    def delete_records(self) -> None:
        partitions = [
            {"partitionIndex": self.partition(), "offset": self.offset()} for _ in self.few()
        ]
        topic = self.mostly(self.topic(), "__consumer_offsets")
        topics = [{"name": topic, "partitions": partitions}]
        self.ask("DeleteRecords", topics=topics, timeoutMs=60_000)
