"""One line of text for each declaration, and the older lines that it also makes good."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from clang.cindex import Cursor, CursorKind

from . import tokens
from .libclang import declared_kind, written
from .scope import Scope
from .tokens import Tokens

# The ways in which a part of a line may have read in an earlier release. The first is today's.
Readings = list[str]

NOT_NAMES = ("class", "typename", "auto", "...", "bool", "int", "unsigned")


@dataclass(frozen=True)
class Declaration:
    name: str
    readings: tuple[str, ...]

    @staticmethod
    def of(kind: str, name: str, *parts: Readings | str) -> "Declaration":
        choices = [[part] if isinstance(part, str) else part for part in parts]
        details = (" ".join(filter(None, choice)) for choice in product(*choices))
        lines = (f"{kind} {name}: {each}" if each else f"{kind} {name}" for each in details)
        return Declaration(name, tuple(lines))

    @property
    def line(self) -> str:
        return self.readings[0]


def gained(word: str, is_there: bool) -> Readings:
    """For a word such as `noexcept`, which may be added but not taken away."""
    return [word, ""] if is_there else [""]


def parameter_lists(parameters: list[tuple[str, str]]) -> Iterator[str]:
    """Parameters with defaults may have been added, and so may the defaults of others."""
    bare = [type_ for type_, _ in parameters]
    full = [f"{type_} = {default}" if default else type_ for type_, default in parameters]
    required = next((at for at, (_, default) in enumerate(parameters) if default), len(full))
    for count in range(len(full), required - 1, -1):
        for first_default in range(required, count + 1):
            yield ", ".join(bare[:first_default] + full[first_default:count])


def template_head(source: Tokens, scope: Scope) -> tuple[Readings, Tokens, Scope]:
    """Reads `template <...>`. Also returns what follows it, and the scope of that."""
    if source[:2] != ["template", "<"]:
        return [""], source, scope
    inside, rest = tokens.bracketed(source[1:])
    parameters = []
    for item in tokens.items(inside):
        equals = tokens.find(item, "=")
        kind, default = item[:equals], item[equals + 1 :]
        position = f"T{len(scope.template_names)}"
        is_named = len(kind) > 1 and kind[-1] not in NOT_NAMES and kind[-2] != "::"
        scope = scope.with_template_names({kind.pop() if is_named else position: position})
        kind = ["class", *kind[1:]] if kind[0] == "typename" else kind
        parameters.append((f"{scope.text(kind)} {position}", scope.text(default)))
    return [f"template<{each}>" for each in parameter_lists(parameters)], rest, scope


def requirement(source: Tokens) -> tuple[Tokens, Tokens]:
    """The `requires` clause that the tokens start with, if any, and what follows it."""
    rest = source
    while rest[:1] in (["requires"], ["&&"], ["||"]):
        rest = rest[1:]
        if rest[0] == "requires":
            rest = tokens.bracketed(rest[tokens.find(rest, "{") :])[1]
        else:
            rest = tokens.bracketed(rest)[1] if rest[0] == "(" else tokens.after_name(rest)
    return source[: len(source) - len(rest)], rest


def specifier(word: str, source: Tokens) -> Tokens:
    """`explicit` or `noexcept`, with its condition, if the tokens have it."""
    source = source[tokens.find(source, word) :]
    if source[1:2] != ["("]:
        return source[:1]
    return [word, "(", *tokens.bracketed(source[1:])[0], ")"]


def parameters_of(cursor: Cursor) -> list[Cursor]:
    """Not those of a function type in its result."""
    children = [each for each in cursor.get_children() if each.kind == CursorKind.PARM_DECL]
    return [each for each in children if each.extent.start.offset > cursor.location.offset]


def after_parameters(cursor: Cursor) -> Tokens:
    source = written(cursor.location, cursor.extent.end)
    start = source.index("(", 3 if cursor.spelling == "operator()" else 0)
    return tokens.bracketed(source[start:])[1]


def function(cursor: Cursor, scope: Scope, kind: str = "function") -> Declaration:
    name = scope.prefix + cursor.spelling
    template, head, scope = template_head(written(cursor.extent.start, cursor.location), scope)
    parameters = parameters_of(cursor)
    scope = scope.renaming({each.spelling: f"p{at}" for at, each in enumerate(parameters)})
    leading, head = requirement(head)
    tail = after_parameters(cursor)
    trailing, _ = requirement(tail[tokens.find(tail, "requires", "{") :])
    tail = tail[: tokens.find(tail, "requires", "{", ":", "=", "->")]

    result = "-> " + scope.type(cursor.result_type)
    if declared_kind(cursor) == CursorKind.CONSTRUCTOR:
        kind, name, result = "constructor", scope.prefix.removesuffix("::"), ""
    elif declared_kind(cursor) == CursorKind.CONVERSION_FUNCTION:
        name = scope.prefix + "operator"

    listed = [(scope.type(each.type, drops_const=True), scope.value(each)) for each in parameters]
    noexcept = scope.text(specifier("noexcept", tail))
    return Declaration.of(
        kind,
        name,
        template,
        " ".join(word for word in ("static", "virtual", "consteval") if word in head),
        gained("constexpr", "constexpr" in head),
        scope.text(specifier("explicit", head)),
        [f"({each})" for each in parameter_lists(listed)],
        gained("const", tokens.find(tail, "const") < len(tail)),
        "".join(tail[tokens.find(tail, "&", "&&") :][:1]),
        gained(noexcept, bool(noexcept)),
        result,
        scope.text(leading + trailing),
        "= 0" if cursor.is_pure_virtual_method() else "",
    )


def variable(kind: str, cursor: Cursor, scope: Scope, place: str = "") -> Declaration:
    """A constant or a data member. One that has no initialiser may gain one."""
    head = written(cursor.extent.start, cursor.location)
    type_ = scope.type(cursor.type, drops_const="constexpr" in head)
    if kind == "constant" and type_.endswith("]"):
        # A table, of APIs or their versions, grows with Kafka.
        type_, value = re.sub(r"(\(&\))?\[\d+\]", "[]", type_), ""
    else:
        value = scope.value(cursor)
    return Declaration.of(
        kind,
        scope.prefix + cursor.spelling,
        place,
        gained("constexpr", "constexpr" in head),
        type_,
        gained(f"= {value}", bool(value)),
    )


def as_written(kind: str, cursor: Cursor, scope: Scope) -> Declaration:
    """An alias template, a variable template, a concept or a deduction guide."""
    name = scope.prefix + cursor.spelling.removeprefix("<deduction guide for ").removesuffix(">")
    template, rest, scope = template_head(written(cursor.extent.start, cursor.extent.end), scope)
    return Declaration.of(kind, name, template, scope.text(rest))
