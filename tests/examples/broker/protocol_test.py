"""What kwire-broker has in common with Kafka. Under tools/kafka/broker, Kafka is tested."""

import os

from clients import array, string, wait_until
from harness import NOW, BrokerTest, batch, pack, stored

OUT_OF_RANGE, CORRUPT, UNKNOWN_PARTITION, METADATA_TOO_LARGE, INVALID_TOPIC = 1, 2, 3, 12, 17
INVALID_ACKS, ILLEGAL_GENERATION, INCONSISTENT_PROTOCOL, INVALID_GROUP = 21, 22, 23, 24
UNKNOWN_MEMBER, INVALID_SESSION, REBALANCING, TOPIC_EXISTS, INVALID_PARTITIONS = 25, 26, 27, 36, 37
INVALID_REPLICAS, OUT_OF_ORDER, OLD_EPOCH, GROUP_NOT_EMPTY, NO_GROUP = 38, 45, 47, 68, 69
INVALID_REQUEST, UNKNOWN_EPOCH, ID_REQUIRED, FENCED = 42, 75, 79, 82
FOR_EVER = 2**31 - 1


class ProtocolTest(BrokerTest):
    def setUp(self):
        if "KAFKA_CLUSTER" in os.environ:
            self.port = int(os.environ["KAFKA_BOOTSTRAP"].split(":")[1])
            self.client = self.connect()
        else:
            self.client = self.start()
            self.addCleanup(self.broker.stop)
        self.name = self._testMethodName
        self.assertEqual(self.client.create(self.name), 0)
        wait_until(lambda: self.client.offset_at(self.name, -1) == (0, 0))


class Records(ProtocolTest):
    def test_topics(self):
        self.assertEqual(self.client.create(self.name), TOPIC_EXISTS)
        self.assertEqual(self.client.create(self.name.replace("_", ".")), INVALID_TOPIC)
        self.assertEqual(self.client.create("none", partitions=0), INVALID_PARTITIONS)
        self.assertEqual(self.client.create("two", replicas=2), INVALID_REPLICAS)
        self.assertEqual(self.client.metadata("../outside"), (INVALID_TOPIC, 0))
        wait_until(lambda: self.client.metadata("on-first-use") == (0, 1))

    def test_fetch_gives_whole_batches_as_they_were_sent(self):
        first, second = batch(b"first"), batch(b"second")
        self.assertEqual(self.client.produce(self.name, first), (0, 0))
        self.assertEqual(self.client.produce(self.name, second), (0, 1))
        self.assertEqual(self.client.fetch(self.name, 0), (0, 2, first + stored(second, 1)))
        self.assertEqual(self.client.fetch(self.name, 0, most=1), (0, 2, first))
        self.assertEqual(self.client.fetch(self.name, 2, wait=20), (0, 2, b""))
        self.assertEqual(self.client.fetch(self.name, 3, wait=FOR_EVER)[0], OUT_OF_RANGE)
        self.assertEqual(self.client.fetch("missing", 0, wait=FOR_EVER)[0], UNKNOWN_PARTITION)

    def test_zstd_is_served_to_an_old_fetch(self):
        """Kafka refuses only for a topic whose own compression.type is zstd."""
        sent = batch(b"value", is_zstd=True)
        self.assertEqual(self.client.produce(self.name, sent, version=7), (0, 0))
        self.assertEqual(self.client.fetch(self.name, 0), (0, 1, sent))

    def test_bad_records_are_refused(self):
        good = batch(b"value")
        self.assertEqual(self.client.produce(self.name, good[:-2] + b"x\0"), (CORRUPT, -1))
        self.assertEqual(self.client.produce(self.name, good, acks=2), (INVALID_ACKS, -1))
        self.assertEqual(self.client.produce(self.name, good, partition=1), (UNKNOWN_PARTITION, -1))
        self.assertEqual(
            self.client.send_produce(self.name, good, 0).produce(self.name, good), (0, 1)
        )
        self.assertTrue(self.client.send_produce(self.name, good, 0, partition=1).is_closed())

    def test_fetch_waits_and_holds_back_later_responses(self):
        one = batch(b"value")
        self.client.send_fetch(self.name, 0, wait=FOR_EVER, least=2 * len(one))
        self.client.send_fetch(self.name, 1)
        other = self.connect()
        self.assertEqual([other.produce(self.name, one) for _ in range(2)], [(0, 0), (0, 1)])
        self.assertEqual(self.client.fetched(), (0, 2, one + stored(one, 1)))
        self.assertEqual(self.client.fetched(), (0, 2, stored(one, 1)))

    def test_offsets_by_time(self):
        for age in (30, 10, 20):
            self.client.produce(self.name, batch(b"value", NOW - age))
        expected = {-2: 0, -1: 3, 0: 0, NOW - 30: 0, NOW - 20: 1, NOW - 10: 1, NOW - 9: -1}
        for timestamp, offset in expected.items():
            self.assertEqual(self.client.offset_at(self.name, timestamp), (0, offset), timestamp)

    def test_idempotence(self):
        wait_until(lambda: self.client.producer_id() >= 0)
        producer = self.client.producer_id()
        for epoch, sequence, outcome in [
            (0, 0, (0, 0)),
            (0, 1, (0, 1)),
            (0, 0, (0, 0)),
            (0, 3, (OUT_OF_ORDER, -1)),
            (1, 0, (0, 2)),
            (0, 2, (OLD_EPOCH, -1)),
        ]:
            records = batch(b"value", producer=(producer, epoch, sequence))
            self.assertEqual(self.client.produce(self.name, records), outcome)

    def test_the_first_leader_epoch(self):
        topic, client = self.name, self.client
        self.assertEqual(client.leader_epoch(topic), 0)
        self.assertEqual(client.end_of_epoch(topic, 0), (0, 0, 0))
        client.produce(topic, batch(b"value"))
        self.assertEqual(client.end_of_epoch(topic, 0, current=0), (0, 0, 1))
        self.assertEqual(client.end_of_epoch(topic, 1), (0, -1, -1))
        self.assertEqual(client.end_of_epoch(topic, -1), (0, -1, -1))
        self.assertEqual(client.end_of_epoch(topic, 0, current=1), (UNKNOWN_EPOCH, -1, -1))
        self.assertEqual(client.end_of_epoch("missing", 0), (UNKNOWN_PARTITION, -1, -1))
        self.assertEqual(client.divergence(topic, 1, 0), (0, None))
        self.assertEqual(client.divergence(topic, 2, 0), (0, (0, 1)))
        self.assertEqual(client.divergence(topic, 2, -1), (OUT_OF_RANGE, None))
        self.assertEqual(client.divergence(topic, 1, 1), (OUT_OF_RANGE, None))
        self.assertEqual(client.divergence(topic, 1, 0, current=1), (UNKNOWN_EPOCH, None))


