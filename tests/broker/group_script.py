"""Groups and their offsets, as far as one connection can take them without waiting."""

from script import NONE, Script, has_no_error
from wire import Json

MEMBER_ID_REQUIRED = 79
# A subscription of version 0 to no topic.
SUBSCRIPTION = "AAAAAAAA/////w=="


class GroupScript(Script):
    def set_up(self) -> None:
        super().set_up()
        self.classic, self.modern, self.plain = (self.prefix + name for name in "cmp")
        self.member, self.generation = "", -1
        self.anchor = self.create("anchor", 1)
        self.keep_groups(self.classic, self.modern, self.plain)

    def keep_groups(self, *groups: str) -> None:
        """kwire forgets a group at once when it has no member and no offset, and Kafka later."""
        topics = [{"name": self.anchor, "partitions": [{"partitionIndex": 0}]}]
        for group in groups:
            self.ask("OffsetCommit", 8, groupId=group, topics=topics)

    def step(self) -> None:
        offsets = [self.commit, self.commit, self.fetch_offsets, self.delete_offsets]
        members = [self.join, self.sync, self.heartbeat, self.leave, self.consumer_heartbeat]
        self.pick(*offsets, *members, self.describe, self.list_groups, self.delete_groups)()

    def group(self) -> str:
        return self.mostly(self.pick(self.classic, self.modern, self.plain), "", self.prefix + "x")

    def identity(self) -> Json:
        return {
            "groupId": self.mostly(self.classic, self.group()),
            "memberId": self.mostly(self.member, "stranger"),
            "generationId": self.mostly(self.generation, 99),
        }

    def join(self) -> None:
        answer = self.ask(
            "JoinGroup",
            groupId=self.mostly(self.classic, ""),
            sessionTimeoutMs=self.mostly(600_000, 1),
            rebalanceTimeoutMs=600_000,
            memberId=self.mostly(self.member, "stranger"),
            protocolType="consumer",
            protocols=[{"name": "range", "metadata": SUBSCRIPTION}],
        )
        if answer["errorCode"] in (NONE, MEMBER_ID_REQUIRED):
            self.member, self.generation = answer["memberId"], answer["generationId"]

    def sync(self) -> None:
        assignments = [{"memberId": self.member, "assignment": SUBSCRIPTION}]
        protocol = {"protocolType": "consumer", "protocolName": self.mostly("range", "other")}
        self.ask("SyncGroup", **self.identity(), **protocol, assignments=assignments)

    def heartbeat(self) -> None:
        self.ask("Heartbeat", **self.identity())

    def leave(self) -> None:
        member = {"memberId": self.member}
        self.ask("LeaveGroup", groupId=self.classic, **member, members=[member])
        self.member, self.generation = "", -1

    def consumer_heartbeat(self) -> None:
        """None of these is valid. They show that the request reaches its coordinator."""
        common = {"groupId": self.modern, "memberId": "only"}
        self.ask("ConsumerGroupHeartbeat", **common, memberEpoch=self.pick(-1, 0, 7))

    def commit(self) -> None:
        partitions = [
            {
                "partitionIndex": index,
                "committedOffset": self.random.randrange(100),
                "committedLeaderEpoch": self.pick(-1, 0),
                "committedMetadata": self.mostly("note", None, "x" * 5000),
            }
            for index in sorted({self.partition() for _ in self.few()})
        ]
        known = self.identity()
        known["generationIdOrMemberEpoch"] = known.pop("generationId")
        known["groupId"] = self.classic
        who = self.pick(known, {"groupId": self.pick(self.classic, self.modern, self.plain)})
        self.ask(
            "OffsetCommit", **who, topics=[self.named(self.topic()) | {"partitions": partitions}]
        )

    def fetch_offsets(self) -> None:
        topic, indexes = self.topic(), {"partitionIndexes": [0, 1, 7]}
        groups = {self.group() for _ in self.few()}
        topics = self.pick(None, [self.named(topic) | indexes])
        self.ask(
            "OffsetFetch",
            groupId=self.group(),
            topics=topics and [{"name": topic} | indexes],
            groups=[{"groupId": each, "topics": topics} for each in sorted(groups)],
        )

    def delete_offsets(self) -> None:
        topics = [{"name": self.topic(), "partitions": [{"partitionIndex": self.partition()}]}]
        self.ask("OffsetDelete", groupId=self.group(), topics=topics)

    def describe(self) -> None:
        groups = [self.group() for _ in self.few()]
        wants = {"includeAuthorizedOperations": self.pick(False, True)}
        self.ask("DescribeGroups", groups=groups, **wants)
        self.ask("ConsumerGroupDescribe", groupIds=groups, **wants)

    def list_groups(self) -> None:
        states = self.pick([], ["Stable"], ["empty", "nonsense"])
        self.ask("ListGroups", statesFilter=states, typesFilter=self.pick([], ["classic"]))

    def delete_groups(self) -> None:
        answer = self.ask("DeleteGroups", groupsNames=[self.group() for _ in self.few()])
        self.keep_groups(*(each["groupId"] for each in answer["results"] if has_no_error(each)))
