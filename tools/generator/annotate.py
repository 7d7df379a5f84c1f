"""Adds what Kafka's schemas do not say: hosts, topic ids, error codes and credentials."""

from .model import Field, Message, Struct

SECRET_NAMES = {"AuthBytes", "Hmac", "Salt", "SaltedPassword", "StoredKey", "ServerKey"}
# An envelope carries whole requests and responses, whatever those hold.
SECRET_NAMES |= {"RequestData", "ResponseData"}

HOST_NAMES = {"Host": "Port", "HostName": "Port", "V0Host": "V0Port"}


def is_secret(message: Message, struct: Struct, field: Field) -> bool:
    """Any config may be a password, and a request does not say which."""
    holds_configs = "Config" in message.kafka_name or "Config" in struct.kafka_name
    is_config_value = holds_configs and field.kafka_name == "Value" and field.type == "string"
    return is_config_value or field.kafka_name in SECRET_NAMES


def entity_by_name(message: Message, field: Field) -> str:
    # Some requests leave their group unmarked, and a proxy that renames groups would miss them.
    if message.kind == "request" and field.kafka_name == "GroupId":
        return "group_id"
    if field.type == "int16" and field.kafka_name.endswith("ErrorCode"):
        return "error_code"
    if field.type == "int16" and field.kafka_name == "ApiKey":
        return "api_key"
    if field.type == "uuid" and field.kafka_name == "TopicId":
        return "topic_id"
    return field.entity


def mark_listeners(struct: Struct) -> None:
    """An ACL's host has no port beside it, and so is left alone."""
    for host_name, port_name in HOST_NAMES.items():
        host, port = struct.field_named(host_name), struct.field_named(port_name)
        if host and port:
            host.entity, port.entity = "host", "port"


def mark_replaced_topic_name(struct: Struct, message: Message) -> None:
    topic_id = next((each for each in struct.fields if each.entity == "topic_id"), None)
    for field in struct.fields:
        is_name = field.entity == "topic_name" and not field.is_array
        if topic_id and is_name and max(field.versions) < max(message.versions):
            field.replaced_by = topic_id.kafka_name


def annotate(message: Message) -> None:
    for struct in message.root.inner_first():
        for field in struct.fields:
            field.entity = entity_by_name(message, field)
            field.secret = is_secret(message, struct, field)
        # The endpoints in the streams protocol are the application's own, not Kafka's.
        if not message.kafka_name.startswith("Streams"):
            mark_listeners(struct)
        mark_replaced_topic_name(struct, message)