class Repeats(ProtocolTest):
    def test_produce_keeps_the_last_entry(self):
        first, last = batch(b"first"), batch(b"last")
        self.assertEqual(self.client.produce_many(self.name, [(0, first), (0, last)]), [(0, 0, 0)])
        self.assertEqual(self.client.fetch(self.name, 0), (0, 1, last))

    def test_fetch_keeps_the_last_entry(self):
        one = batch(b"value")
        self.client.produce(self.name, one), self.client.produce(self.name, one)
        self.client.send_fetch_many(self.name, [(0, 0), (0, 9), (0, 1)])
        self.assertEqual(self.client.fetched_many(), [(0, 0, stored(one, 1))])

    def test_a_waiting_fetch_counts_a_partition_once(self):
        one = batch(b"value")
        self.client.produce(self.name, one)
        self.client.send_fetch_many(self.name, [(0, 0)] * 100_000, FOR_EVER, least=3 * len(one))
        other = self.connect()
        other.produce(self.name, one), other.produce(self.name, one)
        self.assertEqual(
            self.client.fetched_many(), [(0, 0, one + stored(one, 1) + stored(one, 2))]
        )

    def test_list_offsets_refuses_that_partition(self):
        found = self.client.offsets_at(self.name, [(0, NOW), (1, NOW), (0, -1)])
        if "KAFKA_CLUSTER" in os.environ:
            found = set(found)  # Kafka 3.9 refuses each entry, and 4.4 the partition once.
        self.assertCountEqual(found, [(0, INVALID_REQUEST, -1), (1, UNKNOWN_PARTITION, -1)])

    def test_delete_records_keeps_the_last_entry(self):
        for _ in range(3):
            self.client.produce(self.name, batch(b"value"))
        self.assertEqual(self.client.delete_records(self.name, 3, 1), (1, 0))

    def test_create_topics_refuses_that_topic(self):
        twice = string("twice") + pack("ih", 1, 1) + array() + array()
        reply = self.client.send(19, 2, array(twice, twice) + pack("ib", 60_000, 0)).reply()
        answer = reply.numbers("ii")[1], reply.string(), reply.number("h")
        self.assertEqual(answer, (1, "twice", INVALID_REQUEST))
        self.assertEqual(self.client.create("twice"), 0)

    def test_metadata_describes_a_topic_once(self):
        once = self.client.send(3, 1, array(string(self.name))).reply()
        thrice = self.client.send(3, 1, array(*[string(self.name)] * 3)).reply()
        self.assertEqual(thrice.take(), once.take())


