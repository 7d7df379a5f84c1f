"""Writes include/kwire/state/, and the bodies of KRaft's control records."""

from . import cpp, emit_structs, load_state
from .load_state import RecordType
from .lock import Lock
from .model import Message

# A message, and more lines for its table.
Entry = tuple[Message, list[str]]

COORDINATORS = {
    "consumer_offsets": ("kafka-group-coordinator", "committed offsets, and every kind of group"),
    "transaction_state": ("kafka-transaction-coordinator", "how far each transaction has come"),
    "share_group_state": ("kafka-share-coordinator", "what share groups have delivered"),
}
KEYLESS_TOPICS = {
    "cluster_metadata": ("kafka-metadata", "all that KRaft knows"),
    "remote_log_metadata": ("kafka-storage", "which segments are in tiered storage"),
}


def versioned(how: str) -> str:
    return f"  static constexpr versioning versioned = versioning::{how};"


def header(summary: str, include: str, entries: list[Entry], last: list[str]) -> str:
    body = [line for message, _ in entries for line in emit_structs.definitions(message)]
    tables = [line for message, extra in entries for line in emit_structs.tables(message, extra)]
    includes = sorted(["cstdint", "kwire/schema/codec.hpp", include])
    return cpp.header(summary, includes, body + emit_structs.in_detail(tables + last))


def info_of(message: Message | None) -> str:
    return f"&schema<basic_{message.root.name}>::info" if message else "nullptr"


def topic_header(topic: str, contents: str, records: list[RecordType]) -> str:
    entries: list[Entry] = []
    table = [f"inline constexpr internal_record_schema {topic}_records[] = {{"]
    for record in records:
        number = f"  static constexpr std::int16_t record_type = {record.number};"
        entries += [(record.key, [number])] if record.key else []
        entries += [
            (record.value, [number, versioned("prefix" if record.key else "metadata_frame")])
        ]
        row = [str(record.number), f'"{record.kafka_name}"']
        table += cpp.wrapped(
            "    {", [*row, *map(info_of, (record.key, record.value))], "},", " " * 5
        )
    table += ["};", "", "template <template <class...> class List>"]
    names = [message.root.name for message, _ in entries]
    table += cpp.wrapped(f"using {topic}_structs = List<", names, ">;", "    ")
    summary = f"The records of __{topic}: {contents}."
    return header(summary, "kwire/state/record_type.hpp", entries, [*table, ""])


def consumer_protocol(lock: Lock) -> str:
    names = ("ConsumerProtocolSubscription", "ConsumerProtocolAssignment")
    subscription, assignment = load_state.load_client_data(names, lock)
    entries: list[Entry] = [
        (subscription, [versioned("open_prefix")]),
        (assignment, [versioned("optional_prefix")]),
    ]
    entries += [(message, []) for message in load_state.load_user_data(lock)]
    summary = "The structs of kwire/state/consumer_protocol.hpp."
    return header(summary, "kwire/messages/versioned.hpp", entries, [])


def control_records(lock: Lock) -> str:
    messages = load_state.load_client_data(load_state.CONTROL_RECORDS, lock)
    entries = [(message, [versioned("first_field")]) for message in messages]
    summary = "The values of KRaft's control records."
    return header(summary, "kwire/messages/versioned.hpp", entries, [])


def headers(lock: Lock) -> dict[str, str]:
    """The text of each header, by its path below include/kwire."""
    files = {
        "messages/kraft_control.hpp": control_records(lock),
        "state/consumer_protocol_structs.hpp": consumer_protocol(lock),
    }
    for topic, (artifact, contents) in KEYLESS_TOPICS.items():
        records = load_state.load_metadata_records(artifact, lock)
        files[f"state/{topic}.hpp"] = topic_header(topic, contents, records)
    for topic, (artifact, contents) in COORDINATORS.items():
        records = load_state.load_coordinator_records(artifact, lock)
        files[f"state/{topic}.hpp"] = topic_header(topic, contents, records)
    return files
