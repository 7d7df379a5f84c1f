"""Real clients lose and repeat nothing when a leader crashes and a coordinator moves."""

import subprocess
import tempfile
import unittest

from clients import ADMIN, FRANZ_GO, JAVA, PATIENCE, kcat_read, output, wait_until
from running_cluster import Cluster


def records(lines, what):
    return sorted(line.split(" ", 1)[1] for line in lines if line.startswith(what))


class ClusterTest(unittest.TestCase):
    flags = ()

    def setUp(self):
        self.cluster = Cluster(self, "--session-timeout-ms", "500", *self.flags)
        self.do = self.cluster.do
        self.do("create-topic t 3")
        # The coordinators' topics need all three brokers when they are made.
        self.do("coordinator group t")
        self.do("coordinator transaction t")

    def launch(self, *command, lines=()):
        """Starts a client, and returns a function that waits for the lines of its output."""
        given, printed = (self.enterContext(tempfile.TemporaryFile("w+")) for _ in range(2))
        given.writelines(f"{line}\n" for line in lines)
        given.seek(0)
        client = self.enterContext(subprocess.Popen(command, stdin=given, stdout=printed))
        self.addCleanup(client.kill)

        def finish():
            self.assertEqual(client.wait(PATIENCE), 0)
            printed.seek(0)
            return printed.read().splitlines()

        return finish

    def lose_an_acknowledgement(self):
        leader = self.do("leader t 0")
        self.do(f"inject Produce broker={leader} response=lost carried-out=true")
        return leader

    def hold_up_the_first_fetches(self):
        """One at each of the two brokers that are left."""
        self.do("inject Fetch delay-ms=1500 times=2")

    def move_the_coordinator_under_a_member(self):
        self.cluster.wait_for_faults_to_hit()
        before = self.do("coordinator group t")
        self.assertNotEqual(self.do("move-coordinator group t"), before)


class Java(ClusterTest):
    client = JAVA
    protocol = ()

    def test_a_leaders_crash_and_a_coordinators_move(self):
        leader = self.lose_an_acknowledgement()
        steps = ["produce", "count=3000", "codec=zstd"]
        for count in (2500, 500):
            steps += ["consume", f"count={count}", *self.protocol]
        finish = self.launch(self.client, self.cluster.servers, "t", *steps)
        self.cluster.wait_for_faults_to_hit()
        self.hold_up_the_first_fetches()
        self.do(f"crash {leader}")
        self.move_the_coordinator_under_a_member()
        lines = finish()
        self.assertEqual(len(records(lines, "produced")), 3000)
        self.assertEqual(records(lines, "consumed"), records(lines, "produced"))
        self.assertEqual(len(kcat_read(self.cluster.servers, "t", "%k")), 3000)


class JavaConsumerProtocol(Java):
    protocol = ("protocol=consumer",)


class FranzGo(Java):
    client = FRANZ_GO


class JavaTransactions(ClusterTest):
    client = JAVA

    def test_a_coordinator_crashes_before_it_answers_a_commit(self):
        coordinator = self.do("coordinator transaction t")
        self.do("inject EndTxn response=lost carried-out=true")
        steps = ["transact", "consume", "count=200"]
        finish = self.launch(self.client, self.cluster.servers, "t", *steps)
        self.cluster.wait_for_faults_to_hit()
        self.do(f"crash {coordinator}")
        lines = finish()
        self.assertEqual(len(records(lines, "committed")), 200)
        self.assertEqual(records(lines, "consumed"), records(lines, "committed"))
        everything = kcat_read(self.cluster.servers, "t", "%k", "read_uncommitted")
        self.assertEqual(len(everything), 300)


class JavaOlderTransactions(JavaTransactions):
    flags = ("--transaction-version", "0")


class FranzGoTransactions(JavaTransactions):
    client = FRANZ_GO


class JavaAdmin(unittest.TestCase):
    def test_topics_records_and_groups(self):
        output(*ADMIN, Cluster(self).servers)


class Librdkafka(ClusterTest):
    values = sorted(f"value-{number}" for number in range(3000))

    def produce(self, *flags):
        lines = [f"{value}:{value}" for value in self.values]
        # Without -E, kcat ends at a broker's disconnection, which librdkafka only reports.
        return self.launch("kcat", "-PEqK:", "-b", self.cluster.servers, "-tt", *flags, lines=lines)

    def test_a_leaders_crash_and_a_coordinators_move(self):
        leader = self.lose_an_acknowledgement()
        finish = self.produce("-Xenable.idempotence=true", "-zlz4")
        self.cluster.wait_for_faults_to_hit()
        self.do(f"crash {leader}")
        finish()
        self.hold_up_the_first_fetches()
        member = ["kcat", "-Eqe", "-b", self.cluster.servers, "-Xauto.offset.reset=earliest"]
        member += ["-Xfetch.wait.max.ms=50", "-Xheartbeat.interval.ms=100", "-G", "t", "t"]
        finish = self.launch(*member)
        self.move_the_coordinator_under_a_member()
        self.assertEqual(sorted(finish()), self.values)
        self.assertEqual(output(*member), [])

    def test_a_transaction_commits_while_its_coordinator_crashes(self):
        coordinator = self.do("coordinator transaction t")
        self.do("inject EndTxn response=lost carried-out=true")
        finish = self.produce("-Xtransactional.id=t")
        self.cluster.wait_for_faults_to_hit()
        self.do(f"crash {coordinator}")
        finish()
        self.do("heal")
        wait_until(lambda: kcat_read(self.cluster.servers, "t", "%s") == self.values)
