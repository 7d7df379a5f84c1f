"""Walks the headers, and collects the declarations that are public."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from checks.tree import ROOT, includes
from clang.cindex import AccessSpecifier, Cursor, CursorKind
from generator.lock import Lock

from . import declarations, tokens
from .declarations import Declaration
from .libclang import Unit, header_of, is_deleted, is_inline_namespace, template_of, written
from .scope import HIDDEN, Scope

CLASSES = {
    CursorKind.CLASS_DECL,
    CursorKind.CLASS_TEMPLATE,
    CursorKind.CLASS_TEMPLATE_PARTIAL_SPECIALIZATION,
    CursorKind.STRUCT_DECL,
    CursorKind.UNION_DECL,
}
FUNCTIONS = {
    CursorKind.CONSTRUCTOR,
    CursorKind.CONVERSION_FUNCTION,
    CursorKind.CXX_METHOD,
    CursorKind.FUNCTION_DECL,
    CursorKind.FUNCTION_TEMPLATE,
}
ALIASES = {CursorKind.TYPE_ALIAS_DECL, CursorKind.TYPEDEF_DECL}
AS_WRITTEN = {
    CursorKind.CONCEPT_DECL: "concept",
    CursorKind.TYPE_ALIAS_TEMPLATE_DECL: "alias",
    CursorKind.UNEXPOSED_DECL: "constant",  # A variable template.
}
# What a class can do that no one of its declarations shows.
TRAITS = {
    "aggregate": "__is_aggregate({0})",
    "default-constructible": "__is_constructible({0})",
    "copyable": "__is_constructible({0}, const {0}&)",
    "movable": "__is_constructible({0}, {0}&&)",
    "copy-assignable": "__is_assignable({0}&, const {0}&)",
    "move-assignable": "__is_assignable({0}&, {0}&&)",
}
# These grow with Kafka, so only their names are held.
GROWING = {"all_requests"}


def generated_structs() -> set[str]:
    """The generator's lock holds these, and their members."""
    locked = Lock((ROOT / "tools/generator/members.lock").read_text()).structs
    return {name for each in locked for name in (each, f"{each}_view", f"basic_{each}")}


def is_hidden(type_name: str) -> bool:
    return type_name.startswith("kwire::detail::")


def is_offered(member: Cursor) -> bool:
    is_friend = member.kind == CursorKind.FRIEND_DECL
    return bool(is_friend or member.access_specifier == AccessSpecifier.PUBLIC)


