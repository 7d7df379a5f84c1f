"""C++ names for Kafka's messages, structs and fields."""

import re

from .model import Field, GeneratorError, Message, Struct

# A member with one of these names gets an underscore after it.
RESERVED = {
    *("auto", "bool", "case", "char", "class", "const", "default", "delete", "double", "enum"),
    *("errno", "explicit", "export", "float", "form", "friend", "inline", "int", "linux", "long"),
    *("major", "minor", "namespace", "new", "operator", "private", "protected", "public"),
    *("register", "requires", "return", "short", "signed", "static", "struct", "switch"),
    *("template", "this", "union", "unix", "unknown_tags", "using", "uuid", "virtual", "void"),
}

# What one element of such an array is called, where dropping the plural would not say.
ELEMENT_NAMES = {
    "forgotten_topics_data": "forgotten_topic",
    "new_isr_with_epochs": "isr_member",
    "partition_data": "partition",
    "partition_responses": "partition",
    "results_by_partition": "partition",
    "results_by_transaction": "transaction",
    "topic_data": "topic",
    "partitions_by_user_endpoint": "endpoint_partitions",
}


def snake_case(name: str) -> str:
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()
    return words.replace("k_raft", "kraft")


def singular(name: str) -> str:
    for plural, one in (("ies", "y"), ("ches", "ch"), ("status", "status"), ("s", "")):
        if name.endswith(plural):
            return name.removesuffix(plural) + one
    return name


def element_name(field: Field) -> str:
    assert field.struct is not None
    name = snake_case(field.kafka_name)
    if name == "responses":
        is_topic = any(each.entity.startswith("topic_") for each in field.struct.fields)
        return "topic" if is_topic else "result"
    return ELEMENT_NAMES.get(name, singular(name) if field.is_array else name)


def name_structs(message: Message) -> None:
    """A struct is named for its message and its field, and its parents too if that is ambiguous."""
    message.root.name = snake_case(message.kafka_name)
    paths: dict[Struct, list[list[str]]] = {}
    for path in message.root.paths():
        if path[-1].struct:
            paths.setdefault(path[-1].struct, []).append([element_name(each) for each in path])

    words: dict[Struct, list[str]] = {}
    for struct, ways in paths.items():
        if len({way[-1] for way in ways}) == 1:
            words[struct] = min(ways, key=len)
        else:  # Shared by fields of different names, so Kafka's name for it says more.
            prefix = re.sub("(Request|Response)$", r"(\1)?", message.kafka_name)
            words[struct] = [snake_case(re.sub(f"^{prefix}", "", struct.kafka_name))]

    for struct, own in words.items():
        others = [theirs for other, theirs in words.items() if other is not struct]
        length = 1
        while length < len(own) and any(theirs[-length:] == own[-length:] for theirs in others):
            length += 1
        struct.name = "_".join([message.root.name, *own[-length:]])


def assign_names(message: Message) -> None:
    name_structs(message)
    structs = message.root.inner_first()
    if len({struct.name for struct in structs}) != len(structs):
        raise GeneratorError(f"two structs of {message.kafka_name} would have one name")
    for struct in structs:
        for field in struct.fields:
            name = snake_case(field.kafka_name) + field.suffix
            field.member = f"{name}_" if name in RESERVED else name