class Groups(ProtocolTest):
    def setUp(self):
        super().setUp()

        def is_ready():
            self.client.send(10, 0, string(self.name)).reply()
            return self.client.leave(self.name, "nobody") == UNKNOWN_MEMBER

        wait_until(is_ready)

    def new_id(self):
        code, _, _, _, member, _ = self.client.join(self.name)
        self.assertEqual(code, ID_REQUIRED)
        self.assertRegex(member, r"^test-[-0-9a-f]{36}$")
        return member

    def test_a_rebalance(self):
        group, one, two = self.name, self.client, self.connect()
        a = self.new_id()
        self.assertEqual(one.join(group, a), (0, 1, "range", a, a, {a}))
        self.assertEqual(one.commit(group, 1, group, 1, a), REBALANCING)
        self.assertEqual(one.send_sync(group, 1, a, shares={a: b"all"}).synced(), (0, b"all"))
        self.assertEqual(one.join(group, protocols=["other"])[0], INCONSISTENT_PROTOCOL)

        b = self.new_id()
        two.send_join(group, b, protocols=["other", "range"])
        wait_until(lambda: one.heartbeat(group, 1, a) == REBALANCING)
        self.assertEqual(one.commit(group, 2, group, 1, a), 0)
        self.assertEqual(one.send_sync(group, 1, a).synced()[0], REBALANCING)
        self.assertEqual(one.join(group, a), (0, 2, "range", a, a, {a, b}))
        self.assertEqual(two.joined(), (0, 2, "range", a, b, set()))
        two.send_sync(group, 2, b)
        self.assertEqual(one.send_sync(group, 2, a, shares={b: b"all"}).synced(), (0, b""))
        self.assertEqual(two.synced(), (0, b"all"))

        self.assertEqual(two.join(group, b, protocols=["other", "range"])[:2], (0, 2))
        self.assertEqual(one.heartbeat(group, 1, a), ILLEGAL_GENERATION)
        self.assertEqual(one.commit(group, 3, group, 1, a), ILLEGAL_GENERATION)
        self.assertEqual(one.commit(group, 3, group, -1, ""), UNKNOWN_MEMBER)
        self.assertEqual(one.committed(group, group), 2)
        self.assertEqual(one.delete_group(group), GROUP_NOT_EMPTY)
        self.assertEqual(one.leave(group, a), 0)
        self.assertEqual(one.heartbeat(group, 2, a), UNKNOWN_MEMBER)
        self.assertEqual(
            two.join(group, b, protocols=["other", "range"]), (0, 3, "other", b, b, {b})
        )

    def test_a_static_member_returns(self):
        group, client = self.name, self.client
        code, generation, _, _, old, _ = client.join(group, instance="one")
        self.assertEqual((code, generation), (0, 1))
        self.assertEqual(
            client.send_sync(group, 1, old, "one", shares={old: b"all"}).synced()[0], 0
        )
        code, generation, _, leader, new, members = client.join(group, instance="one")
        self.assertEqual((code, generation, leader, members), (0, 1, old, set()))
        self.assertEqual(client.send_sync(group, 1, new, "one").synced(), (0, b"all"))
        self.assertEqual(client.heartbeat(group, 1, old, "one"), FENCED)
        self.assertEqual(client.commit(group, 1, group, 1, old, "one"), FENCED)
        self.assertEqual(client.join(group, old, "one")[0], FENCED)
        self.assertEqual(client.heartbeat(group, 1, new, "two"), UNKNOWN_MEMBER)

    def test_bad_joins(self):
        self.assertEqual(self.client.join("")[0], INVALID_GROUP)
        self.assertEqual(self.client.join(self.name, session=5999)[0], INVALID_SESSION)
        self.assertEqual(self.client.join(self.name, "stranger")[0], UNKNOWN_MEMBER)
        self.assertEqual(self.client.join(self.name, protocols=[])[0], INCONSISTENT_PROTOCOL)

    def test_offsets_without_members(self):
        group, client = self.name, self.client
        self.assertEqual(client.commit(group, 7, group, 4, "stranger"), ILLEGAL_GENERATION)
        self.assertEqual(client.delete_group(group), NO_GROUP)
        self.assertEqual(client.commit(group, 7, group, -1, "", note="n" * 4096), 0)
        self.assertEqual(
            client.commit(group, 8, group, -1, "", note="n" * 4097), METADATA_TOO_LARGE
        )
        self.assertEqual(client.commit("missing", 8, group, -1, ""), UNKNOWN_PARTITION)
        self.assertEqual(client.committed(group, group), 7)
        self.assertEqual(client.produce("__consumer_offsets", batch(b""))[0], INVALID_TOPIC)
        self.assertEqual(client.delete_group(group), 0)
        self.assertEqual(client.committed(group, group), -1)
