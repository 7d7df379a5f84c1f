"""What the generator knows about a message, whichever Kafka releases it came from."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

Versions = frozenset[int]


class GeneratorError(Exception):
    """The schemas need a decision from a person, or cannot be carried by the codec."""


@dataclass
class Field:
    """A field. Its sets of versions are subsets of its message's."""

    kafka_name: str
    type: str  # Of the element, for an array: "int32", "string", ... or "structure".
    versions: Versions
    is_array: bool = False
    nullable: Versions = frozenset()
    tag: int | None = None
    default: int | None = 0  # None is null. For strings, arrays and structs, 0 is empty.
    ignorable: bool = False
    entity: str = "none"
    struct: Struct | None = None
    secret: bool = False
    replaced_by: str | None = None  # The Kafka name of the id that took a topic name's place.
    member: str = ""
    suffix: str = ""  # Ends the name of a sibling, which shares its Kafka name with another member.
    note: str = ""  # What it means, from field_notes.toml.
    has_constants: bool = False  # Its note names some of constants.py.

    @property
    def json_name(self) -> str:
        return self.kafka_name[0].lower() + self.kafka_name[1:]


@dataclass(eq=False)
class Struct:
    """Several fields of one message may share a struct."""

    kafka_name: str
    fields: list[Field]
    name: str = ""
    member_order: list[str] = field(default_factory=list)

    def field_named(self, kafka_name: str) -> Field | None:
        return next((each for each in self.fields if each.kafka_name == kafka_name), None)

    def inner_first(self) -> list[Struct]:
        """This struct and all below it, once each, in an order that C++ can declare."""
        inner = [s for each in self.fields if each.struct for s in each.struct.inner_first()]
        return list(dict.fromkeys([*inner, self]))

    def paths(self) -> Iterator[tuple[Field, ...]]:
        """The way to every field below this struct, parents first."""
        for each in self.fields:
            yield (each,)
            if each.struct:
                yield from ((each, *path) for path in each.struct.paths())


@dataclass
class Message:
    root: Struct
    kind: str  # The schema's "type": "request", "response", "data", ...
    key: int | None
    versions: Versions
    flexible: Versions
    unstable: bool = False  # Brokers hide the highest version by default.
    dropped: Versions = frozenset()  # Those of its versions that the newest release lacks.

    @property
    def kafka_name(self) -> str:
        return self.root.kafka_name


@dataclass
class Api:
    key: int
    request: Message
    response: Message

    @property
    def kafka_name(self) -> str:
        return self.request.kafka_name.removesuffix("Request")

    def structs(self) -> list[Struct]:
        return self.request.root.inner_first() + self.response.root.inner_first()
