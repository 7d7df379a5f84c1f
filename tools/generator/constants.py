"""Names for the numbers that some fields take. The values come from Kafka's own classes."""

from dataclasses import dataclass, field
from pathlib import Path

from . import cpp, jars
from .model import GeneratorError
from .naming import RESERVED

HEADER = "kwire/messages/constants.hpp"


@dataclass(frozen=True)
class Family:
    """One namespace of constants."""

    name: str
    java_class: str  # Below org.apache.kafka.
    comment: str
    type: str = "int8"
    # For a class that is no enum: our name for each of its constants that belongs here.
    chosen: dict[str, str] = field(default_factory=dict)


FAMILIES = [
    Family(
        "isolation",
        "common.IsolationLevel",
        "For `isolation_level` in Fetch and ListOffsets.",
    ),
    Family(
        "replica_id",
        "common.requests.ListOffsetsRequest",
        "For `replica_id` when the sender is no broker. A consumer sees only what is replicated; "
        "a debugging client may ask any replica, and sees its whole log.",
        type="int32",
        chosen={"consumer": "CONSUMER_REPLICA_ID", "debugging": "DEBUGGING_REPLICA_ID"},
    ),
    Family(
        "offset_spec",
        "common.requests.ListOffsetsRequest",
        "For `timestamp` in ListOffsets, in place of a time. `max_timestamp` needs v7. The three "
        "that are about tiered storage need v8, v9 and v11.",
        type="int64",
        chosen={
            "latest": "LATEST_TIMESTAMP",
            "earliest": "EARLIEST_TIMESTAMP",
            "max_timestamp": "MAX_TIMESTAMP",
            "earliest_local": "EARLIEST_LOCAL_TIMESTAMP",
            "latest_tiered": "LATEST_TIERED_TIMESTAMP",
            "earliest_pending_upload": "EARLIEST_PENDING_UPLOAD_TIMESTAMP",
        },
    ),
    Family(
        "session_epoch",
        "common.requests.FetchMetadata",
        "For `session_epoch` in Fetch: `initial` opens a session; `final` closes or avoids one.",
        type="int32",
        chosen={"initial": "INITIAL_EPOCH", "final": "FINAL_EPOCH"},
    ),
    Family(
        "coordinator_type",
        "common.requests.FindCoordinatorRequest$CoordinatorType",
        "For `key_type` in FindCoordinator. A share group's members ask for `group`; `share` finds "
        "where brokers store its state.",
    ),
    Family(
        "member_epoch",
        "common.requests.ConsumerGroupHeartbeatRequest",
        "For `member_epoch` in ConsumerGroupHeartbeat. After `leave_static`, a static member's "
        "partitions wait for it until its session ends.",
        type="int32",
        chosen={
            "join": "JOIN_GROUP_MEMBER_EPOCH",
            "leave": "LEAVE_GROUP_MEMBER_EPOCH",
            "leave_static": "LEAVE_GROUP_STATIC_MEMBER_EPOCH",
        },
    ),
    Family(
        "acknowledge_type",
        "clients.consumer.AcknowledgeType",
        "For `acknowledge_types` in ShareFetch and ShareAcknowledge.",
    ),
    Family("election_type", "common.ElectionType", "For `election_type` in ElectLeaders."),
    Family(
        "endpoint_type", "clients.admin.EndpointType", "For `endpoint_type` in DescribeCluster."
    ),
    Family(
        "config_resource_type",
        "common.config.ConfigResource$Type",
        "For `resource_type` in the config APIs. The numbers of `acl_resource_type` differ.",
    ),
    Family(
        "config_operation",
        "clients.admin.AlterConfigOp$OpType",
        "For `config_operation` in IncrementalAlterConfigs.",
    ),
    Family(
        "config_source",
        "common.requests.DescribeConfigsResponse$ConfigSource",
        "For `config_source` in DescribeConfigs and CreateTopics: where a value was set.",
    ),
    Family(
        "config_type",
        "common.requests.DescribeConfigsResponse$ConfigType",
        "For `config_type` in DescribeConfigs: how to read a setting's text.",
    ),
    Family(
        "acl_resource_type",
        "common.resource.ResourceType",
        "For `resource_type` in the ACL APIs. Configs use `config_resource_type`, whose numbers "
        "differ. `any` is only for filters.",
    ),
    Family(
        "acl_pattern_type",
        "common.resource.PatternType",
        "How an ACL's resource name is compared. `any` and `match` are only for filters.",
    ),
    Family(
        "acl_operation",
        "common.acl.AclOperation",
        "For an ACL's `operation`, and the bit numbers in `authorized_operations`. `any` is only "
        "for filters.",
    ),
    Family(
        "acl_permission_type",
        "common.acl.AclPermissionType",
        "For an ACL's `permission_type`. `any` is only for filters.",
    ),
]

# The value of each constant, by its C++ name.
Values = dict[str, int]


def values_of(family: Family, in_java: dict[str, int]) -> Values:
    if missing := set(family.chosen.values()) - set(in_java):
        raise GeneratorError(f"{family.java_class} has no {', '.join(sorted(missing))}")
    if family.chosen:
        return {ours: in_java[theirs] for ours, theirs in family.chosen.items()}
    # UNKNOWN is what Java makes of a number that it does not know. Nobody should send it.
    names = sorted(set(in_java) - {"UNKNOWN"}, key=lambda name: in_java[name])
    return {
        name.lower() + ("_" if name.lower() in RESERVED else ""): in_java[name] for name in names
    }


def read_values() -> dict[str, Values]:
    """By family. No schema holds these, so a Java program asks the newest release."""
    in_java: dict[str, dict[str, int]] = {family.java_class: {} for family in FAMILIES}
    lister = Path(__file__).parent / "java" / "ListConstants.java"
    rows = jars.output_of(jars.TOOLS / "kafka" / "java", jars.RELEASES[-1], lister, *in_java)
    for java_class, name, value in map(str.split, rows.splitlines()):
        in_java[java_class][name] = int(value)
    return {family.name: values_of(family, in_java[family.java_class]) for family in FAMILIES}


def header(values: dict[str, Values]) -> str:
    body = ["// NOLINTBEGIN(readability-identifier-naming): a keyword takes an underscore.", ""]
    for family in FAMILIES:
        body += [*cpp.comment(family.comment), f"namespace {family.name} {{"]
        body += [
            f"inline constexpr std::{family.type}_t {name} = {value};"
            for name, value in values[family.name].items()
        ]
        body += [f"}}  // namespace {family.name}", ""]
    body.append("// NOLINTEND(readability-identifier-naming)")
    summary = "Names for the numbers that some fields take. Each has the type of its field."
    return cpp.header(summary, ["cstdint", "kwire/core/config.hpp"], body)
