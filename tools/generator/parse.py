"""Turns one of Kafka's schemas into a Message."""

from .jars import Json
from .model import Field, GeneratorError, Message, Struct, Versions
from .naming import snake_case

TYPES = {"int8", "int16", "uint16", "int32", "uint32", "int64", "float64", "uuid"}
TYPES |= {"string", "bytes", "records"}

# A key outside these may change the wire, so it stops the generator until it is understood.
MESSAGE_KEYS = {"name", "type", "apiKey", "validVersions", "flexibleVersions", "fields"}
MESSAGE_KEYS |= {"commonStructs", "latestVersionUnstable", "listeners", "deprecatedVersions"}
FIELD_KEYS = {"name", "type", "versions", "nullableVersions", "taggedVersions", "tag", "default"}
FIELD_KEYS |= {"ignorable", "entityType", "fields", "about", "mapKey", "zeroCopy"}

OPEN_END = 999


def parse_versions(text: str) -> Versions:
    if text == "none":
        return frozenset()
    if text.endswith("+"):
        return frozenset(range(int(text[:-1]), OPEN_END))
    first, _, last = text.partition("-")
    return frozenset(range(int(first), int(last or first) + 1))


def is_true(value: object) -> bool:
    """Schemas sometimes quote their booleans."""
    return str(value).lower() == "true"


def require_known_keys(schema: Json, known: set[str]) -> None:
    if unknown := sorted(schema.keys() - known):
        raise GeneratorError(f"{schema['name']} has keys that are new to the generator: {unknown}")


def parse_default(schema: Json) -> int | None:
    text = str(schema.get("default", "")).lower()
    if text == "null":
        return None
    if text in ("", "none", "false", "true"):  # To Kafka, an unquoted null names no default.
        return int(text == "true")
    if "int" not in schema["type"]:
        raise GeneratorError(f"{schema['name']}: a {schema['type']} cannot default to {text!r}")
    return int(text, 0)


class MessageParser:
    def __init__(self, schema: Json) -> None:
        require_known_keys(schema, MESSAGE_KEYS)
        self.schema = schema
        self.versions = parse_versions(schema["validVersions"])
        self.common = {each["name"]: each["fields"] for each in schema.get("commonStructs", [])}
        self.structs: dict[str, Struct] = {}

    def message(self) -> Message:
        schema = self.schema
        return Message(
            root=Struct(schema["name"], [self.field(each) for each in schema.get("fields", [])]),
            kind=schema["type"],
            key=schema.get("apiKey"),
            versions=self.versions,
            flexible=self.within(schema.get("flexibleVersions", "none")),
            unstable=is_true(schema.get("latestVersionUnstable")),
        )

    def within(self, text: str) -> Versions:
        return parse_versions(text) & self.versions

    def struct(self, name: str, owner: Json) -> Struct:
        if name not in self.structs:
            fields = owner.get("fields") or self.common[name]
            self.structs[name] = Struct(name, [self.field(each) for each in fields])
        return self.structs[name]

    def field(self, schema: Json) -> Field:
        require_known_keys(schema, FIELD_KEYS)
        element = schema["type"].removeprefix("[]")
        versions = self.within(schema.get("versions") or schema["taggedVersions"])
        parsed = Field(
            kafka_name=schema["name"],
            type="boolean" if element == "bool" else element,
            is_array=schema["type"].startswith("[]"),
            versions=versions,
            nullable=self.within(schema.get("nullableVersions", "none")) & versions,
            default=parse_default(schema),
            ignorable=is_true(schema.get("ignorable")),
            entity=snake_case(schema.get("entityType", "none")),
        )
        if "tag" in schema:
            parsed.tag = int(schema["tag"])
            if self.within(schema["taggedVersions"]) != versions:
                raise GeneratorError(f"{schema['name']} is tagged in only some of its versions")
        if element != "bool" and element not in TYPES:
            parsed.type = "structure"
            parsed.struct = self.struct(element, schema)
        return parsed


def parse_message(schema: Json) -> Message:
    return MessageParser(schema).message()
