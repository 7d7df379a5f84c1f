"""The public names in the headers, as Clang sees them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from checks.tree import LIBRARY, ROOT
from clang.cindex import (
    AccessSpecifier,
    AvailabilityKind,
    Cursor,
    CursorKind,
    Diagnostic,
    Index,
    TranslationUnit,
)
from generator.lock import Lock

# To name the members of a template, the test needs one instance of it.
INSTANCES = {
    "kwire::array_view<T>": "kwire::array_view<int>",
    "kwire::basic_unknown_tag<Form>": "kwire::basic_unknown_tag<kwire::view_form>",
    "kwire::codec_set<Codecs>": "kwire::codec_set<>",
    "kwire::decoded<Message>": "kwire::decoded<kwire::heartbeat_request>",
    "kwire::index_view<Entry>": "kwire::index_view<kwire::offset_index_entry>",
    "kwire::nullable<T>": "kwire::nullable<int>",
    "kwire::outgoing<Request>": "kwire::outgoing<kwire::heartbeat_request>",
    "kwire::result<T, Error>": "kwire::result<int>",
    "kwire::result<void, Error>": "kwire::result<void>",
    "kwire::versioned<Message>": "kwire::versioned<kwire::leader_change_message>",
}

RECORDS = {
    CursorKind.CLASS_DECL,
    CursorKind.CLASS_TEMPLATE,
    CursorKind.CLASS_TEMPLATE_PARTIAL_SPECIALIZATION,
    CursorKind.STRUCT_DECL,
    CursorKind.UNION_DECL,
}
KINDS = {
    **dict.fromkeys([*RECORDS, CursorKind.ENUM_DECL], "type"),
    CursorKind.TYPE_ALIAS_DECL: "alias",
    CursorKind.TYPE_ALIAS_TEMPLATE_DECL: "alias",
    CursorKind.USING_DECLARATION: "alias",
    CursorKind.FUNCTION_DECL: "function",
    CursorKind.FUNCTION_TEMPLATE: "function",
    CursorKind.CXX_METHOD: "function",
    CursorKind.VAR_DECL: "constant",
    CursorKind.UNEXPOSED_DECL: "constant",  # A variable template.
    CursorKind.CONCEPT_DECL: "concept",
    CursorKind.ENUM_CONSTANT_DECL: "enumerator",
    CursorKind.FIELD_DECL: "member",
}


class SurfaceError(Exception):
    """The headers do not compile, or hold something that the test cannot name."""


@dataclass(frozen=True, order=True)
class Name:
    folder: str
    scope: str  # As C++ spells it, such as `kwire::result<int>`. Empty for a header or a macro.
    spelling: str
    kind: str  # One of KINDS, "header" or "macro". All that is in a class is a "member".


def header_of(cursor: Cursor) -> Path:
    return Path(cursor.location.file.name)


def folder_of(header: Path) -> str:
    return header.relative_to(LIBRARY).parts[0].removesuffix(".hpp")


def is_named(cursor: Cursor) -> bool:
    """Not so operators, constructors, deduction guides and deleted overloads."""
    return (
        cursor.kind in KINDS
        and cursor.spelling.isidentifier()
        and cursor.availability != AvailabilityKind.NOT_AVAILABLE
    )


def instance_of(record: Cursor, scope: str) -> str:
    spelled = f"{scope}::{record.displayname}"
    if record.displayname == record.spelling:
        return spelled
    if spelled not in INSTANCES:
        raise SurfaceError(f"{spelled} needs a line in INSTANCES, in tools/names/surface.py")
    return INSTANCES[spelled]


def public_members(record: Cursor) -> Iterator[Cursor]:
    """With those that it inherits from other classes of kwire's."""
    for child in record.get_children():
        if child.access_specifier != AccessSpecifier.PUBLIC:
            continue
        if child.kind == CursorKind.CXX_BASE_SPECIFIER:
            base = child.type.get_declaration().get_definition()
            if base and header_of(base).is_relative_to(LIBRARY):
                yield from public_members(base)
        elif is_named(child) and child.spelling != record.spelling:
            yield child


