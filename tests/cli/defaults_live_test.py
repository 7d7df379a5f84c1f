"""A real broker does with each default what `kwire describe` warns of."""

import json
import os
import socket
import struct
import subprocess
import sys
import time
import unittest

from command import ROOT, CommandTest, objects

SETTINGS = [
    "authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer",
    "super.users=User:ANONYMOUS",
    "auto.create.topics.enable=true",
]
PATIENT = {"timeoutMs": 60_000}
TOPIC = 2  # For configs and for ACLs alike.
ANY_ACL = {
    **dict.fromkeys(["resourceTypeFilter", "patternTypeFilter", "operation", "permissionType"], 1),
    **dict.fromkeys(["resourceNameFilter", "principalFilter", "hostFilter"]),
}


def without(values, key):
    return {name: value for name, value in values.items() if name != key}


def error_codes(value):
    """Those at any depth that are not NONE."""
    if isinstance(value, list):
        return {code for each in value for code in error_codes(each)}
    if not isinstance(value, dict):
        return set()
    return ({value.get("errorCode", 0)} - {0}) | error_codes(list(value.values()))


class Defaults(CommandTest):
    broker = os.environ.get("KAFKA_BOOTSTRAP")

    def ask(self, api, **body):
        """The response, or None if the broker closed the connection."""
        name, version = api.split(":")
        frame = self.encode([{"api": name, "version": int(version), "request": body}])
        with socket.create_connection(self.broker.split(":"), timeout=120) as connection:
            connection.sendall(frame)
            with connection.makefile("rb") as stream:
                if not (size := stream.read(4)):
                    return None
                answer = size + stream.read(*struct.unpack(">i", size))
        return self.decode("--response", api, stdin=answer)[0]["response"]

    def until(self, is_ready, api, **body):
        deadline = time.monotonic() + 120
        while not is_ready(response := self.ask(api, **body)):
            self.assertLess(time.monotonic(), deadline, response)
            time.sleep(0.1)
        return response

    def succeed(self, api, **body):
        """Asks again while a leader or a coordinator gets ready."""
        return self.until(lambda response: not error_codes(response), api, **body)

    def refused(self, field, error, api, **body):
        """The broker answers with `error`, and the note on `field` names it."""
        (known,) = objects(self.kwire("describe", "--json", error))
        self.assertEqual(error_codes(self.ask(api, **body)), {known["errorCode"]}, field)
        described = json.loads(self.kwire("describe", "--json", api))["request"]
        for name in field.split("."):
            found = next(each for each in described if each["name"] == name)
            described = found.get("fields")
        self.assertIn(error, found["description"])

    def create(self, name, partitions=1, **more):
        topic = {"name": name, "numPartitions": partitions, "replicationFactor": 1, **more}
        self.succeed("CreateTopics:7", topics=[topic])
        self.offset(name, -1, replicaId=-1)

    def offset(self, topic, timestamp, **more):
        topics = [{"name": topic, "partitions": [{"timestamp": timestamp}]}]
        response = self.succeed("ListOffsets:7", topics=topics, **more)
        return response["topics"][0]["partitions"][0]["offset"]

    def produce(self, topic, partition):
        command = ["kcat", "-b", self.broker, "-P", "-t", topic, "-p", str(partition)]
        subprocess.run(command, input=b"one", check=True, timeout=120)

    def coordinate(self, group):
        self.succeed("FindCoordinator:4", coordinatorKeys=[group])
        self.succeed("OffsetFetch:8", groups=[{"groupId": group}])

    def test_list_offsets_as_replica_0_ignores_read_committed(self):
        self.create("open")
        self.assertEqual(self.offset("open", 0, replicaId=-1), -1)
        command = ["kcat", "-b", self.broker, "-P", "-t", "open", "-X", "transactional.id=open"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as kcat:
            kcat.stdin.write((b"x" * 999 + b"\n") * 20)
            kcat.stdin.flush()
            deadline = time.monotonic() + 120
            while self.offset("open", -1, replicaId=-1) == 0:
                self.assertLess(time.monotonic(), deadline)
            self.assertEqual(self.offset("open", -1, isolationLevel=1, replicaId=-1), 0)
            self.assertGreater(self.offset("open", -1, isolationLevel=1), 0)

    def test_fetch_with_no_room_gives_one_batch(self):
        self.create("sized", partitions=2)
        self.produce("sized", 0)
        self.produce("sized", 1)
        topics = [{"topic": "sized", "partitions": [{"partition": 0}, {"partition": 1}]}]
        (topic,) = self.succeed("Fetch:12", topics=topics)["responses"]
        self.assertEqual([bool(each["records"]) for each in topic["partitions"]], [True, False])

    def test_empty_lists(self):
        self.create("listed")
        self.assertEqual(self.ask("Metadata:12")["topics"], [])
        self.assertNotEqual(self.ask("Metadata:12", topics=None)["topics"], [])
        self.assertNotEqual(self.ask("DescribeTopicPartitions:0")["topics"], [])
        self.assertEqual(self.ask("DescribeLogDirs:4")["results"][0]["topics"], [])
        self.assertNotEqual(self.ask("DescribeLogDirs:4", topics=None)["results"][0]["topics"], [])
        self.assertEqual(self.ask("ElectLeaders:2")["replicaElectionResults"], [])

    def test_metadata_creates_a_topic(self):
        self.ask("Metadata:12", topics=[{"name": "asked"}])
        self.succeed("Metadata:12", topics=[{"name": "asked"}], allowAutoTopicCreation=False)

    def test_topics(self):
        for field, error, topic in [
            ("numPartitions", "INVALID_PARTITIONS", {"replicationFactor": 1}),
            ("replicationFactor", "INVALID_REPLICATION_FACTOR", {"numPartitions": 1}),
        ]:
            self.refused(
                f"topics.{field}", error, "CreateTopics:7", topics=[{"name": "t", **topic}]
            )

        self.create("grown")
        grow, topic = "CreatePartitions:3", {"name": "grown", "count": 2}
        error = "INVALID_REPLICA_ASSIGNMENT"
        self.refused("topics.assignments", error, grow, topics=[topic], **PATIENT)
        self.succeed(grow, topics=[{**topic, "assignments": None}], **PATIENT)
        self.refused("timeoutMs", "REQUEST_TIMED_OUT", grow, topics=[topic])
        self.refused("timeoutMs", "REQUEST_TIMED_OUT", "DeleteTopics:5", topicNames=["grown"])

    def test_transactions(self):
        api = "InitProducerId:4"
        self.refused("transactionalId", "INVALID_REQUEST", api)
        self.succeed(api, transactionalId=None)
        self.refused(
            "transactionTimeoutMs", "INVALID_TRANSACTION_TIMEOUT", api, transactionalId="t"
        )

    def test_committed_offsets(self):
        self.create("read")
        self.coordinate("reader")
        topics = [{"name": "read", "partitions": [{"committedOffset": 7}]}]
        self.succeed("OffsetCommit:8", groupId="reader", topics=topics)
        (group,) = self.ask("OffsetFetch:8", groups=[{"groupId": "reader"}])["groups"]
        self.assertEqual(group["topics"], [])
        (group,) = self.ask("OffsetFetch:8", groups=[{"groupId": "reader", "topics": None}])[
            "groups"
        ]
        self.assertEqual(group["topics"][0]["partitions"][0]["committedOffset"], 7)

    def test_a_classic_group(self):
        self.coordinate("classic")
        join = {
            "groupId": "classic",
            "sessionTimeoutMs": 120_000,
            "rebalanceTimeoutMs": 120_000,
            "protocolType": "sample",
            "protocols": [{"name": "any"}],
        }
        for field, error in [
            ("sessionTimeoutMs", "INVALID_SESSION_TIMEOUT"),
            ("protocolType", "INCONSISTENT_GROUP_PROTOCOL"),
        ]:
            self.refused(field, error, "JoinGroup:3", **without(join, field))
        member = {"groupId": "classic", "memberId": self.ask("JoinGroup:3", **join)["memberId"]}
        self.refused("generationId", "ILLEGAL_GENERATION", "Heartbeat:4", **member)
        self.assertEqual(error_codes(self.ask("LeaveGroup:4", groupId="classic")), set())
        self.assertEqual(error_codes(self.ask("SyncGroup:4", generationId=1, **member)), set())

    def test_a_group_whose_broker_assigns(self):
        self.coordinate("modern")
        api = "ConsumerGroupHeartbeat:1"
        join = {
            "groupId": "modern",
            "memberId": "one",
            "rebalanceTimeoutMs": 1000,
            "subscribedTopicNames": ["none"],
            "topicPartitions": [],
        }
        for field in ("rebalanceTimeoutMs", "topicPartitions"):
            self.refused(field, "INVALID_REQUEST", api, **without(join, field))
        for field in ("instanceId", "rackId"):
            self.refused(field, "INVALID_REQUEST", api, **join, **{field: ""})
        self.succeed(api, **join)

    def test_configs(self):
        self.create("set", configs=[{"name": "retention.ms", "value": "123456789"}])
        resources = [{"resourceType": TOPIC, "resourceName": "set"}]

        def has_override(response):
            return any(each["value"] == "123456789" for each in response["results"][0]["configs"])

        self.until(has_override, "DescribeConfigs:4", resources=resources)
        self.succeed("AlterConfigs:2", resources=resources)
        self.until(
            lambda answer: not has_override(answer), "DescribeConfigs:4", resources=resources
        )
        for api in ("DescribeConfigs:4", "AlterConfigs:2", "IncrementalAlterConfigs:1"):
            self.assertTrue(error_codes(self.ask(api, resources=[{"resourceName": "set"}])), api)

    def test_acls(self):
        numbers = {"resourceType": TOPIC, "operation": 3, "permissionType": 3}
        rule = {"resourceName": "a", "resourcePatternType": 4, "principal": "User:a", "host": "*"}
        rule |= numbers
        for field in numbers:
            self.assertIsNone(self.ask("CreateAcls:3", creations=[without(rule, field)]), field)
        self.succeed("CreateAcls:3", creations=[rule])
        self.until(lambda response: response["resources"], "DescribeAcls:3", **ANY_ACL)

        for field in ("resourceTypeFilter", "operation", "permissionType"):
            self.assertIsNone(self.ask("DescribeAcls:3", **without(ANY_ACL, field)), field)
            self.assertIsNone(self.ask("DeleteAcls:3", filters=[without(ANY_ACL, field)]), field)
        for field in ("resourceNameFilter", "patternTypeFilter", "principalFilter", "hostFilter"):
            self.assertEqual(self.ask("DescribeAcls:3", **without(ANY_ACL, field))["resources"], [])


if __name__ == "__main__":
    if Defaults.broker is None:
        settings = [word for setting in SETTINGS for word in ("--set", setting)]
        broker = [ROOT / "tools/kafka/broker", "run", *settings, "--", sys.executable, "-B"]
        sys.exit(subprocess.call(broker + sys.argv))
    unittest.main()
