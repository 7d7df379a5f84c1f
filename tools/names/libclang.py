"""What the tool asks of libclang, with the calls that its Python module lacks."""

import ctypes
from functools import cache
from pathlib import Path
from typing import Any

from clang.cindex import (
    AvailabilityKind,
    Cursor,
    CursorKind,
    Diagnostic,
    Index,
    SourceLocation,
    TranslationUnit,
    conf,
)

from . import tokens

PREAMBLE_ON_FIRST_PARSE = 0x100
INTEGER, FLOAT = 1, 2


class HeaderError(Exception):
    """The headers do not compile."""


class Unit:
    """Every header in a folder, parsed once."""

    def __init__(self, include: Path, headers: list[Path]) -> None:
        contents.cache_clear()
        self.includes = "".join(f'#include "{header}"\n' for header in headers)
        options = TranslationUnit.PARSE_SKIP_FUNCTION_BODIES
        options |= TranslationUnit.PARSE_PRECOMPILED_PREAMBLE | PREAMBLE_ON_FIRST_PARSE
        self.parsed = Index.create().parse(
            "all.cpp", ["-std=c++20", f"-I{include}"], [("all.cpp", self.includes)], options
        )
        self.check()

    def check(self) -> None:
        errors = [each for each in self.parsed.diagnostics if each.severity >= Diagnostic.Error]
        if errors:
            raise HeaderError("\n".join(map(str, errors)))

    def ask(self, conditions: list[str]) -> list[bool]:
        """Whether each C++ condition holds. Earlier cursors are invalid after this."""
        answers = "".join(f"a{number} = {each},\n" for number, each in enumerate(conditions))
        self.parsed.reparse([("all.cpp", f"{self.includes}enum answers {{\n{answers}}};")])
        self.check()
        enum = next(
            each for each in self.parsed.cursor.get_children() if each.spelling == "answers"
        )
        return [bool(each.enum_value) for each in enum.get_children()]


@cache
def function(name: str, result: Any, argument: Any) -> Any:
    return ctypes.CFUNCTYPE(result, argument)((name, conf.lib))


def is_inline_namespace(cursor: Cursor) -> bool:
    return bool(function("clang_Cursor_isInlineNamespace", ctypes.c_uint, Cursor)(cursor))


def declared_kind(cursor: Cursor) -> CursorKind:
    """For a template, the kind of what it declares."""
    if cursor.kind != CursorKind.FUNCTION_TEMPLATE:
        return cursor.kind
    return CursorKind.from_id(function("clang_getTemplateCursorKind", ctypes.c_int, Cursor)(cursor))


def template_of(instance: Cursor) -> Cursor | None:
    return conf.lib.clang_getSpecializedCursorTemplate(instance)


def number_in(declaration: Cursor) -> str | None:
    """The initial or default value, if it is a number that is known at compile time."""
    handle = ctypes.c_void_p
    value = function("clang_Cursor_Evaluate", handle, Cursor)(declaration)
    if not value:
        return None
    kind = function("clang_EvalResult_getKind", ctypes.c_int, handle)(value)
    number = None
    if kind == FLOAT:
        number = function("clang_EvalResult_getAsDouble", ctypes.c_double, handle)(value)
    elif kind == INTEGER:
        number = function("clang_EvalResult_getAsLongLong", ctypes.c_longlong, handle)(value)
        if function("clang_EvalResult_isUnsignedInt", ctypes.c_uint, handle)(value):
            number %= 2**64
    function("clang_EvalResult_dispose", None, handle)(value)
    return None if number is None else str(number)


def header_of(cursor: Cursor) -> Path:
    return Path(cursor.location.file.name)


@cache
def contents(name: str) -> bytes:
    return Path(name).read_bytes()


def is_deleted(cursor: Cursor) -> bool:
    """libclang says so of a function, but not of a function template."""
    if cursor.kind != CursorKind.FUNCTION_TEMPLATE:
        return bool(cursor.availability == AvailabilityKind.NOT_AVAILABLE)
    text, end = contents(cursor.location.file.name), cursor.extent.end.offset
    return text[: text.find(b";", end)].endswith(b"= delete") and text[end - 1 : end] != b"}"


def written(start: SourceLocation, end: SourceLocation) -> tokens.Tokens:
    """The tokens between two places, with macros as they are written."""
    return tokens.split(contents(start.file.name)[start.offset : end.offset].decode())
