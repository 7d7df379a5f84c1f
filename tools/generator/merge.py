"""Joins what two Kafka releases say about one message. Each version keeps one release's layout."""

from dataclasses import replace

from .model import Field, GeneratorError, Message, Struct, Versions

# For each message, names that Kafka has used for a field, and the one that kwire keeps.
# When Kafka renames a released field, add the new name here.
RENAMES = {
    "TxnOffsetCommitRequest": {"GenerationId": "GenerationIdOrMemberEpoch"},
    "VoteRequest": {
        "CandidateEpoch": "ReplicaEpoch",
        "CandidateId": "ReplicaId",
        "CandidateDirectoryId": "ReplicaDirectoryId",
    },
}


def apply_renames(message: Message) -> None:
    renames = RENAMES.get(message.kafka_name, {})
    for struct in message.root.inner_first():
        for field in struct.fields:
            field.kafka_name = renames.get(field.kafka_name, field.kafka_name)


def sibling_of(field: Field, versions: Versions) -> Field:
    """A second member, for the versions in which the field no longer fits its first."""
    suffix = f"_v{min(versions)}"
    return replace(
        field,
        suffix=suffix,
        member=field.member + suffix,
        versions=versions,
        nullable=field.nullable & versions,
    )


class Merger:
    def __init__(self, old_only: Versions) -> None:
        self.old_only = old_only
        self.merged: dict[Struct, Struct] = {}

    def struct(self, old: Struct | None, new: Struct | None) -> Struct:
        identity = new or old
        assert identity is not None
        if identity not in self.merged:
            fields = self.fields(old.fields if old else [], new.fields if new else [])
            self.merged[identity] = Struct(identity.kafka_name, fields)
        return self.merged[identity]

    def fields(self, old: list[Field], new: list[Field]) -> list[Field]:
        """The new fields, with each that only old versions have after its old neighbour."""
        kept = [self.only_old(each) for each in old if each.versions & self.old_only]
        by_name = {each.kafka_name: each for each in kept}
        merged = [part for each in new for part in self.field(by_name.get(each.kafka_name), each)]
        place = 0
        for field in kept:
            names = [each.kafka_name for each in merged]
            if field.kafka_name not in names:
                merged.insert(place, self.with_struct(field, field.struct, None))
                place += 1
            elif names.index(field.kafka_name) >= place:
                place = names.index(field.kafka_name) + 1
            else:
                raise GeneratorError(f"{field.kafka_name} has moved between releases")
        return [each for each in merged if each.versions]

    def only_old(self, field: Field) -> Field:
        return replace(
            field, versions=field.versions & self.old_only, nullable=field.nullable & self.old_only
        )

    def with_struct(self, field: Field, old: Struct | None, new: Struct | None) -> Field:
        return replace(field, struct=self.struct(old, new) if old or new else None)

    def field(self, old: Field | None, new: Field) -> list[Field]:
        if old is None:
            return [self.with_struct(new, None, new.struct)]
        if (old.type, old.is_array, old.tag) != (new.type, new.is_array, new.tag):
            retyped = sibling_of(self.with_struct(new, None, new.struct), new.versions)
            return [self.with_struct(old, old.struct, None), retyped]
        both = replace(
            new, versions=old.versions | new.versions, nullable=old.nullable | new.nullable
        )
        return [self.with_struct(both, old.struct, new.struct)]


def merge(old: Message, new: Message) -> Message:
    if not new.versions:
        return replace(old, dropped=old.versions)
    old_only = old.versions - new.versions
    return replace(
        new,
        root=Merger(old_only).struct(old.root, new.root),
        versions=old.versions | new.versions,
        flexible=(old.flexible & old_only) | new.flexible,
        dropped=old_only,
    )