def hidden_record_behind(alias: Cursor) -> Cursor | None:
    """A public alias makes the members of a class in `detail` public."""
    target = alias.underlying_typedef_type.get_canonical()
    record = target.get_declaration().get_definition()
    is_hidden = target.spelling.startswith("kwire::detail::")
    return record if is_hidden and record and record.kind in RECORDS else None


def names_inside(cursor: Cursor, scope: str, folder: str) -> Iterator[Name]:
    if cursor.kind == CursorKind.ENUM_DECL:
        for each in filter(is_named, cursor.get_children()):
            yield Name(folder, f"{scope}::{cursor.spelling}", each.spelling, "enumerator")
        return

    if cursor.kind == CursorKind.TYPE_ALIAS_DECL:
        record = hidden_record_behind(cursor)
    else:
        record = cursor.get_definition() if cursor.kind in RECORDS else None
    for member in public_members(record) if record else []:
        owner = instance_of(cursor, scope)
        yield Name(folder, owner, member.spelling, "member")
        yield from names_inside(member, owner, folder)


class Surface:
    def __init__(self) -> None:
        self.names: set[Name] = set()
        self.with_public_names: set[Path] = set()
        self.with_internals: set[Path] = set()

        # The generator's lock holds these, and their members.
        locked = Lock((ROOT / "tools/generator/members.lock").read_text()).structs
        self.locked = {name for each in locked for name in (each, f"{each}_view", f"basic_{each}")}

    def add_namespace(self, namespace: Cursor, scope: str) -> None:
        for child in namespace.get_children():
            if child.kind == CursorKind.NAMESPACE:
                if child.spelling == "detail":
                    self.with_internals.add(header_of(child))
                elif re.fullmatch(r"v\d+", child.spelling):
                    self.add_namespace(child, scope)
                else:
                    self.add_namespace(child, f"{scope}::{child.spelling}")
            elif is_named(child) and child.semantic_parent.get_usr() == namespace.get_usr():
                self.add_declaration(child, scope)

    def add_declaration(self, cursor: Cursor, scope: str) -> None:
        definition = cursor.get_definition() if cursor.kind in RECORDS else None
        if definition and definition != cursor:
            return
        self.with_public_names.add(header_of(cursor))
        if cursor.spelling not in self.locked:
            folder = folder_of(header_of(cursor))
            self.names.add(Name(folder, scope, cursor.spelling, KINDS[cursor.kind]))
            self.names.update(names_inside(cursor, scope, folder))

    def add_header(self, header: Path) -> None:
        """A header that declares only internals is internal, whichever folder it is in."""
        if header in self.with_internals and header not in self.with_public_names:
            return
        path = header.relative_to(LIBRARY.parent)
        if "detail" not in path.parts:
            self.names.add(Name(folder_of(header), "", str(path), "header"))
        for macro in re.findall(r"#define (KWIRE_VERSION_\w+)", header.read_text()):
            self.names.add(Name(folder_of(header), "", macro, "macro"))


def parse(headers: list[Path]) -> TranslationUnit:
    unit = Index.create().parse(
        "everything.cpp",
        ["-std=c++20", f"-I{LIBRARY.parent}"],
        unsaved_files=[("everything.cpp", "".join(f'#include "{each}"\n' for each in headers))],
        options=TranslationUnit.PARSE_SKIP_FUNCTION_BODIES,
    )
    if errors := [str(each) for each in unit.diagnostics if each.severity >= Diagnostic.Error]:
        raise SurfaceError("\n".join(errors))
    return unit


def public_names() -> set[Name]:
    headers = sorted(LIBRARY.rglob("*.hpp"))
    unit = parse(headers)
    surface = Surface()
    for cursor in unit.cursor.get_children():
        if cursor.spelling == "kwire":
            surface.add_namespace(cursor, "kwire")
    for header in headers:
        surface.add_header(header)
    return surface.names
