"""Keeps released members as they are: their name, type, default, order and JSON key."""

from dataclasses import astuple, dataclass

from . import cpp
from .merge import sibling_of
from .model import Field, GeneratorError, Struct

HEADING = """\
# Every generated member, in order: name | type | default | JSON key.
# tools/generate adds lines, and fails rather than change one. Never edit a released line.
"""


@dataclass(frozen=True)
class Member:
    name: str
    type: str
    default: str
    json_key: str

    @staticmethod
    def of(field: Field) -> "Member":
        return Member(field.member, cpp.member_type(field), cpp.initialiser(field), field.json_name)


class Lock:
    def __init__(self, text: str) -> None:
        self.structs: dict[str, list[Member]] = {}
        self.seen: set[str] = set()
        members: list[Member] = []
        for line in text.splitlines():
            if line.startswith("  "):
                members.append(Member(*line.strip().split(" | ")))
            elif line and not line.startswith("#"):
                members = self.structs.setdefault(line, [])

    def apply(self, struct: Struct) -> None:
        """Sets the order of the members, with new ones last, and locks those too."""
        if struct.name in self.seen:
            raise GeneratorError(f"two structs are called {struct.name}")
        self.seen.add(struct.name)
        locked = self.structs.setdefault(struct.name, [])
        for member in locked:
            split_if_turned_nullable(struct, member)
        current = {field.member: Member.of(field) for field in struct.fields}
        for member in locked:
            if current.get(member.name) != member:
                raise GeneratorError(
                    f"{struct.name}::{member.name} is released as {member}, but would become "
                    f"{current.get(member.name)}. If Kafka renamed it, add it to RENAMES."
                )
        locked += [member for member in current.values() if member not in locked]
        struct.member_order = [member.name for member in locked]

    def text(self) -> str:
        if gone := sorted(self.structs.keys() - self.seen):
            raise GeneratorError(f"these released structs would be gone: {gone}")
        lines = []
        for name, members in sorted(self.structs.items()):
            lines += [name, *("  " + " | ".join(astuple(member)) for member in members)]
        return HEADING + "\n".join(lines) + "\n"


def split_if_turned_nullable(struct: Struct, member: Member) -> None:
    """The released member keeps the versions before null was allowed; a sibling takes the rest."""
    for index, field in enumerate(struct.fields):
        if field.member != member.name or not field.nullable or "form::optional" in member.type:
            continue
        later = frozenset(each for each in field.versions if each >= min(field.nullable))
        if later != field.versions and field.tag is None:
            struct.fields.insert(index + 1, sibling_of(field, later))
            field.versions -= later
            field.nullable = frozenset()
            field.default = 0
        return
