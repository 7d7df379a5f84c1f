"""Writes a message as C++: plain structs for users, then the tables that the codec walks."""

from . import cpp
from .model import Field, Message, Struct

INCLUDES = [
    "cstdint",
    "kwire/messages/error_code.hpp",
    "kwire/schema/equality.hpp",
    "kwire/schema/forms.hpp",
]


def member_comment(field: Field, highest: int) -> str:
    notes = [cpp.versions_in_words(field.versions, highest)]
    if field.nullable and field.nullable != field.versions:
        notes.append(f"nullable in {cpp.versions_in_words(field.nullable, highest)}")
    if field.tag is not None:
        notes.append(f"tag {field.tag}")
    if field.ignorable:
        notes.append("ignorable")
    return ", ".join(notes)


def member_lines(field: Field, highest: int) -> list[str]:
    kind, value = cpp.member_type(field), cpp.initialiser(field)
    rest = f"{field.member}{value};" if "in_place" in value else f"{field.member} = {value};"
    comment = member_comment(field, highest)
    # An editor shows only one of a member's comments, so a note takes the versions in.
    above = cpp.comment(f"{comment}. {field.note}", "  ") if field.note else []
    beside = "" if field.note else f"  ///< {comment}"
    one_line = f"  {kind} {rest}{beside}"
    if len(one_line) <= cpp.LINE_LIMIT:
        return [*above, one_line]
    return [*above, f"  {kind}", f"      {rest}{beside}"]


def alias(name: str, target: str) -> list[str]:
    return cpp.wrapped(f"using {name} = ", [target], ";", "    ")


def struct_lines(struct: Struct, highest: int) -> list[str]:
    by_member = {field.member: field for field in struct.fields}
    lines = ["template <class Form>", f"struct basic_{struct.name} {{"]
    for member in struct.member_order:
        lines += member_lines(by_member[member], highest)
    lines += ["  form::tags<Form> unknown_tags = {};", "};"]
    lines += alias(struct.name, f"basic_{struct.name}<owning_form>")
    lines += alias(f"{struct.name}_view", f"basic_{struct.name}<view_form>")
    return [*lines, ""]


def place_of(struct: Struct, message: Message) -> str:
    paths = [path for path in message.root.paths() if path[-1].struct is struct]
    names = (".".join(field.member for field in path) for path in paths)
    return f"In {message.kafka_name}, at " + " and ".join(f"`{name}`" for name in names) + "."


def definitions(message: Message) -> list[str]:
    """The structs of a message, innermost first."""
    *inner, root = message.root.inner_first()
    highest = max(message.versions)
    summary = f"/// Kafka's {message.kafka_name}, {cpp.versions_in_words(message.versions)}"
    if message.flexible:
        summary += f"; flexible from v{min(message.flexible)}"
    lines = []
    for struct in inner:
        lines += [*cpp.comment(place_of(struct, message)), *struct_lines(struct, highest)]
    return [*lines, f"{summary}.", *struct_lines(root, highest)]


def field_initialisers(struct: Struct, field: Field, highest: int) -> list[str]:
    """The members of a field_info that differ from their defaults."""
    names = [each.kafka_name for each in struct.fields]
    is_everywhere = field.versions == frozenset(range(highest + 1))
    values = {
        "name": f'"{field.member}"sv',
        "json_name": f'"{field.json_name}"sv',
        "type": f"field_type::{field.type}",
        "is_array": field.is_array and "true",
        "nested": field.struct and f"&schema<basic_{field.struct.name}>::info",
        "versions": not is_everywhere and cpp.version_range(field.versions, highest),
        "nullable_versions": field.nullable and cpp.version_range(field.nullable, highest),
        "tag": field.tag is not None and str(field.tag),
        "default_value": field.default and cpp.integer(field.default),
        "null_by_default": field.default is None and "true",
        "ignorable": field.ignorable and "true",
        "secret": field.secret and "true",
        "entity": field.entity != "none" and f"entity_type::{field.entity}",
        "replaced_by": field.replaced_by and str(names.index(field.replaced_by)),
    }
    return [f".{name} = {value}" for name, value in values.items() if value]


def table_lines(message: Message, struct: Struct, extra: list[str]) -> list[str]:
    highest = max(message.versions)
    lines = ["template <>", f"struct schema<basic_{struct.name}> {{"]
    if struct.fields:
        lines.append("  static constexpr field_info fields[] = {")
        for field in struct.fields:
            lines += cpp.wrapped(
                "      {", field_initialisers(struct, field, highest), "},", " " * 7
            )
        lines.append("  };")
    info = [
        f'"{struct.kafka_name}"sv',
        "fields" if struct.fields else "{}",
        cpp.version_range(message.versions),
        cpp.version_range(message.flexible, highest),
    ]
    lines += cpp.wrapped("  static constexpr struct_info info{", info, "};", " " * 6)
    lines.append("  template <class T>")
    members = [f"&T::{field.member}" for field in struct.fields]
    lines += cpp.wrapped("  using members = member_list<", members, ">;", " " * 6)
    return [*lines, *extra, "};", ""]


def tables(message: Message, root_extra: list[str]) -> list[str]:
    """For namespace detail. `root_extra` is more lines for the outermost struct's table."""
    *inner, root = message.root.inner_first()
    lines = [line for struct in inner for line in table_lines(message, struct, [])]
    return lines + table_lines(message, root, root_extra)


def in_detail(lines: list[str]) -> list[str]:
    return ["namespace detail {", "", *lines, "}  // namespace detail"]