class Surface:
    """`headers` has the public declarations of each header."""

    def __init__(self, include: Path, released_classes: set[str]) -> None:
        self.include = include
        self.released_classes = released_classes
        self.generated = generated_structs()
        self.headers: dict[str, list[Declaration]] = defaultdict(list)
        self.plain_classes: list[tuple[str, str]] = []

        files = sorted((include / "kwire").rglob("*.hpp"))
        self.includes = {self.name_of(file): includes(file) for file in files}
        unit = Unit(include, files)
        self.with_internals: set[str] = set()
        found = list(self.namespace_members(unit.parsed.cursor, ""))
        aliases = {
            cursor.underlying_typedef_type.get_canonical().spelling: prefix + cursor.spelling
            for cursor, prefix in found
            if cursor.kind in ALIASES and prefix + cursor.spelling in released_classes
        }
        for cursor, prefix in found:
            header = self.name_of(header_of(cursor))
            if cursor.spelling in self.generated:
                self.with_internals.discard(header)
            else:
                self.headers[header] += self.declared(cursor, Scope(prefix, aliases))
        self.add_traits(unit)
        for file in files:
            macros = re.findall(r"#define (KWIRE_VERSION_\w+)", file.read_text())
            self.headers[self.name_of(file)] += [Declaration.of("macro", each) for each in macros]
        self.public_headers = set(filter(self.is_public, self.headers))

    def name_of(self, file: Path) -> str:
        return str(file.relative_to(self.include))

    def reached_from(self, header: str) -> set[str]:
        """The header, and those of the library that it includes, directly or not."""
        reached, waiting = set(), [header]
        while waiting:
            name = waiting.pop()
            if name not in reached and name in self.includes:
                reached.add(name)
                waiting += self.includes[name]
        return reached

    def is_public(self, header: str) -> bool:
        """Not if it is under `detail/`, or has internals and no public name."""
        has_names = any(not is_operator(each.name) for each in self.headers[header])
        return "detail" not in Path(header).parts and (
            has_names or header not in self.with_internals
        )

    def offered_by(self, header: str) -> str:
        """The header itself if it is public, or else the smallest public one that includes it."""
        if header in self.public_headers:
            return header
        including = sorted(
            each for each in self.public_headers if header in self.reached_from(each)
        )
        return min(including, key=lambda each: len(self.reached_from(each)), default=header)

    def add_traits(self, unit: Unit) -> None:
        questions = [(*each, trait) for each in self.plain_classes for trait in TRAITS]
        answers = unit.ask([TRAITS[trait].format(f"kwire::{name}") for _, name, trait in questions])
        held: dict[tuple[str, str], list[declarations.Readings]] = defaultdict(list)
        for (header, name, trait), holds in zip(questions, answers, strict=True):
            held[header, name] += [declarations.gained(trait, holds)]
        for (header, name), traits in held.items():
            self.headers[header].append(Declaration.of("traits", name, *traits))

    def namespace_members(self, namespace: Cursor, prefix: str) -> Iterator[tuple[Cursor, str]]:
        is_global = namespace.kind == CursorKind.TRANSLATION_UNIT
        for child in namespace.get_children():
            if not child.location.file or not header_of(child).is_relative_to(self.include):
                continue
            if child.kind != CursorKind.NAMESPACE:
                if is_global or child.semantic_parent.get_usr() == namespace.get_usr():
                    yield child, "std::" if is_global else prefix
            elif child.spelling == "detail":
                self.with_internals.add(self.name_of(header_of(child)))
            elif child.spelling == "kwire" or is_inline_namespace(child):
                yield from self.namespace_members(child, prefix)
            else:
                yield from self.namespace_members(child, f"{prefix}{child.spelling}::")

    def declared(self, cursor: Cursor, scope: Scope) -> Iterator[Declaration]:
        name, kind = scope.prefix + cursor.spelling, cursor.kind
        if is_deleted(cursor) or not cursor.spelling:
            return
        if name in GROWING:
            yield Declaration.of("name", name)
        elif scope.prefix == "std::":
            yield from self.specialisation(cursor, scope)
        elif cursor.spelling.startswith("<deduction guide"):
            yield declarations.as_written("guide", cursor, scope)
        elif kind in FUNCTIONS:
            yield declarations.function(cursor, scope)
        elif kind in CLASSES:
            definition = cursor.get_definition()
            if definition and (definition == cursor or cursor.semantic_parent.kind in CLASSES):
                yield from self.class_(definition, scope)
        elif kind in ALIASES:
            yield from self.alias(cursor, scope)
        elif kind in AS_WRITTEN:
            yield declarations.as_written(AS_WRITTEN[kind], cursor, scope)
        elif kind == CursorKind.VAR_DECL:
            yield declarations.variable("constant", cursor, scope)
        elif kind == CursorKind.USING_DECLARATION:
            source = written(cursor.extent.start, cursor.extent.end)
            yield Declaration.of("using", scope.prefix + source[-1], scope.text(source[1:]))
        elif kind == CursorKind.ENUM_DECL and cursor.is_definition():
            scoped = "class" if cursor.is_scoped_enum() else ""
            yield Declaration.of("enum", name, scoped, scope.type(cursor.enum_type))
            for each in cursor.get_children():
                if each.kind == CursorKind.ENUM_CONSTANT_DECL:
                    value = str(each.enum_value)
                    yield Declaration.of("enumerator", f"{name}::{each.spelling}", value)

    def specialisation(self, cursor: Cursor, scope: Scope) -> Iterator[Declaration]:
        """Of a template in `std`, such as `hash`."""
        source = written(cursor.extent.start, cursor.extent.end)
        template, rest, scope = declarations.template_head(source, scope)
        text = scope.text(rest[rest.index("std") : tokens.find(rest, ":", "{")])
        if HIDDEN not in text:
            yield Declaration.of("specialisation", f"std::{cursor.spelling}", template, text)

    def alias(self, cursor: Cursor, scope: Scope) -> Iterator[Declaration]:
        """An alias of a class in `detail`, or one that used to be a class, offers its members."""
        name, target = scope.prefix + cursor.spelling, cursor.underlying_typedef_type
        was_class = name in self.released_classes
        if not was_class:
            yield Declaration.of("alias", name, scope.type(target))
        target = target.get_canonical()
        record = target.get_declaration()
        if record.kind not in CLASSES or not (was_class or is_hidden(target.spelling)):
            return
        if was_class:
            yield Declaration.of("class", name)
        self.note_class(cursor, scope)
        if pattern := template_of(record):
            record = pattern.get_definition()
            names = [each.spelling for each in record.get_children() if is_type_parameter(each)]
            given = [scope.type(target.get_template_argument_type(at)) for at in range(len(names))]
            scope = scope.with_template_names(dict(zip(names, given, strict=True)))
        yield from self.members(record.get_definition(), scope.inside(cursor.spelling))

    def note_class(self, cursor: Cursor, scope: Scope) -> None:
        if not scope.template_names:
            entry = (self.name_of(header_of(cursor)), scope.prefix + cursor.spelling)
            self.plain_classes.append(entry)

    def class_(self, cursor: Cursor, scope: Scope) -> Iterator[Declaration]:
        source = written(cursor.extent.start, cursor.extent.end)
        template, rest, scope = declarations.template_head(source, scope)
        constraint, rest = declarations.requirement(rest)
        head = rest[: tokens.find(rest, ":", "{")]
        own_name = cursor.spelling
        if "<" in head:
            own_name += f"<{scope.text(tokens.bracketed(head[head.index('<') :])[0])}>"
        else:
            self.note_class(cursor, scope)
        final = "final" if "final" in head else ["", "final"]
        name = scope.prefix + own_name
        yield Declaration.of("class", name, template, scope.text(constraint), final)
        yield from self.members(cursor, scope.inside(own_name))

    def members(self, record: Cursor, scope: Scope, are_own: bool = True) -> Iterator[Declaration]:
        """With those that it inherits from classes in `detail`."""
        children = list(record.get_children())
        private = [each for each in children if not is_offered(each) and is_type_or_constant(each)]
        scope = scope.renaming({each.spelling: HIDDEN for each in private})
        owner, fields = scope.prefix.removesuffix("::"), 0
        for child in filter(is_offered, children):
            if child.kind == CursorKind.FIELD_DECL:
                fields += 1
                place = f"#{fields}" if are_own else "inherited"
                yield declarations.variable("field", child, scope, place)
            elif child.kind == CursorKind.FRIEND_DECL:
                for friend in child.get_children():
                    if is_operator(friend.spelling) and not is_deleted(friend):
                        yield declarations.function(friend, scope, "friend")
            elif child.kind == CursorKind.CXX_BASE_SPECIFIER:
                base = child.type.get_canonical()
                if not is_hidden(base.spelling):
                    yield Declaration.of("base", owner, scope.type(child.type))
                elif definition := base.get_declaration().get_definition():
                    yield from self.members(definition, scope, are_own=False)
            elif are_own or child.kind != CursorKind.CONSTRUCTOR:
                yield from self.declared(child, scope)


def is_operator(name: str) -> bool:
    return re.match(r"operator\W", name) is not None


def is_type_parameter(cursor: Cursor) -> bool:
    return bool(cursor.kind == CursorKind.TEMPLATE_TYPE_PARAMETER)


def is_type_or_constant(cursor: Cursor) -> bool:
    return cursor.kind in {
        *CLASSES,
        *ALIASES,
        *AS_WRITTEN,
        CursorKind.ENUM_DECL,
        CursorKind.VAR_DECL,
    }
