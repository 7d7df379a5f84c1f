"""Checks what the codec takes for granted about every schema."""

from .model import Field, GeneratorError, Message, Struct, Versions

MAX_TAG = 31  # Known tags are kept as bits of a 32-bit word.
MAX_DEPTH = 6  # An error's path holds seven names, and `unknown_tags` may be the last.


def is_range(versions: Versions) -> bool:
    return not versions or max(versions) - min(versions) + 1 == len(versions)


def has_bytes(struct: Struct, version: int) -> bool:
    present = (each for each in struct.fields if version in each.versions)
    return any(
        each.is_array or each.struct is None or has_bytes(each.struct, version) for each in present
    )


def field_problem(message: Message, path: tuple[Field, ...]) -> str | None:
    field = path[-1]
    if not is_range(field.versions) or not is_range(field.nullable):
        return "has a gap in its versions"
    if len(path) > MAX_DEPTH:
        return "is nested too deep"
    if field.tag is not None and (field.tag > MAX_TAG or not field.versions <= message.flexible):
        return "has a tag that the codec cannot carry"
    if field.default is None and not field.nullable:
        return "defaults to null, but is not nullable"
    if field.is_array and field.type in ("bytes", "records"):
        return "is an array of bytes"
    if field.is_array and field.struct:
        # Elements of no size would let a few bytes claim any amount of time.
        classic = (message.versions - message.flexible).intersection(*(f.versions for f in path))
        if not all(has_bytes(field.struct, version) for version in classic):
            return "has elements of no size"
    return None


def validate(message: Message) -> None:
    if not is_range(message.versions):
        raise GeneratorError(f"{message.kafka_name} has a gap in its versions")
    for path in message.root.paths():
        if problem := field_problem(message, path):
            names = ".".join(each.kafka_name for each in path)
            raise GeneratorError(f"{message.kafka_name}.{names} {problem}")
