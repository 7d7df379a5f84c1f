"""Finds the schemas of what is not a request or a response: internal records and group data."""

from dataclasses import dataclass

from . import jars
from .lock import Lock
from .model import GeneratorError, Message
from .parse import parse_versions
from .pipeline import prepare

History = dict[str, list[jars.Json]]

CONTROL_RECORDS = (
    "LeaderChangeMessage",
    "SnapshotHeaderRecord",
    "SnapshotFooterRecord",
    "KRaftVersionRecord",
    "VotersRecord",
)

# Kafka has no schema files for the user data of its two sticky assignors.
GENERATION = {"name": "Generation", "type": "int32", "default": -1}
PARTITIONS = [
    {"name": "Topic", "type": "string", "versions": "0+", "entityType": "topicName"},
    {"name": "Partitions", "type": "[]int32", "versions": "0+"},
]
PREVIOUS = {"name": "PreviousAssignment", "type": "[]Topic", "versions": "0+", "fields": PARTITIONS}
USER_DATA: list[jars.Json] = [
    {
        "name": "StickyUserData",
        "type": "data",
        "validVersions": "0-1",
        "fields": [PREVIOUS, {**GENERATION, "versions": "1+", "ignorable": True}],
    },
    {
        "name": "CooperativeStickyUserData",
        "type": "data",
        "validVersions": "0",
        "fields": [{**GENERATION, "versions": "0+"}],
    },
]


@dataclass
class RecordType:
    number: int
    kafka_name: str
    key: Message | None
    value: Message


def history_of(artifact: str) -> History:
    """Each schema of a jar by its name, in every release that has it."""
    history: History = {}
    for release in jars.RELEASES:
        if jars.jar_file(release, artifact).exists():
            for schema in jars.read_schemas(release, artifact):
                history.setdefault(schema["name"], []).append(schema)
    return history


def load_client_data(names: tuple[str, ...], lock: Lock) -> list[Message]:
    history = history_of("kafka-clients")
    return [prepare(history[name], lock) for name in names]


def load_user_data(lock: Lock) -> list[Message]:
    return [prepare([schema], lock) for schema in USER_DATA]


def as_typed_key(schema: jars.Json) -> jars.Json:
    """Before 4.0, a key's version served as its type. Now every key has version 0."""
    if "apiKey" in schema:
        return schema
    return {
        **schema,
        "apiKey": max(parse_versions(schema["validVersions"])),
        "validVersions": "0",
        "fields": [{**field, "versions": "0"} for field in schema["fields"]],
    }


def in_order(records: list[RecordType]) -> list[RecordType]:
    if len({record.number for record in records}) != len(records):
        raise GeneratorError(f"two records beside {records[0].kafka_name} have one type")
    return sorted(records, key=lambda record: record.number)


def load_coordinator_records(artifact: str, lock: Lock) -> list[RecordType]:
    history = history_of(artifact)
    records = []
    for name in (name.removesuffix("Key") for name in history if name.endswith("Key")):
        keys = [as_typed_key(schema) for schema in history[f"{name}Key"]]
        if len({key["apiKey"] for key in keys}) != 1:
            raise GeneratorError(f"{name} has changed its type between releases")
        value = prepare(history[f"{name}Value"], lock)
        records.append(RecordType(keys[0]["apiKey"], name, prepare(keys, lock), value))
    return in_order(records)


def load_metadata_records(artifact: str, lock: Lock) -> list[RecordType]:
    """Records with no key, whose value states its type. A jar may hold other schemas too."""
    return in_order(
        [
            RecordType(schemas[-1]["apiKey"], name, None, prepare(schemas, lock))
            for name, schemas in history_of(artifact).items()
            if "apiKey" in schemas[-1]
        ]
    )
