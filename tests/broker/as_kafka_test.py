"""The test cluster answers as Kafka does. Run it under `tools/kafka/broker run`."""

import os
import subprocess
import unittest

from admin_script import AdminScript
from group_script import GroupScript
from log_script import LogScript
from pair import Pair
from script import Script, has_no_error
from transaction_script import TransactionScript
from wire import Codec

FIRST_SEED = int(os.environ.get("KWIRE_FIRST_SEED", "0"))
SEEDS = int(os.environ.get("KWIRE_SEEDS", "25"))
STEPS = 60

# The handler takes these too, for clients that are older than Kafka 4 allows.
FIRST_VERSIONS_OF_KAFKA = {"Produce": 3}


class AsKafka(unittest.TestCase):
    def setUp(self) -> None:
        self.codec = Codec()
        self.addCleanup(self.codec.close)
        command = [os.environ["KWIRE_TEST_CLUSTER"], "--brokers", "1"]
        pipe = subprocess.PIPE
        cluster = self.enterContext(subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True))
        self.addCleanup(cluster.terminate)
        self.addresses = os.environ["KAFKA_BOOTSTRAP"], cluster.stdout.readline().strip()

    def connect(self) -> Pair:
        pair = Pair(self.codec, *self.addresses)
        self.addCleanup(pair.close)
        return pair

    def shared_versions(self, pair: Pair) -> dict[str, range]:
        kafkas, ours = (side.offered_versions() for side in pair.sides)
        return {
            api: range(
                max(own.start, kafkas[api].start, FIRST_VERSIONS_OF_KAFKA.get(api, 0)), own.stop
            )
            for api, own in ours.items()
        }

    def start_coordinators(self, pair: Pair) -> None:
        for kind in (0, 1):
            pair.wait_for("FindCoordinator", 1, {"key": "any", "keyType": kind}, has_no_error)
        pair.wait_for("ListGroups", 0, {}, has_no_error)
        pair.wait_for("ListTransactions", 0, {"stateFilters": ["Dead"]}, has_no_error)
        pair.wait_for("InitProducerId", 0, {"transactionalId": None}, has_no_error)

    def play(self, kind: type[Script], *apis: str) -> None:
        """Each of `apis` must come up at each version."""
        pair = self.connect()
        self.start_coordinators(pair)
        versions = self.shared_versions(pair)
        run = os.urandom(3).hex()
        for seed in range(FIRST_SEED, FIRST_SEED + SEEDS):
            with self.subTest(seed=seed):
                pair.begin(prefix := f"{run}-{seed}-")
                script = kind(pair, versions, prefix, seed)
                for _ in range(STEPS):
                    script.step()
        print(f"{kind.__name__}: {len(pair.compared)} answers compared")
        wanted = {(api, version) for api in apis for version in versions[api]}
        self.assertEqual(sorted(wanted - set(pair.compared)), [])

    def test_logs(self) -> None:
        self.play(
            LogScript, "Produce", "Fetch", "ListOffsets", "OffsetForLeaderEpoch", "DeleteRecords"
        )

    def test_administration(self) -> None:
        directory = ["Metadata", "FindCoordinator", "DescribeCluster", "DescribeConfigs"]
        self.play(AdminScript, *directory, "CreateTopics", "CreatePartitions", "DeleteTopics")

    def test_groups(self) -> None:
        members = ["JoinGroup", "SyncGroup", "Heartbeat", "LeaveGroup", "ConsumerGroupHeartbeat"]
        groups = ["DescribeGroups", "ConsumerGroupDescribe", "ListGroups", "DeleteGroups"]
        self.play(GroupScript, *members, *groups, "OffsetCommit", "OffsetFetch", "OffsetDelete")

    def test_transactions(self) -> None:
        adds = ["AddPartitionsToTxn", "AddOffsetsToTxn", "TxnOffsetCommit"]
        lists = ["DescribeTransactions", "ListTransactions"]
        self.play(TransactionScript, "InitProducerId", *adds, "EndTxn", "WriteTxnMarkers", *lists)
