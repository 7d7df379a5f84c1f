"""Transactions from end to end: the coordinator, verification, markers, offsets and readers."""

from script import NONE, Script, values_at
from wire import Json

TRANSACTIONAL = 0x10


class TransactionScript(Script):
    def set_up(self) -> None:
        super().set_up()
        self.id, self.group = self.prefix + "t", self.prefix + "g"
        self.sequences: dict[tuple[str, int, int], int] = {}
        answer = self.ask("InitProducerId", transactionalId=self.id, transactionTimeoutMs=600_000)
        self.producer, self.epoch = answer["producerId"], answer["producerEpoch"]

    def step(self) -> None:
        adds = [self.add_partitions, self.add_partitions, self.add_offsets]
        writes = [self.write, self.write, self.write, self.commit_offsets]
        reads = [self.read, self.read_offsets, self.describe]
        self.pick(*adds, *writes, *reads, self.end, self.end, self.start_again, self.mark)()

    def identity(self) -> Json:
        return {
            "transactionalId": self.mostly(self.id, self.id, self.id, self.prefix + "none"),
            "producerId": self.producer,
            "producerEpoch": self.mostly(self.epoch, max(self.epoch - 1, 0), self.epoch + 1),
        }

    def wait_for_markers(self) -> None:
        def has_ended(answer: Json) -> bool:
            return not answer["transactionStates"][0]["transactionState"].startswith("Prepare")

        self.pair.wait_for("DescribeTransactions", 0, {"transactionalIds": [self.id]}, has_ended)

    def take_epoch(self, answer: Json) -> None:
        if answer["errorCode"] == NONE:
            self.epoch = answer.get("producerEpoch", self.epoch)
        self.wait_for_markers()

    def start_again(self) -> None:
        own = self.mostly({}, {"producerId": self.producer}, self.identity())
        body = own | {"transactionalId": self.id}
        timeout = self.mostly(600_000, 0, 900_001)
        self.take_epoch(self.ask("InitProducerId", **body, transactionTimeoutMs=timeout))

    def add_partitions(self) -> None:
        topics = [{"name": self.topic(), "partitions": self.pick([0], [0, 1])}]
        fields = self.identity() | {"topics": topics}
        older = {f"v3AndBelow{key[0].upper()}{key[1:]}": value for key, value in fields.items()}
        newer = fields | {"verifyOnly": self.pick(False, False, True)}
        self.ask("AddPartitionsToTxn", **older, transactions=[newer])

    def add_offsets(self) -> None:
        self.ask("AddOffsetsToTxn", **self.identity(), groupId=self.group)

    def write(self) -> None:
        who = self.identity()
        topic, index, epoch = self.topic(), self.pick(0, 0, 1), who["producerEpoch"]
        expected = self.sequences.get((topic, index, epoch), 0)
        sequence = self.mostly(expected, expected + 1, 0)
        attributes = self.mostly(TRANSACTIONAL, TRANSACTIONAL, 0)
        batch = self.batch(producer=(self.producer, epoch, sequence), attributes=attributes)
        version = self.pick(self.version("Produce"), 12)
        name = self.mostly(who["transactionalId"], self.id, self.id, None, "")
        answer = self.produce([(topic, index, batch)], version, transactionalId=name)
        if next(values_at("errorCode", answer)) == NONE:
            self.sequences[topic, index, epoch] = max(expected, sequence + batch.count)

    def commit_offsets(self) -> None:
        offset = {"partitionIndex": 0, "committedOffset": self.random.randrange(100)}
        topics = [self.named(self.topic()) | {"partitions": [offset]}]
        self.ask("TxnOffsetCommit", **self.identity(), groupId=self.group, topics=topics)

    def end(self) -> None:
        self.take_epoch(self.ask("EndTxn", **self.identity(), committed=self.pick(False, True)))

    def mark(self) -> None:
        """As an administrator does, in partitions that have no transaction of this producer."""
        topics = [{"name": self.topic(), "partitionIndexes": [7]}]
        topics += self.pick([], [{"name": self.prefix + "other", "partitionIndexes": [0, 1]}])
        marker = {"producerId": self.producer, "producerEpoch": self.epoch, "topics": topics}
        self.ask("WriteTxnMarkers", markers=self.mostly([marker], []))

    def read(self) -> None:
        topic = self.pick(*self.topics)
        self.fetch_all(topic, 0, self.pick(0, 0, 2))
        topics = [{"name": topic, "partitions": [{"partitionIndex": 0, "timestamp": -1}]}]
        self.ask("ListOffsets", replicaId=-1, isolationLevel=1, topics=topics)

    def read_offsets(self) -> None:
        groups = [{"groupId": self.group, "topics": None}]
        stable = self.pick(False, True)
        self.ask("OffsetFetch", self.pick(8, 9, 10), groups=groups, requireStable=stable)

    def describe(self) -> None:
        self.ask("DescribeTransactions", transactionalIds=[self.id, self.prefix + "none", ""])
        states = self.pick([], ["Ongoing"], ["Empty", "nonsense"])
        self.ask("ListTransactions", stateFilters=states, producerIdFilters=[self.producer])
