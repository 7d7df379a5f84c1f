"""On the directories of killed brokers, each answer is the one that their Admin API last gave."""

import json
import os
import secrets
import subprocess
import unittest
from pathlib import Path

from command import ROOT, CommandTest, objects

KAFKA = ROOT / "tools" / "kafka"
QUESTIONS = (
    "metadata",
    "groups",
    "groups --list",
    "groups --members",
    "groups --share",
    "transactions",
    "transactions --list",
)
SETTINGS = (
    "log.cleaner.backoff.ms=100",
    "log.index.size.max.bytes=4096",
    "metadata.log.max.record.bytes.between.snapshots=4096",
    "transaction.partition.verification.enable=false",  # So that a transaction can hang.
    "authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer",
    "super.users=User:ANONYMOUS;User:owner",
    "sasl.enabled.mechanisms=PLAIN",
    # Nothing may change by itself between the answers and the kill.
    "auto.leader.rebalance.enable=false",
    "broker.session.timeout.ms=120000",
    "replica.lag.time.max.ms=120000",
    "controller.quorum.fetch.timeout.ms=10000",
    *(
        f"group.{kind}.{bound}session.timeout.ms=600000"
        for kind in ("consumer", "share", "streams")
        for bound in ("", "max.")
    ),
)
EVERY_RELEASE = {"cluster", "broker", "controller", "feature", "topic", "partition", "config"}
EVERY_RELEASE |= {"acl", "quota", "scramCredential", "delegationToken", "group", "member", "offset"}
EVERY_RELEASE |= {"transaction", "transactionalId"}


def spelled(line, keys):
    if line["type"] == "member" and "held" not in line:
        held = (f"{each['topic']}-{n}" for each in line["assignment"] for n in each["partitions"])
        line = line | {"held": sorted(held)}
    return json.dumps({key: line[key] for key in keys}, sort_keys=True)


class Incident(CommandTest):
    def kill_after_incident(self, release, nodes, with_preview=False):
        """Returns the answers of the Admin API, and the directories."""
        cluster = self.folder / "cluster"
        password = secrets.token_hex(8)
        settings = (
            *SETTINGS,
            f"delegation.token.secret.key={secrets.token_hex(16)}",
            "listener.name.sasl_plaintext.plain.sasl.jaas.config=org.apache.kafka.common.security"
            f'.plain.PlainLoginModule required user_owner="{password}";',
        )
        if with_preview:
            settings += ("group.coordinator.rebalance.protocols=classic,consumer",)
        start = [KAFKA / "broker", "start", cluster, f"--release={release}", f"--nodes={nodes}"]
        start += ["--listener=SASL_PLAINTEXT", *(f"--set={line}" for line in settings)]
        stop = [KAFKA / "broker", "stop", cluster]
        subprocess.run(start, check=True, stdout=subprocess.DEVNULL)
        try:
            variables = json.loads((cluster / "plan.json").read_text())["variables"]
            java = [KAFKA / "java", "newest", Path(__file__).with_name("incident"), release]
            if nodes == 3:
                java += [*stop, "--node=3"]
            environment = os.environ | variables | {"OWNER_PASSWORD": password}
            if with_preview:
                environment["HAS_CONSUMER_PROTOCOL"] = "1"
            answers = objects(subprocess.check_output(java, env=environment))
        finally:
            subprocess.run([*stop, "--kill"], check=True)
        return answers, [cluster / f"data-{node}" for node in range(nodes, 0, -1)]

    def assert_same(self, answers, directories):
        lines = []
        for question in QUESTIONS:
            lines += objects(self.kwire(*question.split(), "--json", *directories))
            self.assertNotIn("incomplete", self.errors)
        for kind, keys in {answer["type"]: list(answer) for answer in answers}.items():
            with self.subTest(kind):
                self.assertEqual(
                    sorted(spelled(line, keys) for line in lines if line["type"] == kind),
                    sorted(spelled(line, keys) for line in answers if line["type"] == kind),
                )
        hanging = [answer["hanging"] for answer in answers if answer["type"] == "transaction"]
        self.assertEqual(hanging.count(True), 2)
        self.assertGreaterEqual(hanging.count(False), 3)
        print(len(answers), "answers compared")

    def test_three_brokers_of_the_newest_release_of_which_one_stopped_earlier(self):
        answers, directories = self.kill_after_incident("newest", 3)
        self.assertEqual({answer["type"] for answer in answers}, EVERY_RELEASE | {"shareOffset"})
        types = {answer["groupType"] for answer in answers if answer["type"] == "group"}
        self.assertEqual(types, {"classic", "consumer", "share", "streams"})
        self.assert_same(answers, directories)
        self.kwire("groups", *directories)
        self.assertRegex(self.errors, "strict-0, strict-1: the last records are past the high")
        self.kwire("groups", directories[0])
        self.assertIn("too few of the voters' directories", self.errors)

    def test_one_broker_of_the_legacy_release(self):
        answers, directories = self.kill_after_incident("legacy", 1)
        self.assertEqual({answer["type"] for answer in answers}, EVERY_RELEASE)
        self.assert_same(answers, directories)

    def test_the_preview_of_the_consumer_protocol_which_has_another_coordinator(self):
        answers, directories = self.kill_after_incident("legacy", 1, with_preview=True)
        types = {answer["groupType"] for answer in answers if answer["type"] == "group"}
        self.assertEqual(types, {"classic", "consumer"})
        self.assert_same(answers, directories)


if __name__ == "__main__":
    unittest.main()
